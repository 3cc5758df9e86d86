import { refusal, type SkillmoatError } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { asMessage, msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { hashOfFolder, pastChanges, recoverChanges } from "../install/change-skill.js";
import { type Proposal, recordEvent, requireProposal } from "./proposals.js";

export function changeReason({ id }: Proposal): string {
  return `workshop:${id}`;
}

/**
 * Updates a pending proposal from what is on disk: an apply may have been killed after its swap, or the target may have changed.
 */
function reconciled(context: Context, proposal: Proposal): Proposal {
  if (proposal.status !== "pending") return proposal;
  if (pastChanges(context, "reason", changeReason(proposal)).length > 0) {
    return recordEvent(context, proposal, "applied", { note: "completed after an interruption" });
  }
  const isStale = proposal.kind === "update" && hashOfFolder(proposal.folder) !== proposal.targetHash;
  return isStale
    ? recordEvent(context, proposal, "stale", { note: `${proposal.folder} changed after this was proposed` })
    : proposal;
}

/** Gives `work` the proposal as it is now, while no other process can act on it. */
export function withProposal<T>(context: Context, id: string, work: (proposal: Proposal) => T | Promise<T>): Promise<T> {
  return withPathLocks(context.store, [requireProposal(context, id).id], async () => {
    await recoverChanges(context);
    return work(reconciled(context, requireProposal(context, id)));
  });
}

export function notPending({ id, name, status, history }: Proposal): SkillmoatError {
  const note = history.at(-1)?.note;
  const hint =
    status === "applied" ? msg`\`skillmoat skills rollback ${shellQuote(name)}\` reverses it.` : "Make a new proposal.";
  return refusal(
    status === "stale" ? "proposal_stale" : "proposal_closed",
    msg`Proposal ${id} is ${asMessage(status)}${note ? `: ${note}` : ""}.`,
    hint,
  );
}
