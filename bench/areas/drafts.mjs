import fs from "node:fs";
import { inTurns, node, report, scratch, sized, skillmoat } from "../harness.mjs";

const NEW_FILES = sized(4000);
const COPY = `
const fs = require("node:fs"), [from, to] = process.argv.slice(2);
for (const name of fs.readdirSync(from)) fs.copyFileSync(from + "/" + name, to + "/" + name);
`;

function fill(folder, count) {
  for (let index = 0; index < count; index++) {
    if (index % 100 === 0) fs.mkdirSync(`${folder}/${index / 100}`, { recursive: true });
    fs.writeFileSync(`${folder}/${Math.floor(index / 100)}/file-${index}.txt`, `${index}\n`);
  }
}

export default async function () {
  if (process.platform !== "linux") return console.log("skipped: bubblewrap needs Linux");
  for (const [method, count, rounds] of [
    ["overlay", 100, 21],
    ["overlay", sized(100_000), 21],
    ["copy", 100, 11],
    ["copy", sized(10_000), 3],
  ]) {
    const machine = scratch();
    machine.write("home/.skillmoat/config.json5", JSON.stringify({ drafts: { method } }));
    fill(machine.at("home/project"), count);
    const times = await inTurns(rounds, {
      draft: () => machine.run(skillmoat("try", "--", "true"), { cwd: machine.at("home/project") }).ms,
      plain: () => machine.run(skillmoat("exec", "--session", "bench", "--", "true")).ms,
    });
    report(`try -- true in ${count} files, ${method}`, times.draft, { floor: times.plain, floorName: "sandboxed exec" });
  }

  const machine = scratch();
  const script = `for n in $(seq ${NEW_FILES}); do printf '%0200d' $n >file-$n.txt; done`;
  const source = machine.at("source");
  fs.mkdirSync(source);
  machine.run(["/bin/bash", "-c", script], { cwd: source });
  const copyScript = machine.write("copy.cjs", COPY);
  let turn = 0;
  const filling = (commandFor) => {
    const folder = machine.at(`home/target-${turn++}`);
    fs.mkdirSync(folder);
    const { ms } = machine.run(commandFor(folder));
    if (fs.readdirSync(folder).length !== NEW_FILES) throw new Error("Some files did not arrive.");
    return ms;
  };
  const drafted = (folder) =>
    JSON.parse(machine.run(skillmoat("try", "--json", "--folder", folder, "--command", script)).stdout).draft.id;
  const times = await inTurns(7, {
    ours: () => filling((folder) => skillmoat("apply", drafted(folder))),
    floor: () => filling((folder) => node(copyScript, source, folder)),
  });
  report(`apply ${NEW_FILES} new files`, times.ours, { floor: times.floor, floorName: "bare copy" });
}
