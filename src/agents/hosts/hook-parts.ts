// The command hooks of Claude Code, Codex and Gemini, whose config has one shape.
import path from "node:path";
import { powerShellQuote, shellQuote } from "../../core/base/inert-text.js";
import { mapAt, valueAt } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import type { Connection } from "./connections.js";
import { type Document, listAt, type Part, putItem } from "./document.js";
import { hookArguments } from "./launcher.js";
import { pluginDir } from "./plugin-parts.js";

/**
 * If a hook times out, the agent host lets the call run. So `timeout`, where it is installed, kills the guard well before that,
 * which blocks the call.
 */
const GUARD_SECONDS = 45;
const AGENT_HOST_SECONDS = 120;

function hookCommand(connection: Connection, wrapper: string[] = []): string {
  const { node, env } = connection.launcher;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)}`);
  return [...variables, ...[...wrapper, node, ...hookArguments(connection)].map(shellQuote)].join(" ");
}

/**
 * Agent hosts also run the call if a hook crashes or prints nonsense. So unless the guard prints a line that looks like a JSON
 * object, this command exits with the code that blocks.
 */
function guardCommand(connection: Connection): string {
  const { timeout } = connection.launcher;
  const guard = hookCommand(connection, timeout ? [timeout, "-s", "KILL", `${GUARD_SECONDS}`] : []);
  return `${guard} | grep '^{.*}$' || { echo '${noAnswer(connection)}' >&2; exit 2; }`;
}

function noAnswer({ host: agentHost }: Connection): string {
  return `Blocked: the skillmoat guard gave no answer. Tell the user to run: skillmoat connect ${agentHost} --check`;
}

interface HookCommands {
  guard: string;
  skills: string;
  /** Further fields of each handler. */
  fields: Document;
}

/** On Windows, Codex and Gemini run hooks in PowerShell. Claude Code does too if the hook's `shell` field says so. */
function powerShellCommands(context: Context, connection: Connection): HookCommands {
  const script = path.join(pluginDir(context, connection), "index.js");
  const call = `& ${powerShellQuote(connection.launcher.node)} ${powerShellQuote(script)}`;
  // PowerShell turns every failure into exit code 1, on which the agent host would run the call.
  const block = `if ($LASTEXITCODE -ne 0) { [Console]::Error.WriteLine('${noAnswer(connection)}'); exit 2 }`;
  const fields = connection.host === "claude-code" ? { shell: "powershell" } : {};
  return { guard: `${call}; ${block}`, skills: call, fields };
}

function hookCommands(context: Context, connection: Connection): HookCommands {
  if (context.machine.platform === "win32") return powerShellCommands(context, connection);
  return { guard: guardCommand(connection), skills: hookCommand(connection), fields: {} };
}

/** Whether a command, or a config file's text, holds a hook of skillmoat's. */
export function hasOwnHook(text: string): boolean {
  return /cli\.cjs'? hook [a-z-]+|host-plugins[\\/]+[a-z-]+-[\da-f]{8}[\\/]+index\.js'/.test(text);
}

function isOurs(handler: unknown): boolean {
  return hasOwnHook(String(valueAt(handler, ["command"])));
}

/** The position of skillmoat's hook for an event: its group's index, and its own index within that. */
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

export function hookParts(context: Context, connection: Connection): Part[] {
  const { host: agentHost, guard, files } = connection;
  const timeout = agentHost === "gemini" ? AGENT_HOST_SECONDS * 1000 : AGENT_HOST_SECONDS;
  const commands = hookCommands(context, connection);
  const running = (command: string): Document => ({ hooks: [{ type: "command", command, timeout, ...commands.fields }] });
  const guarding = running(commands.guard);
  return [
    {
      name: "guard",
      file: files.hooks,
      set(document, isWanted): void {
        const isOn = isWanted && guard !== "off";
        putHook(
          document,
          agentHost === "gemini" ? "BeforeTool" : "PreToolUse",
          isOn ? { matcher: ".*", ...guarding } : undefined,
        );
        // A slash command loads a skill without a tool call, so it needs a hook of its own.
        if (agentHost === "claude-code") putHook(document, "UserPromptExpansion", isOn ? guarding : undefined);
      },
    },
    {
      name: "skills",
      file: files.hooks,
      set: (document, isWanted) => putHook(document, "SessionStart", isWanted ? running(commands.skills) : undefined),
    },
  ];
}
