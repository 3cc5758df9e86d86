// The command hooks of Claude Code, Codex and Gemini, whose config has one shape.
import { shellQuote } from "../../core/base/inert-text.js";
import { mapAt, valueAt } from "../../core/config/key-path.js";
import type { Connection } from "./connections.js";
import { type Document, listAt, putItem } from "./document.js";
import { hookArguments } from "./launcher.js";
import type { Part } from "./part.js";

/** A host runs the call when a hook times out, so the guard is stopped well before that. */
const GUARD_SECONDS = 45;
const AGENT_HOST_SECONDS = 120;

function hookCommand(connection: Connection, wrapper: string[] = []): string {
  const { node, env } = connection.launcher;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)}`);
  return [...variables, ...[...wrapper, node, ...hookArguments(connection)].map(shellQuote)].join(" ");
}

/** Hosts also run the call when a hook crashes or answers nonsense. Here anything but an answer ends in the exit code that blocks. */
function guardCommand(connection: Connection): string {
  const { timeout } = connection.launcher;
  const guard = hookCommand(connection, timeout ? [timeout, "-s", "KILL", `${GUARD_SECONDS}`] : []);
  const message = `Blocked: the skillmoat guard gave no answer. Tell the user to run: skillmoat connect ${connection.host} --check`;
  return `${guard} | grep '^{.*}$' || { echo '${message}' >&2; exit 2; }`;
}

function isOurs(handler: unknown): boolean {
  return /cli\.cjs'? hook [a-z-]+/.test(String(valueAt(handler, ["command"])));
}

/** The place of skillmoat's hook for an event: its group's index, and its own within that. */
export function hookPosition(document: Document, event: string): { group: number; handler: number } | undefined {
  for (const [group, each] of listAt(document, ["hooks", event]).entries()) {
    const handler = listAt(each, ["hooks"]).findIndex(isOurs);
    if (handler >= 0) return { group, handler };
  }
  return undefined;
}

function putHook(document: Document, event: string, group: Document | undefined): void {
  const isOnlyOurs = (each: unknown): boolean => listAt(each, ["hooks"]).length > 0 && listAt(each, ["hooks"]).every(isOurs);
  // The person may have added hooks of their own to the group.
  for (const each of listAt(document, ["hooks", event]))
    if (!isOnlyOurs(each)) putItem(mapAt(each, []), ["hooks"], isOurs, undefined);
  putItem(document, ["hooks", event], isOnlyOurs, group);
}

export function hookParts(connection: Connection): Part[] {
  const { host: agentHost, guard, files } = connection;
  const timeout = agentHost === "gemini" ? AGENT_HOST_SECONDS * 1000 : AGENT_HOST_SECONDS;
  const running = (command: string): Document => ({ hooks: [{ type: "command", command, timeout }] });
  const withholdReasonFinder = running(guardCommand(connection));
  return [
    {
      name: "guard",
      file: files.hooks,
      set(document, isWanted): void {
        const isOn = isWanted && guard !== "off";
        putHook(
          document,
          agentHost === "gemini" ? "BeforeTool" : "PreToolUse",
          isOn ? { matcher: ".*", ...withholdReasonFinder } : undefined,
        );
        // A typed /name loads a skill without any tool.
        if (agentHost === "claude-code") putHook(document, "UserPromptExpansion", isOn ? withholdReasonFinder : undefined);
      },
    },
    {
      name: "skills",
      file: files.hooks,
      set: (document, isWanted) => putHook(document, "SessionStart", isWanted ? running(hookCommand(connection)) : undefined),
    },
  ];
}
