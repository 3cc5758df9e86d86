import { resolveUserPath, statOf } from "../../core/base/paths.js";
import type { Cli } from "./cli.js";
import type { Arguments } from "./command.js";

/** A `--cwd` that exists relative to the current folder means that folder. Any other is resolved against the workspace. */
export function withTypedCwd(args: Arguments, { machine }: Cli): Arguments {
  if (typeof args.cwd !== "string" || args.cwd === "" || args.node !== undefined) return args;
  const folder = resolveUserPath(args.cwd, machine.homeDir, machine.cwd);
  return statOf(folder)?.isDirectory() ? { ...args, cwd: folder } : args;
}
