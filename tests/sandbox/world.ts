import { mergeDeep } from "../../src/core/base/records.js";
import { createWorld, skillMd } from "../support/world.js";

/** A machine whose every session is sandboxed, with the skill `demo` in the user's own skills. */
export function sandboxWorld({ files = {}, sandbox = {}, config = {}, env } = {}) {
  const world = createWorld({
    env,
    files: { "home/.skillmoat/skills/demo/SKILL.md": skillMd("demo"), ...files },
    config: mergeDeep({ agents: { defaults: { sandbox: { mode: "all", ...sandbox } } } }, config),
  });
  return Object.assign(world, {
    skill: world.at("home/.skillmoat/skills/demo"),
    sh: (script, ...flags) => world.json("exec", ...flags, "--command", script),
    /** A command on a new draft of the folder. */
    try: (folder, script, ...flags) => world.json("try", "--folder", world.at(folder), ...flags, "--command", script),
  });
}

/** A script that prints each of `attempts` that succeeds. */
export const succeeding = (...attempts) =>
  attempts.map((attempt) => `(${attempt}) >/dev/null 2>&1 && echo '${attempt}'`).join("\n");
