export const AGENT_HOST_NAMES = ["claude-code", "codex", "cursor", "gemini", "openclaw", "opencode"] as const;
export type AgentHostName = (typeof AGENT_HOST_NAMES)[number];

export const SCOPES = ["user", "project"] as const;
export type Scope = (typeof SCOPES)[number];

/** `strict` applies the whole exec policy to an agent host's own shell. */
export const GUARDS = ["default", "strict", "off"] as const;
export type Guard = (typeof GUARDS)[number];

/** `connect` sets this variable for the MCP server, which must know its agent host before any client connects. */
export const AGENT_HOST_VARIABLE = "SKILLMOAT_HOST";

export type HookedAgentHost = Exclude<AgentHostName, "cursor">;
export const HOOKED_AGENT_HOSTS = AGENT_HOST_NAMES.filter((name): name is HookedAgentHost => name !== "cursor");
