import type { Store } from "../../core/store/store.js";
import { type ChainHead, type EventRow, hashOf } from "./events.js";

export interface Verification {
  ok: boolean;
  /** How many events passed the check. */
  events: number;
  /** The hash of the last event that passed. Save it elsewhere to detect a later rewrite of the log. */
  head: string;
  problem?: string;
}

const PAGE = 2000;

/** Recomputes the hash chain. `anchor` is the head hash from an earlier check, and must still be in the chain. */
export async function verifyChain(
  store: Store,
  anchor?: string,
  onProgress?: (done: number, total: number) => void,
): Promise<Verification> {
  // Read in one statement, so that an event added meanwhile can't make the head and the last row disagree.
  const end = store.get<ChainHead & { first: number | null; last: number | null }>(
    "SELECT seq, hash, (SELECT min(seq) FROM audit_events) AS first, (SELECT max(seq) FROM audit_events) AS last FROM audit_head",
  );
  let events = 0;
  let head = "";
  let anchored = anchor === undefined;
  const broken = (problem: string): Verification => ({ ok: false, events, head, problem });
  if (end === undefined) return broken("The record of the chain's end is missing.");
  if ((end.first ?? 1) < 1) return broken("An event was put before the first one.");
  while (events < end.seq) {
    const rows = store.all<EventRow>(
      "SELECT * FROM audit_events WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?",
      events,
      end.seq,
      PAGE,
    );
    if (rows.length === 0) return broken(`The log was cut off: it ends at event ${events} of ${end.seq}.`);
    for (const row of rows) {
      if (row.seq !== events + 1) return broken(`Event ${events + 1} is missing.`);
      if (row.hash !== hashOf(head, row)) return broken(`Event ${row.seq} was changed.`);
      events = row.seq;
      head = row.hash;
      anchored ||= head === anchor;
    }
    onProgress?.(events, end.seq);
    // Yield, so that a server keeps answering while a long log is checked.
    await new Promise(setImmediate);
  }
  if (head !== end.hash || (end.last ?? 0) !== end.seq) return broken("The last event is not the one that was recorded as last.");
  return anchored ? { ok: true, events, head } : broken("The anchor is not in the chain, so the log was rewritten or replaced.");
}
