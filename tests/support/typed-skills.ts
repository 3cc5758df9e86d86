import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { projectDir } from "./world.js";

/** The files of a typed JavaScript skill in the workspace. `code` sees `input`, `fs`, `path` and `print`. */
export function typedSkill(name, code, manifest = "") {
  const inputs = manifest.includes("inputs:")
    ? ""
    : "inputs:\n  target_dir: { type: path }\n  preview_only: { type: boolean, default: true }\n";
  return {
    [`ws/skills/${name}/manifest.yml`]: `name: ${name}\ndescription: About ${name}\n${inputs}${manifest}\n`,
    [`ws/skills/${name}/main.cjs`]: `const fs = require("node:fs"), path = require("node:path");
const input = JSON.parse(fs.readFileSync(0, "utf8"));
const print = (value) => console.log(JSON.stringify(value));
${code}`,
  };
}

/** A skill that proposes whatever `items` it is given, with relative paths starting at `target_dir`. */
export const PROPOSER = typedSkill(
  "proposer",
  "print({ items: input.items });",
  "effects: plan\ninputs:\n  target_dir: { type: path }\n  other_dir: { type: path }\n  items: { type: array }",
);

/** Runs the built command as a user without privileges, whom permissions bind. */
export function asOrdinaryUser(world, args) {
  if (process.getuid() !== 0) return world.cli(args);
  const nobody = 65534;
  // That user may not be able to reach the checkout, so it gets a copy of the package.
  const copy = world.at("package");
  if (!fs.existsSync(copy)) {
    const parts = [
      "package.json",
      "dist",
      "skills",
      ...["libsql", "@libsql", "@neon-rs", "detect-libc", "@napi-rs"].map((name) => `node_modules/${name}`),
    ];
    for (const part of parts.filter((name) => fs.existsSync(path.join(projectDir, name)))) {
      fs.cpSync(path.join(projectDir, part), path.join(copy, part), { recursive: true, dereference: true });
    }
    // A copy of Node is the last resort, since one that is linked to libraries beside it would not start.
    const isReachable = spawnSync(process.execPath, ["-v"], { cwd: "/", uid: nobody, gid: nobody }).status === 0;
    (isReachable ? fs.symlinkSync : fs.copyFileSync)(process.execPath, world.at("bin/node"));
    spawnSync("chown", ["-hR", `${nobody}:${nobody}`, world.root]);
  }
  const options = { cwd: world.root, env: world.env, uid: nobody, gid: nobody, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(world.at("bin/node"), [path.join(copy, "dist/cli.cjs"), ...args], options);
  return { status, stdout, stderr, json: args.includes("--json") ? JSON.parse(stdout) : undefined };
}
