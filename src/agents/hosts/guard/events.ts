// What agent hosts send to a hook, and what each takes as an answer. The plugins for OpenClaw and OpenCode send the same shape.
import path from "node:path";
import { invalid } from "../../../core/base/errors.js";
import { isRecord } from "../../../core/base/records.js";
import type { HookedAgentHost } from "../names.js";

export type HookEvent = { cwd: string | undefined; sessionId: string | undefined; agentId: string | undefined } & (
  | { kind: "tool"; tool: string; input: Record<string, unknown> }
  | { kind: "slash-command"; name: string; args: string }
  | { kind: "session-start" }
  | { kind: "install"; name: string; source: string; isOwnInstall: boolean }
  | { kind: "other" }
);

/** `approved` means that the person has just approved this call, so the agent host need not ask again. */
export type Verdict = { decision: "pass" | "approved" } | { decision: "deny" | "pending"; reason: string };

function unreadable(why: string): Error {
  return invalid("invalid_hook_input", `The hook's input ${why}.`, "A host sends one JSON object on standard input.");
}

export function optionalText(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

function parsed(text: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw unreadable("is not JSON");
  }
  if (!isRecord(value)) throw unreadable("is not a JSON object");
  return value;
}

export function readEvent(text: string): HookEvent {
  const sent = parsed(text);
  const required = (key: string): string => {
    const value = optionalText(sent[key]);
    if (value === undefined) throw unreadable(`has no ${key}`);
    return value;
  };
  const caller = { cwd: optionalText(sent.cwd), sessionId: optionalText(sent.session_id), agentId: optionalText(sent.agent_id) };
  if (caller.cwd !== undefined && !path.isAbsolute(caller.cwd)) throw unreadable("has a cwd that is not a full path");
  if (sent.protocolVersion !== undefined) {
    const isOwnInstall = String(sent.openclawVersion).startsWith("skillmoat-");
    return { ...caller, kind: "install", name: required("targetName"), source: required("sourcePath"), isOwnInstall };
  }
  const name = optionalText(sent.hook_event_name) ?? "PreToolUse";
  if (name === "SessionStart") return { ...caller, kind: "session-start" };
  if (name === "UserPromptExpansion")
    return { ...caller, kind: "slash-command", name: required("command_name"), args: optionalText(sent.command_args) ?? "" };
  if (name !== "PreToolUse" && name !== "BeforeTool") return { ...caller, kind: "other" };
  const tool = required("tool_name");
  // A free-form tool sends plain text as its input, instead of an object.
  const input = isRecord(sent.tool_input) ? sent.tool_input : { input: sent.tool_input };
  return { ...caller, kind: "tool", tool, input };
}

/** A pass gives no decision, which leaves the agent host's own rules and prompts in force. */
export function verdictAnswer(agentHost: HookedAgentHost, event: HookEvent, verdict: Verdict): object {
  const reason = "reason" in verdict ? `skillmoat: ${verdict.reason}` : undefined;
  if (event.kind === "install") return { protocolVersion: 1, decision: reason ? "block" : "allow", reason };
  if (event.kind === "slash-command") return reason ? { decision: "block", reason } : {};
  if (agentHost === "openclaw" || agentHost === "opencode") return { block: reason !== undefined, blockReason: reason };
  if (agentHost === "gemini") return reason ? { decision: "deny", reason } : {};
  const hookEventName = "PreToolUse";
  if (reason) return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: reason } };
  const skipsQuestion = verdict.decision === "approved" && agentHost === "claude-code";
  return skipsQuestion ? { hookSpecificOutput: { hookEventName, permissionDecision: "allow" } } : {};
}

export function contextAnswer(agentHost: HookedAgentHost, additionalContext: string): object {
  return agentHost === "openclaw"
    ? { additionalContext }
    : { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } };
}
