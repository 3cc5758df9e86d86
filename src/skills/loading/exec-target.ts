import { findProgram } from "../../core/base/find-program.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../format/skill.js";
import { MACHINE_TARGET } from "./environments.js";

/** Where skills will run: this machine, a sandbox, or either with remote nodes. Gates and advertised paths depend on it. */
export interface ExecTarget {
  /** Loads what the other methods need for these skills. Call it first. */
  prepare?(skills: readonly Skill[]): Promise<void>;
  /** Only package environments that were built for this target count here. If absent, all do. */
  environmentTarget?: string;
  hasPlatform(platform: string, skill: Skill): boolean;
  hasProgram(name: string, skill: Skill): boolean;
  /** Where programs are looked for, for the message about a missing one. */
  searched(skill: Skill): string;
  /** The skill's folder as a command on this target sees it. */
  folderOf(skill: Skill): string;
  /** Returns `skills`, followed by the skills that exist only on this target. */
  withOwnSkills?(skills: Skill[]): Skill[];
  /** A remark for the model on where this skill runs. */
  noteOn?(skill: Skill): string | undefined;
}

export function machineExecTarget({ env, machine, config, agent }: Context): ExecTarget {
  const prepended = agent.tools?.exec?.pathPrepend ?? config.tools?.exec?.pathPrepend ?? [];
  const PATH = [...prepended, env.PATH ?? env.Path ?? ""].join(machine.platform === "win32" ? ";" : ":");
  const searchEnv = { PATH, PATHEXT: env.PATHEXT };
  const found = new Map<string, boolean>();
  return {
    environmentTarget: MACHINE_TARGET,
    hasPlatform: (platform) => platform === machine.platform,
    hasProgram(name) {
      if (!found.has(name)) found.set(name, findProgram(name, searchEnv, machine.platform) !== undefined);
      return found.get(name) === true;
    },
    searched: () => `PATH (${PATH})`,
    folderOf: (skill) => skill.baseDir,
  };
}
