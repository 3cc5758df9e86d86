// The wrapped agents that this process runs. Their calls of skillmoat's tools are served here, by session key.

import { mergeDeep } from "../../core/base/records.js";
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

function withReadOnlyBinds<T extends { sandbox?: SandboxConfig | undefined }>(settings: T): T {
  const binds = settings.sandbox?.docker?.binds?.map((bind) => `${bind.trim().replace(/:[\w,]+$/, "")}:ro`);
  return binds === undefined ? settings : mergeDeep(settings, { sandbox: { docker: { binds } } } as T);
}

/**
 * Overrides the sandbox settings that give other commands more access. A writable workspace or bind mount would bypass the draft.
 */
export function confinedToDraft(context: Context, more: SandboxConfig = {}): Context {
  const sandbox = mergeDeep<SandboxConfig>(more, { scope: "session", workspaceAccess: "none", docker: { network: "none" } });
  const agent = mergeDeep<AgentConfig>(withReadOnlyBinds(context.agent), { sandbox });
  const defaults = withReadOnlyBinds(context.config.agents?.defaults ?? {});
  return contextWith(context, { agent, config: mergeDeep(context.config, { agents: { defaults } }) });
}
