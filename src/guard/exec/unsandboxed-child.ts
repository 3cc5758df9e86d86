import path from "node:path";
import { type ChildControls, type ChildResult, runChild } from "../../core/base/child-process.js";
import { failure } from "../../core/base/errors.js";
import { findProgram } from "../../core/base/find-program.js";

export interface UnsandboxedChild {
  argv: readonly string[];
  cwd: string;
  env: Readonly<Record<string, string>>;
}

/** Starts a program unconfined, found exactly as policy found it. */
export async function runUnsandboxed(
  { argv: [name = "", ...args], cwd, env }: UnsandboxedChild,
  controls: ChildControls,
): Promise<ChildResult> {
  const isRelative = /[\\/]/.test(name) && !path.isAbsolute(name);
  const program = findProgram(isRelative ? `${cwd}${path.sep}${name}` : name, env);
  if (program === undefined) {
    throw failure("program_not_found", `${name} was not found, or is not executable.`, "Install it, or check its path and mode.");
  }
  return runChild({ ...controls, argv: [program, ...args], cwd, env });
}
