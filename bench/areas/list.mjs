import fs from "node:fs";
import { inTurns, node, report, scratch, skillmoat, writeSkills } from "../harness.mjs";

const FLOOR = `
const fs = require("node:fs");
const [root, stored] = process.argv.slice(2);
for (const name of fs.readdirSync(root)) {
  fs.statSync(root + "/" + name);
  fs.statSync(root + "/" + name + "/SKILL.md");
}
process.stdout.write(JSON.stringify(JSON.parse(fs.readFileSync(stored, "utf8"))));
`;
const PEAK_MEMORY = 'process.on("exit", () => require("node:fs").writeSync(2, String(process.resourceUsage().maxRSS)));';

/** Times the peers that are on PATH on the same skills, in a scratch home and with no network. */
async function timePeers(machine, count) {
  const limits = { maxCandidatesPerRoot: count, maxSkillsLoadedPerSource: count };
  const config = { agents: { defaults: { workspace: machine.at("ws") } }, skills: { limits } };
  machine.write("peer-home/.openclaw/openclaw.json", JSON.stringify(config));
  const env = { HOME: machine.at("peer-home"), PATH: process.env.PATH, DO_NOT_TRACK: "1" };
  const onPath = (name) => process.env.PATH.split(":").some((folder) => fs.existsSync(`${folder}/${name}`));
  const times = {};
  for (const [name, ...args] of [
    ["openclaw", "skills", "list", "--json"],
    ["skills", "list", "--json"],
  ]) {
    if (!onPath(name) || !onPath("bwrap")) continue;
    // Into a file, since a peer that exits at once cuts its own output short in a pipe.
    const argv = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "sh", "-c", '"$@" > ../peer.json', "sh", name, ...args];
    const list = () => machine.run(argv, { env });
    list();
    if (!fs.readFileSync(machine.at("peer.json"), "utf8").includes(`"skill-${count - 1}"`))
      throw new Error(`${name} did not list every skill.`);
    Object.assign(times, await inTurns(3, { [name]: () => list().ms }));
  }
  return times;
}

export default async function () {
  for (const [count, rounds] of [
    [1000, 31],
    [10_000, 9],
  ]) {
    const machine = scratch();
    writeSkills(machine, count);
    const list = skillmoat("skills", "list", "--json");
    const cold = () => {
      fs.rmSync(machine.at("home/.skillmoat/cache"), { recursive: true, force: true });
      return machine.run(list).ms;
    };
    const coldMs = (await inTurns(3, { cold })).cold;
    const rows = machine.run(list).stdout;
    if (JSON.parse(rows).skills.length < count) throw new Error("The listing lost skills.");
    const floor = node(machine.write("floor.cjs", FLOOR), machine.at("ws/skills"), machine.write("rows.json", rows));
    const times = await inTurns(rounds, { warm: () => machine.run(list).ms, floor: () => machine.run(floor).ms });
    report(`warm skills list, ${count} skills`, times.warm, { floor: times.floor, goal: 1.5 });
    const peak = machine.run(node("-r", machine.write("peak.cjs", PEAK_MEMORY), ...list.slice(1))).stderr;
    report("  its peak memory", Number(peak) / 1024, { unit: "MB", goal: 200 });
    report(`cold skills list, ${count} skills`, coldMs);
    const peers = await timePeers(machine, count);
    const beside = (label, ms, name, goal) =>
      peers[name] && report(`  ${label}, beside ${name}`, ms, { floor: peers[name], floorName: name, goal });
    beside("warm", times.warm, "openclaw", count === 1000 ? 1 / 40 : undefined);
    beside("cold", coldMs, "skills", 1);
  }
}
