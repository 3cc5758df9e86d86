import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import type { Caller } from "../../core/context/runtime.js";
import { type Credential, unauthorized } from "./access-control.js";

export type Identity = Omit<Caller, "interaction" | "signal">;
export type Defaults = Pick<Caller, "agent" | "workspace">;

/** The query parameters that choose a call's agent, session and folders, with their descriptions. */
export const CALLER_PARAMETERS = {
  agent: "The agent to act as. An agent's token fixes it.",
  session: "The session to act in. An agent's token only names one of its own, never the main one.",
  workspace: "The workspace, as an absolute path. For the operator only.",
  base: "The absolute folder where relative paths start. Without it they are refused, or for an agent start at its workspace.",
} as const;

function absolutePath(query: URLSearchParams, name: string): string | undefined {
  const text = query.get(name) ?? undefined;
  if (text === undefined || (path.isAbsolute(text) && !text.includes("\0"))) return text;
  throw invalid("relative_path", `?${name} must be an absolute path.`, "Give the whole path, as the gateway's machine sees it.");
}

/** Who a request acts as. The token decides; the query only chooses within what the token allows. */
export function identityOf({ id, principal }: Credential, query: URLSearchParams, defaults: Defaults): Identity {
  if (principal === undefined) throw unauthorized("A login code is good only at /api/v1/login.");
  if (principal.kind === "node")
    throw refusal("node_token", "A node's token only connects that node.", "Use an agent's or the operator's token.");
  const agent = query.get("agent") ?? undefined;
  const session = query.get("session") ?? undefined;
  const baseDir = absolutePath(query, "base");
  if (principal.kind === "operator") {
    const workspace = absolutePath(query, "workspace") ?? defaults.workspace;
    return { principal, agent: agent ?? defaults.agent, session, workspace, baseDir: baseDir ?? null };
  }
  const { agentId } = principal;
  const mayNotChoose = (what: string): Error =>
    refusal("operator_only", `The token of agent ${agentId} can't choose ${what}.`, "Leave that option out.");
  if (agent !== undefined && agent.trim().toLowerCase() !== agentId) throw mayNotChoose("another agent");
  if (query.has("workspace")) throw mayNotChoose("a workspace");
  if (["main", "global", `agent:${agentId}:main`].includes(session ?? "")) throw mayNotChoose("the main session");
  const tokenKey = `agent:${agentId}:gateway:${id}`;
  const key = session === undefined ? tokenKey : `${tokenKey}:${session}`;
  return { principal, session: key, workspace: defaults.workspace, baseDir };
}
