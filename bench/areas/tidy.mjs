import fs from "node:fs";
import { hasPeer, inTurns, node, report, scratch, sized, skillmoat } from "../harness.mjs";

const FOLDERS = { pdf: "documents/pdf", jpg: "images", zip: "archives", exe: "installers", mp3: "audio", xyz: "others" };
const FLOOR = `
const fs = require("node:fs"), path = require("node:path");
const folder = process.argv[2], folders = ${JSON.stringify(FOLDERS)};
const names = fs.readdirSync(folder);
for (const category of Object.values(folders)) fs.mkdirSync(path.join(folder, category), { recursive: true });
for (const name of names) fs.renameSync(path.join(folder, name), path.join(folder, folders[path.extname(name).slice(1)], name));
`;

/** Preloaded, it hides `statx` as an old C library would, so that Node's `lstat` checks each file. */
const WITHOUT_STATX = `
const Module = require("node:module"), load = Module._load;
Module._load = (request, ...rest) => {
  const loaded = load(request, ...rest);
  if (!request.startsWith("@koromix/koffi-linux")) return loaded;
  return { load: () => ({ func: (prototype) => (prototype.includes("statx") ? undefined : loaded.load(null).func(prototype)) }) };
};
`;

/** The same moves as rules for `organize`. It reads YAML, and so JSON. */
function organizeRules(folder) {
  const rules = Object.entries(FOLDERS).map(([extension, category]) => ({
    locations: folder,
    filters: [{ extension }],
    actions: [{ move: `${folder}/${category}/` }],
  }));
  return JSON.stringify({ rules });
}

/** Gives a function that fills a new folder, has `run` tidy it, and returns what `run` did. */
function tidying(machine, count) {
  const extensions = Object.keys(FOLDERS);
  return (run) => {
    const folder = fs.mkdtempSync(machine.at("downloads-"));
    for (let index = 0; index < count; index++)
      fs.writeFileSync(`${folder}/file-${index}.${extensions[index % extensions.length]}`, "");
    const ended = run(folder);
    if (fs.readdirSync(folder).length !== extensions.length) throw new Error("Some files did not move.");
    return ended;
  };
}

export default async function () {
  for (const { count, rounds, withPeer } of [
    { count: sized(4000), rounds: 31, withPeer: true },
    { count: sized(50_000), rounds: 3, withPeer: false },
  ]) {
    const machine = scratch();
    const tidy = tidying(machine, count);
    const floorScript = machine.write("floor.cjs", FLOOR);
    const floor = (folder) => machine.run(node(floorScript, folder));
    const command = (folder) =>
      skillmoat("run", "download_archiver", "--target_dir", folder, "--max_files", `${count}`, "--apply");
    const ours = (folder) => machine.run(command(folder));
    const preload = machine.write("without-statx.cjs", WITHOUT_STATX);
    const withoutStatx = (folder) => machine.run(node("-r", preload, ...command(folder).slice(1)));
    const { sandbox } = JSON.parse(tidy(ours).stdout).run;
    const times = await inTurns(rounds, {
      ours: () => tidy(ours).ms,
      floor: () => tidy(floor).ms,
      withoutStatx: () => tidy(withoutStatx).ms,
    });
    const note = `${((times.ours / count) * 1000).toFixed(0)} µs a file, sandbox ${sandbox}`;
    report(`tidy ${count} files`, times.ours, { floor: times.floor, note });
    report("  with statx", times.ours, { floor: times.withoutStatx, floorName: "without" });
    if (!withPeer || !hasPeer("organize")) continue;
    const organize = (folder) => machine.runPeer(["organize", "run", machine.write("organize.yaml", organizeRules(folder))]);
    const beside = await inTurns(3, { ours: () => tidy(ours).ms, organize: () => tidy(organize).ms });
    report("  beside organize", beside.ours, { floor: beside.organize, floorName: "organize" });
  }
}
