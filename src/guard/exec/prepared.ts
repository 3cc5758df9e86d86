import type { ChildControls } from "../../core/base/child-process.js";
import type { Analysis, Subject, SystemView } from "../policy/analysis.js";
import type { Verdict } from "../policy/decide.js";
import type { KeyHolder } from "../policy/rules.js";
import type { Shell } from "../rules/judge.js";
import type { SandboxProfile } from "../sandbox/profile/profile.js";
import type { SkillAccess, SkillVariables } from "../secrets/skill-access.js";
import type { Execution, Start } from "./execution.js";

export interface PreparedSkill {
  name: string;
  baseDir: string;
  access: SkillAccess;
  /** Present where the command would get a secret. */
  keyHolder: KeyHolder | undefined;
}

/** A command with everything about it settled and judged. What gets approved is exactly this. */
export interface Authorised {
  argv: readonly string[];
  cwd: string;
  /** Without the skill's variables, which are fetched only once the command may run. */
  env: Readonly<Record<string, string>>;
  skill: PreparedSkill | undefined;
  /** Undefined on the host. */
  profile: SandboxProfile | undefined;
  leavesSandbox: boolean;
  verdict: Verdict;
  /** Undefined where policy had no say. */
  judged: { analysis: Analysis; systemView: SystemView } | undefined;
}

export interface Prepared extends Authorised {
  /** The real folder of the skill that it runs for, whether named or implied by its files. */
  skillFolder: string | undefined;
  start(controls: ChildControls, variables: SkillVariables, execution: Execution): ReturnType<Start["start"]>;
}

/** Policy needs to know which variables a command has, not what they hold. */
export function variableNames(skill: PreparedSkill | undefined): Record<string, string> {
  return Object.fromEntries(Object.keys({ ...skill?.access.sources, ...skill?.access.guardedKeys }).map((name) => [name, ""]));
}

export function wholeArgv(subject: Subject, shell: Shell): readonly string[] {
  return "argv" in subject ? subject.argv : [...shell.argv, subject.text];
}
