import type { Context } from "../../core/context/context.js";
import { applyProposal, closeProposal, type Decided } from "../../supply/workshop/apply.js";
import { withProposal } from "../../supply/workshop/pending.js";
import type { Proposal } from "../../supply/workshop/proposals.js";
import { findProposals, markInspected, requireProposal } from "../../supply/workshop/proposals.js";
import { proposeCreate, proposeUpdate, revise } from "../../supply/workshop/propose.js";
import { reviewOf } from "../../supply/workshop/review.js";
import type { InputOf, ResultOf } from "../operation.js";
import type {
  workshopApply,
  workshopInspect,
  workshopList,
  workshopProposeCreate,
  workshopProposeUpdate,
  workshopReject,
  workshopRevise,
} from "./operations.js";

type Decision = Promise<ResultOf<typeof workshopApply>>;

type Summary = ResultOf<typeof workshopRevise>;

export async function listProposals(
  context: Context,
  { status, id }: InputOf<typeof workshopList>,
): Promise<ResultOf<typeof workshopList>> {
  for (const pending of findProposals(context, "pending")) await withProposal(context, pending.id, () => undefined);
  return { proposals: (id === undefined ? findProposals(context, status) : [requireProposal(context, id)]).map(summaryOf) };
}

export function inspectProposal(
  context: Context,
  { id }: InputOf<typeof workshopInspect>,
): Promise<ResultOf<typeof workshopInspect>> {
  return withProposal(context, id, (proposal) => {
    const review = reviewOf(context, proposal);
    markInspected(context.store, proposal);
    return { ...summaryOf(proposal), path: proposal.folder, ...review, history: proposal.history };
  });
}

async function decisionOf(decided: Promise<Decided>): Decision {
  const { proposal, refused } = await decided;
  return { ...summaryOf(proposal), path: proposal.folder, error: refused?.toJSON() };
}

export function applyReviewed(context: Context, { id, revision }: InputOf<typeof workshopApply>): Decision {
  return decisionOf(applyProposal(context, id, revision));
}

export function rejectProposal(context: Context, { id, reason }: InputOf<typeof workshopReject>): Decision {
  return decisionOf(closeProposal(context, id, "rejected", reason));
}

export function quarantineProposal(context: Context, { id, reason }: InputOf<typeof workshopReject>): Decision {
  return decisionOf(closeProposal(context, id, "quarantined", reason));
}

export function summaryOf({ id, status, kind, name, revision, actor, createdAt, history }: Proposal): Summary {
  return { id, status, kind, name, revision, actor, createdAt: new Date(createdAt).toISOString(), note: history.at(-1)?.note };
}

export async function createProposal(
  context: Context,
  { name, description, ...draft }: InputOf<typeof workshopProposeCreate>,
): Promise<Summary> {
  return summaryOf(await proposeCreate(context, name, description, draft));
}

export async function updateProposal(
  context: Context,
  { name, ...draft }: InputOf<typeof workshopProposeUpdate>,
): Promise<Summary> {
  return summaryOf(await proposeUpdate(context, name, draft));
}

export async function reviseProposal(context: Context, { id, ...draft }: InputOf<typeof workshopRevise>): Promise<Summary> {
  return summaryOf(await revise(context, id, draft));
}
