import { baseName, quoted } from "./analysis.js";
import { compileArgPattern, isDigestPattern } from "./arg-pattern.js";
import { matchesGlob } from "./glob.js";
import { runsOtherCode } from "./interpreters.js";
import type { Rule } from "./rules.js";

/** Sample groups of paths. A glob that matches a whole group is too wide to be choosing programs. */
const SAMPLES = [
  ["rm", "curl", "sh"],
  ["/usr/bin/rm", "/usr/bin/curl", "/usr/bin/sh"],
  ["/bin/rm", "/bin/sh"],
];

/** Why a rule's argument pattern can't be used, if so. */
export async function argPatternProblem({ argPattern }: Rule): Promise<string | undefined> {
  if (!argPattern || isDigestPattern(argPattern)) return undefined;
  const compiled = await compileArgPattern(argPattern);
  return "problem" in compiled ? compiled.problem : undefined;
}

/** What an operator should know about an allowlist rule that admits more, or less, than it seems to. */
export async function allowRuleWarning(rule: Rule): Promise<string | undefined> {
  const { pattern, argPattern } = rule;
  const problem = await argPatternProblem(rule);
  if (problem !== undefined) return `The argument pattern of ${quoted(pattern)} never matches: ${problem}.`;
  if (argPattern && isDigestPattern(argPattern)) return undefined;
  const compiled = argPattern ? await compileArgPattern(argPattern) : undefined;
  if (compiled && "test" in compiled && !["x", "-rf /", "0 A"].every(compiled.test)) return undefined;
  if (SAMPLES.some((group) => group.every((program) => matchesGlob(pattern, program)))) {
    return `${quoted(pattern)} admits every program${pattern.includes("bin") ? " of the system" : ""}, so the allowlist stops almost nothing.`;
  }
  if (runsOtherCode(baseName(pattern, process.platform))) {
    return `${quoted(pattern)} can run other code, so this admits any script that it is given. Narrow it with --arg-pattern.`;
  }
  return /\s/.test(pattern) && !/[\\/]/.test(pattern)
    ? `${quoted(pattern)} is matched to a program's name alone. Put its arguments in --arg-pattern.`
    : undefined;
}
