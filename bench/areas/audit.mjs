import Database from "libsql";
import { inTurns, report, scratch, sized, skillmoat } from "../harness.mjs";

const EVENTS = sized(1_000_000);
const COMMANDS = [
  "exec -- true",
  "audit list --limit 10",
  "audit list --outcome denied --skill skill7",
  "audit list --since 1d",
  "audit usage",
];

/** The hashes are filler: only `audit verify`, which is not timed, reads them. */
function machineWith(events) {
  const machine = scratch();
  machine.run(skillmoat("audit", "list"));
  const database = new Database(machine.at("home/.skillmoat/skillmoat.db"));
  database.exec(`
    WITH RECURSIVE n(seq) AS (SELECT 1 UNION ALL SELECT seq + 1 FROM n WHERE seq < ${events})
    INSERT INTO audit_events SELECT seq, strftime('%Y-%m-%dT%H:%M:%fZ', 1.6e9 + seq, 'unixepoch'), 'operator', 'main',
      'agent:main:main', 'exec', 'ran', 'skill' || (seq % 50), 'git status', '{}', hex(randomblob(32)) FROM n;
    UPDATE audit_head SET seq = ${events};
    PRAGMA wal_checkpoint(TRUNCATE)`);
  database.close();
  return machine;
}

export default async function () {
  const [short, long] = [machineWith(100), machineWith(EVENTS)];
  for (const command of COMMANDS) {
    const argv = skillmoat("--json", ...command.split(" "));
    const times = await inTurns(11, { short: () => short.run(argv).ms, long: () => long.run(argv).ms });
    report(`${command}, with ${EVENTS} events`, times.long, { floor: times.short, floorName: "with 100" });
  }
}
