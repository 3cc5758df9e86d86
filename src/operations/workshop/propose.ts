import type { Context } from "../../core/context/context.js";
import type { Proposal } from "../../supply/workshop/proposals.js";
import { proposeCreate, proposeUpdate, revise } from "../../supply/workshop/propose.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { workshopProposeCreate, workshopProposeUpdate, workshopRevise } from "./operations.js";

type Summary = ResultOf<typeof workshopRevise>;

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
