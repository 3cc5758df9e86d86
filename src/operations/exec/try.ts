import { refusal } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { isRefusal } from "../../guard/exec/execution.js";
import { readTypedHosts } from "../../guard/network/typed-hosts.js";
import { type DraftRunner, tryCommand } from "../../runs/drafts/commands.js";
import { requireRun } from "../../runs/records/records.js";
import type { InputOf, ResultOf } from "../operation.js";
import { referenceTo } from "../runs/history.js";
import type { tryOut } from "./operations.js";

export async function tryOnDraft(
  context: Context,
  { folders, allowHost, apply, allowDestructive, timeout, ...command }: InputOf<typeof tryOut>,
  runner?: DraftRunner,
): Promise<ResultOf<typeof tryOut>> {
  const request = { ...command, kind: "command", timeoutSeconds: timeout, allowHosts: await readTypedHosts(allowHost) } as const;
  const result = await tryCommand(context, folders?.length ? folders : ["."], request, runner);
  const { draft } = result;
  if (!apply || draft === undefined || result.exitCode !== 0) return result;
  try {
    if (requireRun(context, draft.id).destructive && !allowDestructive) {
      const hint = `Look with \`skillmoat runs diff ${draft.id}\`, and apply it with \`skillmoat apply ${draft.id}\`. Or add --allow-destructive.`;
      throw refusal("destructive", "The draft modifies or deletes files, so it was not applied.", hint);
    }
    const { run } = await (await import("../../runs/drafts/decide.js")).applyDraft(context, draft.id, []);
    return {
      ...result,
      hint: `Applied: ${draft.summary}. \`skillmoat undo ${run.id}\` takes it back.`,
      run: referenceTo(run),
    };
  } catch (error) {
    // The command has already run, so return the refusal along with its output and its draft instead of throwing.
    if (!isRefusal(error)) throw error;
    return { ...result, error: error.toJSON() };
  }
}
