// A skill's state in one word. The console bundles this file.

export const SKILL_STATES = ["ready", "not_ready", "disabled", "not_allowed"] as const;

type Flags = Record<"disabled" | "blockedByAllowlist" | "blockedByAgentFilter" | "eligible", boolean>;

export function stateOf({ disabled, blockedByAllowlist, blockedByAgentFilter, eligible }: Flags): (typeof SKILL_STATES)[number] {
  if (disabled) return "disabled";
  if (blockedByAllowlist || blockedByAgentFilter) return "not_allowed";
  return eligible ? "ready" : "not_ready";
}
