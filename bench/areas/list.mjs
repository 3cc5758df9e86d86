import fs from "node:fs";
import path from "node:path";
import { hasPeer, inTurns, node, projectDir, report, scratch, sized, skillmoat, writeSkills } from "../harness.mjs";

const FLOOR = `
const fs = require("node:fs");
const [root, stored] = process.argv.slice(2);
for (const name of fs.readdirSync(root)) {
  fs.statSync(root + "/" + name);
  fs.statSync(root + "/" + name + "/SKILL.md");
}
process.stdout.write(JSON.stringify(JSON.parse(fs.readFileSync(stored, "utf8"))));
`;
const UNTUNED_BUILD = `
import { bundleCommandAndLibrary } from "./scripts/bundle.mjs";
await bundleCommandAndLibrary(process.argv[1], { isTuned: false });
`;
const PEAK_MEMORY = 'process.on("exit", () => require("node:fs").writeSync(2, String(process.resourceUsage().maxRSS)));';

/** Gives a function that times a peer's listing of the same skills. */
function peerListing(machine, count, argv) {
  const limits = { maxCandidatesPerRoot: count, maxSkillsLoadedPerSource: count };
  const config = { agents: { defaults: { workspace: machine.at("ws") } }, skills: { limits } };
  machine.write("peer-home/.openclaw/openclaw.json", JSON.stringify(config));
  return () => {
    // Into a file, since a peer that exits at once cuts its own output short in a pipe.
    const { ms } = machine.runPeer(["sh", "-c", '"$@" > ../peer.json', "sh", ...argv]);
    const listed = fs.readFileSync(machine.at("peer.json"), "utf8");
    if (!listed.includes(`"skill-${count - 1}"`)) throw new Error(`${argv[0]} did not list every skill.`);
    return ms;
  };
}

/** Gives a function that times the listing by a build with the bundler's own settings. It has its own home, and so its own cache. */
function untunedListing(machine) {
  // In a process of its own, since the bundler's memory would count in the peak of every later child.
  machine.run(node("--input-type=module", "-e", UNTUNED_BUILD, machine.at("untuned/dist")), { cwd: projectDir });
  for (const name of ["package.json", "skills"])
    fs.cpSync(path.join(projectDir, name), machine.at("untuned", name), { recursive: true });
  const list = node(machine.at("untuned/dist/cli.cjs"), "skills", "list", "--json");
  return () => machine.run(list, { env: { HOME: machine.at("untuned") } }).ms;
}

export default async function () {
  for (const { count, rounds, peers } of [
    { count: sized(1000), rounds: 101, peers: { skills: ["list"], openclaw: ["skills", "list"] } },
    { count: sized(10_000), rounds: 9, peers: { skills: ["list"] } },
  ]) {
    const machine = scratch();
    writeSkills(machine, count);
    const list = skillmoat("skills", "list", "--json");
    const cold = () => {
      fs.rmSync(machine.at("home/.skillmoat/cache"), { recursive: true, force: true });
      return machine.run(list).ms;
    };
    const contenders = { cold };
    for (const [name, args] of Object.entries(peers)) {
      if (hasPeer(name)) contenders[name] = peerListing(machine, count, [name, ...args, "--json"]);
    }
    const { cold: coldMs, ...peerTimes } = await inTurns(3, contenders);
    const rows = machine.run(list).stdout;
    if (JSON.parse(rows).skills.length < count) throw new Error("The listing lost skills.");
    const floor = node(machine.write("floor.cjs", FLOOR), machine.at("ws/skills"), machine.write("rows.json", rows));
    const times = await inTurns(rounds, { warm: () => machine.run(list).ms, floor: () => machine.run(floor).ms });
    report(`warm skills list, ${count} skills`, times.warm, { floor: times.floor });
    const fromSource = node(path.join(projectDir, "dist/main.cjs"), ...list.slice(2));
    const loaders = await inTurns(9, { bytecode: () => machine.run(list).ms, source: () => machine.run(fromSource).ms });
    report("  with saved bytecode", loaders.bytecode, { floor: loaders.source, floorName: "without" });
    const builds = await inTurns(rounds, { tuned: () => machine.run(list).ms, untuned: untunedListing(machine) });
    report("  with the bundle's tuning", builds.tuned, { floor: builds.untuned, floorName: "without" });
    const peak = machine.run(node("-r", machine.write("peak.cjs", PEAK_MEMORY), ...list.slice(1))).stderr;
    report("  its peak memory", Number(peak) / 1024, { unit: "MB" });
    report(`cold skills list, ${count} skills`, coldMs);
    for (const [name, ms] of Object.entries(peerTimes)) {
      report(`  warm, beside ${name}`, times.warm, { floor: ms, floorName: name });
      report(`  cold, beside ${name}`, coldMs, { floor: ms, floorName: name });
    }
  }
}
