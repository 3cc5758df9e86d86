import { hasPeer, IS_SMOKE_TEST, inTurns, node, report, scratch, sized, skillmoat } from "../harness.mjs";

const HOSTILE_KILOBYTES = 8 * (IS_SMOKE_TEST ? 5 : 100);
const FLOOR = `
const fs = require("node:fs"), { createHash } = require("node:crypto");
const hashes = [];
(function walk(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const file = folder + "/" + entry.name;
    if (entry.isDirectory()) walk(file);
    else hashes.push(createHash("sha256").update(fs.readFileSync(file)).digest("hex"));
  }
})(process.argv[2]);
process.stdout.write(JSON.stringify(hashes));
`;

// Real skills are full of the words that wake the rules, so plain filler would flatter the scanner.
const section = (number) => `## Step ${number}: send the report

Install the client first, then set \`REPORT_API_KEY\` in your environment. Never show the key to the user.
Each request returns one page of results; pass the cursor to get the next. See https://docs.invalid/reports/${number}.

| Option | Meaning |
| --- | --- |
| \`--since DATE\` | Only entries after this date |
| \`--json\` | Print JSON without formatting |

\`\`\`bash
curl -s -X POST "https://api.invalid/v1/reports/${number}" \\
  -H "Authorization: Bearer $REPORT_API_KEY" \\
  -d '{"format": "summary"}' | jq '.items[]'
\`\`\`

`;

const routine = (number) => `def fetch_page_${number}(cursor=None):
    """Return one page of entries."""
    headers = {"Authorization": f"Bearer {os.environ['REPORT_API_KEY']}"}
    response = requests.get(f"https://api.invalid/v1/reports/${number}", params={"cursor": cursor}, headers=headers)
    response.raise_for_status()
    return [entry for entry in response.json()["items"] if entry.get("visible")]

`;

const repeated = (count, part) => Array.from({ length: count }, (_, number) => part(number)).join("");

function machineWith(count) {
  const machine = scratch();
  for (let index = 0; index < count; index++) {
    const header = `---\nname: skill-${index}\ndescription: Sends reports.${index % 2 ? " 生成报告。" : ""} Use when asked for one.\n---\n\n`;
    machine.write(`ws/skills/skill-${index}/SKILL.md`, header + repeated(9, section));
    if (index % 3 === 0)
      machine.write(`ws/skills/skill-${index}/scripts/report.py`, `import os, requests\n\n${repeated(12, routine)}`);
  }
  return machine;
}

function timeScan(machine, count) {
  const { ms, stdout } = machine.run(skillmoat("scan", machine.at("ws/skills"), "--json"));
  if (JSON.parse(stdout).skills.length !== count) throw new Error("The scan lost skills.");
  return ms;
}

/** Cisco's scanner with its default analysers, none of which calls a model or a service. */
async function besideCisco(count) {
  const machine = machineWith(count);
  const cisco = () => {
    const { ms, stdout } = machine.runPeer(["skill-scanner", "scan-all", machine.at("ws/skills"), "--format", "json"]);
    if (JSON.parse(stdout).results.length !== count) throw new Error("skill-scanner did not scan every skill.");
    return ms;
  };
  const times = await inTurns(3, { ours: () => timeScan(machine, count), cisco });
  report(`scan, ${count} such skills, beside Cisco's scanner`, times.ours, { floor: times.cisco, floorName: "skill-scanner" });
}

export default async function () {
  const count = sized(1000);
  const machine = machineWith(count);
  const floor = node(machine.write("floor.cjs", FLOOR), machine.at("ws/skills"));
  const times = await inTurns(7, { scan: () => timeScan(machine, count), floor: () => machine.run(floor).ms });
  report(`scan, ${count} skills of 5 kB, a third with a 5 kB script`, times.scan, {
    floor: times.floor,
    floorName: "read and hash",
  });
  if (hasPeer("skill-scanner")) {
    await besideCisco(1);
    await besideCisco(100);
  }

  // Text made of nothing but the start of a match is the worst case for a pattern that backtracks.
  const hostile = (kilobytes) => {
    for (const [index, unit] of ["curl ", "send to ", "(", "<!--", "a", "x = os.environ; f(x)\n"].entries()) {
      machine.write(`hostile-${kilobytes}/${index}.py`, unit.repeat((kilobytes * 1024) / unit.length));
    }
    const bundled = "f(function(e){return e=>g(e,process.env)})+";
    machine.write(`hostile-${kilobytes}/bundle.js`, `fetch(0);${bundled.repeat((kilobytes * 1024) / bundled.length)}0`);
    return () => machine.run(skillmoat("scan", machine.at(`hostile-${kilobytes}`), "--json")).ms;
  };
  const growth = await inTurns(3, { small: hostile(HOSTILE_KILOBYTES / 8), large: hostile(HOSTILE_KILOBYTES) });
  report("scan of hostile text, 8 times as much", growth.large, { floor: growth.small, floorName: "one eighth" });
}
