// Codex runs a hook only after the person has trusted it there. That is their decision, so skillmoat reads it but never grants
// it.
import { realPathOf } from "../../core/base/paths.js";
import { valueAt } from "../../core/config/key-path.js";
import type { Connection } from "./connections.js";
import { type Document, put } from "./document.js";
import { isSame } from "./formats.js";
import { hookPosition } from "./hook-parts.js";

const EVENT_KEYS = { PreToolUse: "pre_tool_use", SessionStart: "session_start" };

/** For each of skillmoat's hooks: its group, and the config keys under which Codex may record its trust. */
function ownHooks({ files }: Connection, hooks: Document): { event: string; group: unknown; keys: string[] }[] {
  return Object.entries(EVENT_KEYS).flatMap(([event, name]) => {
    const position = hookPosition(hooks, event);
    if (position === undefined) return [];
    const keys = [files.hooks, realPathOf(files.hooks)].map((file) => `${file}:${name}:${position.group}:${position.handler}`);
    return [{ event, group: valueAt(hooks, ["hooks", event, `${position.group}`]), keys }];
  });
}

export function areHooksTrusted(connection: Connection, hooks: Document, config: Document): boolean {
  const isTrusted = (key: string): boolean =>
    valueAt(config, ["hooks", "state", key, "trusted_hash"]) !== undefined &&
    valueAt(config, ["hooks", "state", key, "enabled"]) !== false;
  return ownHooks(connection, hooks).every(({ keys }) => keys.some(isTrusted));
}

/**
 * Codex trusts only a hook's exact content. Dropping the record when the hook changes lets `--check` see that Codex will ask
 * again.
 */
export function forgetOutdatedTrust(connection: Connection, before: Document, after: Document, config: Document): void {
  const remaining = ownHooks(connection, after);
  for (const hook of ownHooks(connection, before)) {
    if (remaining.some((other) => isSame(other, hook))) continue;
    for (const key of hook.keys) put(config, ["hooks", "state", key], undefined);
  }
}
