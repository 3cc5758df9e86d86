import path from "node:path";
import type { Context } from "../../core/context/context.js";
import { quoted } from "../policy/analysis.js";
import type { Rule } from "../policy/rules.js";
import { safeBinProblem } from "../policy/safe-bins.js";
import { allowRuleWarning, argPatternProblem } from "../policy/warnings.js";
import { type DocumentSection, readDocument, sectionFor } from "./document.js";
import { effectivePolicy } from "./effective-policy.js";
import { localSystemView } from "./system-view.js";

/** The allowlist matches real paths, so a rule for a symlink, such as a package manager's bin/ entry, would never match. */
function linkWarning({ pattern }: Rule): string | undefined {
  const program = path.isAbsolute(pattern) ? localSystemView({}, "").locate(pattern, undefined) : undefined;
  if (program === undefined || program.system || program.realPath === pattern) return undefined;
  return `${quoted(pattern)} never matches, because it is a link. Use its name alone, or ${quoted(program.realPath)}.`;
}

/** Rules that admit or deny more, or less, than they seem to. */
export async function ruleWarnings({ allowlist = [], denylist = [] }: DocumentSection): Promise<string[]> {
  const broken = denylist.map(async (rule) => {
    const problem = await argPatternProblem(rule);
    return (
      problem && `The argument pattern of the denied ${quoted(rule.pattern)} can't be used, so every call of it asks: ${problem}.`
    );
  });
  const warnings = await Promise.all([...allowlist.map((rule) => linkWarning(rule) ?? allowRuleWarning(rule)), ...broken]);
  return warnings.filter((warning) => warning !== undefined);
}

/** Every warning about the agent's rules and safe bins. */
export async function policyWarnings(context: Context): Promise<string[]> {
  const { safeBins } = effectivePolicy(context);
  const idle = safeBins.names.flatMap((name) => {
    const problem = safeBinProblem(name, safeBins);
    return problem === undefined ? [] : [`${quoted(name)} in tools.exec.safeBins has no effect: ${problem}.`];
  });
  return [...(await ruleWarnings(sectionFor(readDocument(context), context.agentId))), ...idle];
}
