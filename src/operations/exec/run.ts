import { wrappedSessionOf } from "../../agents/wrap/sessions.js";
import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import { execConfig } from "../../guard/rules/effective-policy.js";
import { sessionDraftOf } from "../../runs/drafts/sessions.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { exec } from "./operations.js";

export async function runCommand(
  context: Context,
  { wait, timeout, node, folders = [], ...command }: InputOf<typeof exec>,
): Promise<ResultOf<typeof exec>> {
  const request = { ...command, kind: "command", waitSeconds: wait, timeoutSeconds: timeout } as const;
  const isElsewhere = command.host === true || node !== undefined;
  if (folders.length > 0 && isElsewhere) {
    throw invalid(
      "invalid_input",
      "A draft exists only in the sandbox, so folders can't go with host or node.",
      "Leave out one of them.",
    );
  }
  const wrapped = wrappedSessionOf(context);
  if (wrapped !== undefined) return (await import("./in-wrap.js")).execInWrap(context, wrapped, folders, request, isElsewhere);
  const hasDraft = folders.length > 0 || sessionDraftOf(context) !== undefined;
  if (hasDraft && !isElsewhere) return (await import("../../runs/drafts/commands.js")).execInDraft(context, folders, request);
  if (hasDraft) context.interaction.notice("Outside the sandbox, a command sees the real files and not the session's draft.");
  if (node === undefined && execConfig(context).host !== "node") return execute(context, request);
  return (await import("../../agents/nodes/remote-exec.js")).executeOnNode(context, node, request);
}
