export const HOST_NAMES = ["claude-code", "codex", "cursor", "gemini", "openclaw"] as const;
export type HostName = (typeof HOST_NAMES)[number];

export const SCOPES = ["user", "project"] as const;
export type Scope = (typeof SCOPES)[number];
