import { asMessage, english, joined, type Message, msg } from "../../core/base/message.js";
import { isInside } from "../../core/base/paths.js";
import { type Analysis, baseName, type Invocation, isBareName, quoted, textOf } from "./analysis.js";
import { runsOtherCode } from "./interpreters.js";
import { useOfSkillmoat } from "./own-commands.js";
import type { KeyHolder, PolicyContext } from "./rules.js";
import { admittingRules, denyingRule, describeRule, type Rule, type RuleSet, rememberedRule } from "./rules.js";
import { isSafeBinCall, type SafeBins } from "./safe-bins.js";

export type Security = "deny" | "allowlist" | "full";
export type Ask = "off" | "on-miss" | "always";

export interface Policy {
  security: Security;
  ask: Ask;
  askFallback: Security;
  /**
   * Unset: inline code never matches the allowlist. True: it needs approval even under `full`. False: it is an ordinary argument.
   */
  strictInlineEval: boolean | undefined;
  allowlist: RuleSet;
  denylist: RuleSet;
  safeBins: SafeBins;
}

export interface Verdict {
  decision: "allow" | "ask" | "deny";
  reason: string;
  /** The reason in translatable form, if it has interpolated values. */
  text?: Message;
  /** For `ask`: whether `askFallback` lets it run when nobody answers. */
  runsUnanswered?: boolean;
  /** For `ask`: the rules that `allow-always` would add. Empty where no rule could admit the command. */
  remember?: Rule[];
  /** For `allow`: whether one of the admitting rules came from an `allow-always` answer. */
  remembered?: boolean;
  /** For `allow`: the allowlist rules that admit it. */
  rules?: Rule[];
}

function reasonFields(text: Message): Pick<Verdict, "reason" | "text"> {
  return { reason: english(text), text };
}

interface Miss {
  reason: Message;
  /** Only a person may let it through, never `askFallback`. */
  needsPerson: boolean;
  /** The invocation that a remembered rule could admit. */
  invocation?: Invocation;
}

/** The strictest result wins: a denial, then an allowlist miss, then a match. */
export async function decide(analysis: Analysis, policy: Policy, policyContext: PolicyContext): Promise<Verdict> {
  const { confinement = "none" } = policyContext;
  const isUnsandboxed = confinement !== "sandbox";
  if (isUnsandboxed && policy.security === "deny")
    return { decision: "deny", reason: 'Commands on the host are off (security is "deny").' };
  const misses: Miss[] = [];
  const unsandboxedCalls = isUnsandboxed ? analysis.invocations : [];
  for (const invocation of unsandboxedCalls) {
    const denial = await denyingRule(policy.denylist, invocation, policyContext);
    const part = (): string => quoted(textOf(invocation));
    if (denial?.certain)
      return {
        decision: "deny",
        ...reasonFields(msg`${part()} matches the denylist entry ${quoted(describeRule(denial.rule))}.`),
      };
    if (denial)
      misses.push({
        reason: msg`${part()} may match the denylist entry ${quoted(describeRule(denial.rule))}`,
        needsPerson: true,
      });
    const use = await useOfSkillmoat(invocation, policyContext);
    if (use === "doubtful")
      misses.push({ reason: msg`${part()} may read as another agent, or through another server`, needsPerson: true });
    if (use === "controls") {
      return {
        decision: "deny",
        ...reasonFields(msg`${part()} would run skillmoat with the operator's authority. Run it yourself.`),
      };
    }
  }

  const needsRules = isUnsandboxed && (policy.security === "allowlist" || confinement === "escape");
  const keyHolder = policy.security === "full" ? undefined : policyContext.keyHolder;
  for (const { kind, part, why } of analysis.doubts) {
    const needsPerson =
      (kind === "hidden" && isUnsandboxed && policy.denylist.size > 0) ||
      (kind === "inline" && isUnsandboxed && policy.strictInlineEval === true) ||
      keyHolder !== undefined;
    const missesRules = needsRules && (kind !== "inline" || policy.strictInlineEval !== false);
    if (needsPerson || missesRules) misses.push({ reason: msg`${quoted(part)} ${asMessage(why)}`, needsPerson });
  }

  const grounds = new Set<string>();
  const admitting: Rule[] = [];
  const callsToAdmit = needsRules || keyHolder ? analysis.invocations : [];
  for (const invocation of callsToAdmit) {
    if (invocation.role === "carrier") continue;
    const rules = await admittingRules(policy.allowlist, invocation, policyContext);
    admitting.push(...rules);
    const ground = rules[0]
      ? `the allowlist entry ${quoted(describeRule(rules[0]))}`
      : reasonWithoutRule(invocation, policy, policyContext);
    if (keyHolder && !belongsTo(keyHolder, invocation, policyContext) && !rules.some((rule) => rule.skill === keyHolder.name)) {
      const reason = msg`${quoted(textOf(invocation))} would get the key of ${keyHolder.name}, but is not one of its programs or scripts`;
      misses.push({ reason, needsPerson: true, invocation });
    } else if (ground !== undefined) grounds.add(ground);
    else if (needsRules) misses.push({ reason: whyUnlisted(invocation), needsPerson: false, invocation });
  }

  if (misses.length > 0) return verdictOnMisses(misses, policy, policyContext);
  if (isUnsandboxed && policy.ask === "always") {
    const runsUnanswered = policy.askFallback === "full" || (policy.askFallback === "allowlist" && (await isListed()));
    return { decision: "ask", reason: 'Every command needs an approval (ask is "always").', runsUnanswered, remember: [] };
  }
  if (!needsRules) {
    const reason = isUnsandboxed ? 'Any command may run (security is "full").' : "It runs in the sandbox.";
    return { decision: "allow", reason, rules: admitting };
  }
  const reason = `Allowed by ${[...grounds].slice(0, 5).join(", ") || "having no effect"}.`;
  return { decision: "allow", reason, remembered: admitting.some((rule) => rule.source === "allow-always"), rules: admitting };

  async function isListed(): Promise<boolean> {
    return (await decide(analysis, { ...policy, security: "allowlist", ask: "off" }, policyContext)).decision === "allow";
  }
}

