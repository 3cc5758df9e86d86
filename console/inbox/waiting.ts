import type { ComponentChildren, JSX } from "preact";
import { type Answer, call } from "../api.js";
import type { Action } from "../hooks.js";

export type Request = Answer<"approvals/list">["pending"][number];
export type Proposal = Answer<"workshop/list">["proposals"][number];
export type Waiting = Request | Proposal;

export interface Answering {
  action: Action;
  answer(decision: NonNullable<Request["decision"]>, more?: { apply: true; only?: string[] | undefined }): Promise<void>;
  /** Shows the given approve buttons beside Deny. */
  buttons(yes: ComponentChildren): JSX.Element;
}

export type BodyProps = Answering & { request: Request };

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
