import fs from "node:fs";
import { inTurns, node, report, scratch, skillmoat } from "../harness.mjs";

const FOLDERS = { pdf: "documents/pdf", jpg: "images", zip: "archives", exe: "installers", mp3: "audio", xyz: "others" };
const FLOOR = `
const fs = require("node:fs"), path = require("node:path");
const folder = process.argv[2], folders = ${JSON.stringify(FOLDERS)};
const names = fs.readdirSync(folder);
for (const category of Object.values(folders)) fs.mkdirSync(path.join(folder, category), { recursive: true });
for (const name of names) fs.renameSync(path.join(folder, name), path.join(folder, folders[path.extname(name).slice(1)], name));
`;

export default async function () {
  for (const [count, rounds] of [
    [4000, 11],
    [50_000, 3],
  ]) {
    const machine = scratch();
    const extensions = Object.keys(FOLDERS);
    const floorScript = machine.write("floor.cjs", FLOOR);
    let turn = 0;
    const tidy = (commandFor) => {
      const folder = machine.at(`downloads-${turn++}`);
      fs.mkdirSync(folder);
      for (let index = 0; index < count; index++)
        fs.writeFileSync(`${folder}/file-${index}.${extensions[index % extensions.length]}`, "");
      const ended = machine.run(commandFor(folder));
      if (fs.readdirSync(folder).length !== extensions.length) throw new Error("Some files did not move.");
      return ended;
    };
    const ours = (folder) => skillmoat("run", "download_archiver", "--target_dir", folder, "--max_files", `${count}`, "--apply");
    const { sandbox } = JSON.parse(tidy(ours).stdout).run;
    const times = await inTurns(rounds, {
      ours: () => tidy(ours).ms,
      floor: () => tidy((folder) => node(floorScript, folder)).ms,
    });
    const note = `${((times.ours / count) * 1000).toFixed(0)} µs a file, sandbox ${sandbox}`;
    report(`tidy ${count} files`, times.ours, { floor: times.floor, goal: 3, note });
  }
}
