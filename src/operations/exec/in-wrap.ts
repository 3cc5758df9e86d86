import { confinedToDraft, type WrappedSession } from "../../agents/wrap/sessions.js";
import { refusal } from "../../core/base/errors.js";
import { isInside } from "../../core/base/paths.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import type { CommandRequest } from "../../guard/exec/request.js";
import { type DraftedResult, execInDraft } from "../../runs/drafts/commands.js";
import { resolveFolders } from "../../runs/drafts/folders.js";

const SHARED_DRAFT = "It worked on the same files as your own tools. The user reviews them when you exit, so apply nothing.";

/** A wrapped agent's command works on the agent's own draft. Other folders get a draft of their own, as in any session. */
export async function execInWrap(
  given: Context,
  { draft, commands, ended }: WrappedSession,
  named: readonly string[],
  request: CommandRequest,
  isElsewhere: boolean,
): Promise<DraftedResult> {
  if (isElsewhere || draft === undefined) {
    throw refusal(
      "wrapped",
      "A wrapped agent's commands stay in its sandbox.",
      "Leave out host and node, or ask the user to run it.",
    );
  }
  const context = confinedToDraft(given);
  const folders = resolveFolders(context, named);
  const isDrafted = (folder: string): boolean => draft.layers.some((layer) => isInside(layer.folder, folder));
  if (!folders.every(isDrafted)) return execInDraft(context, named, request);
  const signal = AbortSignal.any(context.signal ? [ended, context.signal] : [ended]);
  const command = execute(contextWith(context, { signal }), {
    ...request,
    draft: { ...draft, start: folders[0] ?? draft.start },
  });
  commands.add(command);
  const result = await command.finally(() => commands.delete(command));
  return { ...result, hint: [result.hint, SHARED_DRAFT].filter(Boolean).join(" ") };
}