function verdictOnMisses(misses: Miss[], policy: Policy, { confinement, keyHolder, systemView }: PolicyContext): Verdict {
  const reasons = [...new Map(misses.map(({ reason }) => [english(reason), reason])).values()];
  const shown = joined(reasons.slice(0, 3), "; ");
  const why = reasonFields(reasons.length > 3 ? msg`${shown}; and ${reasons.length - 3} more.` : msg`${shown}.`);
  // `ask: off` denies a miss. But `full` normally allows every command, so under it a request to leave the sandbox goes to a
  // person instead of being denied.
  if (policy.ask === "off" && !(confinement === "escape" && policy.security === "full")) return { decision: "deny", ...why };
  const rules = misses.map((miss) => miss.invocation && rememberedRule(miss.invocation, systemView));
  const remember = rules.every((rule) => rule !== undefined) ? rules.map((rule) => ({ ...rule, skill: keyHolder?.name })) : [];
  const runsUnanswered = policy.askFallback === "full" && confinement !== "escape" && !misses.some((miss) => miss.needsPerson);
  return { decision: "ask", ...why, runsUnanswered, remember };
}

function whyUnlisted(invocation: Invocation): Message {
  const call = quoted(textOf(invocation));
  return invocation.program
    ? msg`${call} is not on the allowlist`
    : msg`${call} is not on the allowlist (and no such program was found)`;
}

/** Why an invocation is allowed without an allowlist rule, if it is. */
function reasonWithoutRule(invocation: Invocation, policy: Policy, policyContext: PolicyContext): string | undefined {
  if (isSafeBinCall(invocation, policy.safeBins)) return `the safe bin ${quoted(invocation.name)}`;
  return isDeclared(policyContext.skillPrograms ?? [], invocation, policyContext)
    ? `a skill that declares ${quoted(invocation.name)}`
    : undefined;
}

/** A skill can declare any program, so declaring a shell or an interpreter doesn't admit it. */
function isDeclared(programs: readonly string[], { name, program, role }: Invocation, { systemView }: PolicyContext): boolean {
  if (program === undefined || role !== "program" || !isBareName(name) || !programs.includes(name)) return false;
  return !runsOtherCode(baseName(name, systemView.platform));
}

function belongsTo(skill: KeyHolder, invocation: Invocation, policyContext: PolicyContext): boolean {
  const { name, program, script } = invocation;
  // A script counts only under a real interpreter, not under any file that is named like one.
  const code = script && (isBareName(name) || program?.system) ? script.realPath : program?.realPath;
  return (code !== undefined && isInside(skill.baseDir, code)) || isDeclared(skill.programs, invocation, policyContext);
}
