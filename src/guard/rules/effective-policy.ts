import { realPathOf } from "../../core/base/paths.js";
import type { Config } from "../../core/config/schema.js";
import type { Context } from "../../core/context/context.js";
import type { Ask, Policy, Security } from "../policy/decide.js";
import { compileRules } from "../policy/rules.js";
import { DEFAULT_SAFE_BINS } from "../policy/safe-bins.js";
import { type ApprovalsDocument, type DocumentSection, documentText, readDocument, sectionFor } from "./document.js";

export type ExecConfig = NonNullable<NonNullable<Config["tools"]>["exec"]>;

export interface EffectivePolicy extends Policy {
  autoAllowSkills: boolean;
}

const MODES: Record<NonNullable<ExecConfig["mode"]>, { security: Security; ask: Ask }> = {
  deny: { security: "deny", ask: "off" },
  allowlist: { security: "allowlist", ask: "off" },
  ask: { security: "allowlist", ask: "on-miss" },
  auto: { security: "allowlist", ask: "on-miss" },
  full: { security: "full", ask: "off" },
};
const SECURITIES = ["deny", "allowlist", "full"] as const;
const ASKS = ["always", "on-miss", "off"] as const;

/** The strictest of the values that are set, given an order from strict to lax. */
function strictest<T>(order: readonly T[], ...values: (T | undefined)[]): T | undefined {
  return order.find((value) => values.includes(value));
}

function withModeSpelledOut(exec: ExecConfig = {}): ExecConfig {
  if (exec.mode === undefined) return exec;
  const mode = MODES[exec.mode];
  return { ...exec, security: strictest(SECURITIES, mode.security, exec.security), ask: strictest(ASKS, mode.ask, exec.ask) };
}

/** `tools.exec` for the context's agent, with `mode` turned into `security` and `ask`. */
export function execConfig({ config, agent }: Context): ExecConfig {
  const shared = withModeSpelledOut(config.tools?.exec);
  const own = withModeSpelledOut(agent.tools?.exec);
  return { ...shared, ...own, safeBinProfiles: { ...shared.safeBinProfiles, ...own.safeBinProfiles } };
}

type CompiledSection = Pick<Policy, "allowlist" | "denylist"> & { section: DocumentSection; document: ApprovalsDocument };

/** The file is read for every decision, so an edit applies at once. It is parsed and indexed only when its text has changed. */
function compiledSection(context: Context): CompiledSection {
  const cache = context.shared("approvals.rules", () => ({ text: "", byAgent: new Map<string, CompiledSection>() }));
  const text = documentText(context);
  if (text !== cache.text) Object.assign(cache, { text, byAgent: new Map() });
  let compiled = cache.byAgent.get(context.agentId);
  if (compiled === undefined) {
    const document = readDocument(context, text);
    const section = sectionFor(document, context.agentId);
    const system = { homeDir: realPathOf(context.machine.homeDir), platform: context.machine.platform };
    compiled = {
      section,
      document,
      allowlist: compileRules(section.allowlist ?? [], system),
      denylist: compileRules(section.denylist ?? [], system),
    };
    cache.byAgent.set(context.agentId, compiled);
  }
  return compiled;
}

/** The parsed document. A verdict's rules are the same objects as the ones in it. */
export function currentDocument(context: Context): ApprovalsDocument {
  return compiledSection(context).document;
}

/** If both config and the approvals document set a value, the stricter one applies. If neither does, a safe default applies. */
export function effectivePolicy(context: Context): EffectivePolicy {
  const exec = execConfig(context);
  const { section, allowlist, denylist } = compiledSection(context);
  return {
    security: strictest(SECURITIES, exec.security, section.security) ?? "allowlist",
    ask: strictest(ASKS, exec.ask, section.ask) ?? "on-miss",
    askFallback: strictest(SECURITIES, exec.askFallback, section.askFallback) ?? "deny",
    autoAllowSkills: strictest([false, true], exec.autoAllowSkills, section.autoAllowSkills) ?? false,
    strictInlineEval: exec.strictInlineEval,
    safeBins: { names: exec.safeBins ?? DEFAULT_SAFE_BINS, profiles: exec.safeBinProfiles ?? {} },
    allowlist,
    denylist,
  };
}
