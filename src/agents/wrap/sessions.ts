// The wrapped agents that this process runs. What one asks of skillmoat's tools is served here, under its session's key.

import { mergeDeep } from "../../core/base/merge.js";
import type { AgentConfig, SandboxConfig } from "../../core/config/schema.js";
import { type Context, contextWith } from "../../core/context/context.js";
import type { DraftView } from "../../guard/sandbox/profile/profile.js";

export interface WrappedSession {
  /** Undefined once the agent has ended, when its draft is no longer open to commands. */
  draft: DraftView | undefined;
  /** The commands that work on the draft now. */
  commands: Set<Promise<unknown>>;
  ended: AbortSignal;
}

export function wrappedSessions(context: Context): Map<string, WrappedSession> {
  return context.shared("wrapped sessions", () => new Map());
}

export function wrappedSessionOf(context: Context): WrappedSession | undefined {
  return wrappedSessions(context).get(context.sessionKey);
}

/** The workspace may be the project itself, and a writable one would lead round the draft. */
export function withoutWorkspace(context: Context, more: SandboxConfig = {}): Context {
  const sandbox: SandboxConfig = { ...more, scope: "session", workspaceAccess: "none" };
  return contextWith(context, { agent: mergeDeep<AgentConfig>(context.agent, { sandbox }) });
}
