import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { has } from "../support/parts.js";
import { readTree } from "../support/temp.js";
import { createWorld } from "../support/world.js";

export const hasOverlays = has("overlays");

/** A user with the project `~/p`. `files` are relative to it, and `more` to the world. */
export function draftWorld(files = {}, { config = {}, more = {} } = {}) {
  const inProject = Object.fromEntries(Object.entries(files).map(([name, content]) => [`home/p/${name}`, content]));
  const world = createWorld({ files: { "home/p/": "", ...inProject, ...more }, config });
  const project = world.at("home/p");
  const run = (...args) => world.cli(["--json", ...args], { cwd: project });
  return Object.assign(world, {
    project,
    run,
    file: (name) => path.join(project, name),
    tree: () => readTree(project),
    try: (script, ...flags) => run("try", ...flags, "--command", script).json,
    exec: (script, ...flags) => run("exec", ...flags, "--command", script).json,
    /** A draft's changes in short, as "added a.txt". */
    listed: ({ changes }) =>
      changes.map(({ change, path: file, from }) =>
        [change, ...[from ?? [], file].flat().map((each) => path.relative(project, each))].join(" "),
      ),
    git: (...args) =>
      execFileSync("git", ["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid", ...args], {
        cwd: project,
        env: world.env,
        encoding: "utf8",
      }),
  });
}

/** Everything below `root` with modes and link targets and, if asked, times. */
export function describeTree(root, withTimes = false, below = ".") {
  const file = path.join(root, below);
  const stats = fs.lstatSync(file, { bigint: true });
  const time = withTimes ? ` @${stats.mtimeNs}` : "";
  if (stats.isSymbolicLink()) return { [below]: `-> ${fs.readlinkSync(file)}${time}` };
  const mode = (stats.mode & 0o7777n).toString(8);
  if (!stats.isDirectory()) return { [below]: `${mode} ${fs.readFileSync(file, "latin1")}${time}` };
  return Object.assign(
    { [below]: `${mode} folder${time}` },
    ...fs.readdirSync(file).map((name) => describeTree(root, withTimes, path.join(below, name))),
  );
}

/** Gives everything a time long past, in whole seconds. */
export function age(root) {
  execFileSync("find", [root, "-depth", "-exec", "touch", "-h", "-d", "@1500000000", "{}", "+"]);
}
