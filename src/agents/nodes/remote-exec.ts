// The gateway's side of a command on a node. Whether it may run there is for the node alone to decide.

import { sha256 } from "../../core/base/digest.js";
import { refusal, SkillmoatError } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { isRefusal } from "../../guard/exec/execution.js";
import type { CommandRequest, ExecResult } from "../../guard/exec/request.js";
import { subjectOf } from "../../guard/rules/command-setup.js";
import { effectivePolicy } from "../../guard/rules/effective-policy.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import { requireUsableSkill } from "../../skills/loading/find.js";
import { skillEntry } from "../../skills/loading/status.js";
import { boundNode, connectedNodes, reasonAgainstNodes } from "../sessions/connected-nodes.js";
import { execTargetFor } from "../sessions/exec-target.js";
import { nameOnNode } from "../sessions/remote-nodes.js";
import { submitJob } from "./jobs.js";
import type { Answer } from "./messages.js";
import { isConnected, type NodeRecord, requireNode } from "./pairing.js";

export interface NodeResult extends Omit<ExecResult, "status" | "where" | "backend"> {
  status: ExecResult["status"] | "unknown";
  where: "node";
  node: string;
  backend: string;
}

function reachableNode(context: Context, named: string | undefined): NodeRecord {
  const against =
    effectivePolicy(context).security === "deny" ? 'Commands are off (security is "deny").' : reasonAgainstNodes(context);
  if (against !== undefined) throw refusal("node_refused", against, "`skillmoat doctor` shows the policy.");
  const bound = boundNode(context);
  const connected = connectedNodes(context);
  const wanted = named ?? bound ?? (connected.length === 1 ? connected[0]?.name : undefined);
  if (wanted === undefined) {
    const message = `tools.exec.host is "node", and ${connected.length} nodes are connected.`;
    throw refusal("node_refused", message, "Name one with --node or tools.exec.node.");
  }
  const node = requireNode(context.store, wanted);
  if (bound !== undefined && node.name !== bound) {
    throw refusal("node_refused", `tools.exec.node allows only the node ${bound}.`, "Run it there.");
  }
  if (isConnected(node)) return node;
  const state = { pending: "is not paired yet", paired: "is not connected", revoked: "was revoked" }[node.status];
  throw refusal(
    "node_not_connected",
    `The node ${node.name} ${state}, so nothing ran.`,
    "`skillmoat nodes list` shows each node's state.",
  );
}

/** A node's own skill gets its variables on the node. The variables of a local skill never leave this machine. */
async function skillOnNode(context: Context, node: NodeRecord, name: string | undefined): Promise<string | undefined> {
  if (name === undefined) return undefined;
  const skill = await requireUsableSkill(context, name, await execTargetFor(context));
  const { apiKey, env = {} } = skillEntry(context, skill);
  if (apiKey !== undefined || Object.keys(env).length > 0) {
    context.interaction.notice(`The variables and key that ${name} has here are not sent to ${node.name}.`);
  }
  return nameOnNode(node, skill);
}

function withoutRun(node: string, status: "denied" | "unknown", reason: string, hint: string): NodeResult {
  const output = { exitCode: null, signal: null, stdout: "", stderr: "", timedOut: false, truncated: false };
  return { status, where: "node", node, backend: "none", ...output, reason, hint, approvalId: null };
}

function resultOf(context: Context, node: string, answer: Answer | "unsent" | "unknown"): NodeResult {
  const cause = context.signal?.aborted ? "The call was cancelled" : `The connection to ${node} was lost`;
  if (answer === "unsent")
    return withoutRun(node, "denied", `${cause} before the command was sent, so nothing ran.`, "Run it again.");
  if (answer === "unknown") {
    const hint = `It is not sent again. \`skillmoat audit list\` on ${node} says what happened.`;
    return withoutRun(node, "unknown", `${cause} after the command was sent, so it may have run, wholly or in part.`, hint);
  }
  const { notices, ending } = answer;
  for (const notice of notices) context.interaction.notice(`${node}: ${notice}`);
  if ("error" in ending) {
    throw new SkillmoatError(ending.error.code, `On ${node}: ${ending.error.message}`, {
      hint: ending.error.hint,
      outcome: ending.outcome,
    });
  }
  return { ...ending, where: "node", node, hint: ending.hint && `On ${node}: ${ending.hint}` };
}

/** `named` is undefined where the config sends every command to a node. */
export async function executeOnNode(context: Context, named: string | undefined, request: CommandRequest): Promise<NodeResult> {
  subjectOf(request);
  const redactor = redactorFor(context);
  const subject = redactor.text(request.command ?? (request.argv ?? []).map(shellQuote).join(" "));
  const record = (outcome: string, details: Record<string, unknown>, countsAsUse = false): void =>
    appendEvent(context, {
      action: "exec",
      outcome,
      subject,
      skill: request.skill,
      countsAsUse,
      details: redactor.value(details),
    });

  let node: NodeRecord;
  let skill: string | undefined;
  try {
    node = reachableNode(context, named);
    skill = await skillOnNode(context, node, request.skill);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    record("denied", { node: named, reason: error.message });
    return withoutRun(named ?? "", "denied", error.message, error.hint);
  }

  const { kind: _kind, argv, ...rest } = request;
  const id = newId("job");
  const session = context.isMainSession ? null : sha256(context.sessionKey).slice(0, 16);
  const where = { node: node.name, job: id };
  record("sent", where);
  let result: NodeResult;
  try {
    const command = { ...rest, argv: argv && [...argv], skill };
    result = redactor.value(
      resultOf(context, node.name, await submitJob(context, node, { type: "job", id, agent: context.agentId, session, command })),
    );
  } catch (error) {
    record("failed", { ...where, reason: error instanceof SkillmoatError ? error.message : undefined });
    throw error;
  }
  const { status, exitCode, reason, approvalId, stdout, stderr } = result;
  record(status === "ran" && exitCode !== 0 ? "failed" : status, { ...where, exitCode, reason, approvalId }, status === "ran");
  context.interaction.output?.("stdout", Buffer.from(stdout));
  context.interaction.output?.("stderr", Buffer.from(stderr));
  if (result.truncated) context.interaction.notice(`${node.name} cut the output at its limit.`);
  return result;
}
