import { type Answer, call } from "../api.js";

export type Request = Answer<"approvals/list">["pending"][number];
export type Proposal = Answer<"workshop/list">["proposals"][number];
export type Waiting = Request | Proposal;

export function isProposal(waiting: Waiting): waiting is Proposal {
  return "revision" in waiting;
}

/** Oldest first. */
export async function loadWaiting(): Promise<Waiting[]> {
  const [{ pending }, { proposals }] = await Promise.all([
    call("approvals/list", {}),
    call("workshop/list", { status: "pending" }),
  ]);
  return [...pending, ...proposals.toReversed()].sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}
