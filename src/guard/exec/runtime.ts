// What a skill's environment adds to a command: mounts, PATH and variables.

import path from "node:path";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { Interpreter } from "../../skills/loading/environments.js";
import {
  buildParts,
  type Environment,
  findEnvironment,
  MACHINE_TARGET,
  programDirsOf,
} from "../../skills/loading/environments.js";
import { typedBackend } from "../sandbox/backends/backends.js";
import type { Where } from "../sandbox/environment-target.js";
import { environmentTarget } from "../sandbox/environment-target.js";
import { isSystemPath } from "../sandbox/profile/machine-programs.js";
import type { SkillRuntime } from "../sandbox/profile/profile.js";
import type { Attempt } from "./package-hint.js";
import type { ExecResult } from "./request.js";

/** What a skill's environment adds to its commands. Undefined if the skill has no environment built for `where`. */
export function runtimeFor(context: Context, baseDir: string, where: Where): SkillRuntime | undefined {
  const environment = findEnvironment(context, baseDir, environmentTarget(context, where));
  return environment && runtimeOf(context, environment, where === "sandbox" && typedBackend(context).canMount);
}

/**
 * The folders of the Python that built the environment. They must be mounted explicitly: an agent host often has a different
 * PATH, so the sandbox would not otherwise include that Python.
 */
export function interpreterFolders({ machine }: Context, target: string, python: Interpreter | undefined): string[] {
  if (python === undefined || target !== MACHINE_TARGET || isSystemPath(python.executable)) return [];
  const { executable, installation, version } = python;
  const homeDir = realPathOf(machine.homeDir);
  const holdsMore = isInside(installation, homeDir) || installation === path.join(homeDir, ".local");
  return holdsMore ? [executable, path.join(installation, "lib", `python${version}`)] : [installation];
}

function runtimeOf(context: Context, environment: Environment, canMount: boolean): SkillRuntime {
  const { buildDir, target, python, node } = environment;
  const parts = buildParts(buildDir);
  const folders = [buildDir, ...interpreterFolders(context, target, python)].map((source) => ({ source, target: source }));
  const env: Record<string, string> = python ? { VIRTUAL_ENV: parts.python } : {};
  // Node looks for node_modules in every folder above a script, so one at the root serves them all.
  if (node && canMount) folders.push({ source: parts.nodeModules, target: "/node_modules" });
  else if (node) {
    env.NODE_PATH = parts.nodeModules;
    env.NODE_OPTIONS = `--require "${parts.importHook.replace(/["\\]/g, "\\$&")}"`;
  }
  return { folders, programDirs: programDirsOf(environment), env };
}

/** Adds the runtime's variables to those of an unsandboxed command. Search paths and options are prepended, not replaced. */
export function withRuntime(env: Readonly<Record<string, string>>, runtime: SkillRuntime | undefined): Record<string, string> {
  if (runtime === undefined) return { ...env };
  const merged: Record<string, string> = { ...env, ...runtime.env, PATH: runtime.programDirs.join(path.delimiter) };
  for (const [name, separator] of Object.entries({ PATH: path.delimiter, NODE_PATH: path.delimiter, NODE_OPTIONS: " " })) {
    if (env[name] && (name === "PATH" || runtime.env[name])) merged[name] += separator + env[name];
  }
  return merged;
}

/**
 * Loads the hint's code only if the command may have lacked a package. The output is searched too, since a pipeline can hide a
 * failing exit code.
 */
export async function hintOnPackages(context: Context, attempt: Attempt, result: ExecResult): Promise<string | undefined> {
  const mayHaveFailed =
    result.exitCode ||
    /ModuleNotFoundError|MODULE_NOT_FOUND|Executable doesn't exist|PEP 668|^ERROR: |^npm (?:error|ERR!)/m.test(
      result.stdout + result.stderr,
    );
  return mayHaveFailed ? (await import("./package-hint.js")).packageHint(context, attempt, result) : undefined;
}
