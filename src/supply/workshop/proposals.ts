import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { actorName } from "../../core/base/principal.js";
import type { Context } from "../../core/context/context.js";
import type { Store } from "../../core/store/store.js";
import { appendEvent } from "../../guard/audit/events.js";

export type ProposalStatus = "pending" | "applied" | "rejected" | "quarantined" | "stale";

export interface ProposedFile {
  path: string;
  content: string;
  executable: boolean;
}

export interface ProposalEvent {
  at: string;
  actor: string;
  event: "proposed" | "revised" | Exclude<ProposalStatus, "pending">;
  revision: number;
  note?: string;
}

export interface Proposal {
  id: string;
  kind: "create" | "update";
  name: string;
  status: ProposalStatus;
  actor: string;
  /** The agent and workspace that the proposal was made in. A new skill's name must be unused in their skill roots. */
  agent: string;
  workspace: string;
  folder: string;
  /** For an update, the skill's content hash when it was proposed. The proposal is stale if that changes. */
  targetHash: string | null;
  revision: number;
  /** The revision that the operator last inspected. */
  inspected: number | null;
  createdAt: number;
  history: ProposalEvent[];
}

const COLUMNS =
  "id, kind, name, status, actor, agent, workspace, folder, target_hash AS targetHash, revision, inspected, created_at AS createdAt, history";

/** The operator sees every proposal, and an agent only its own. */
function select(context: Context, condition: string, ...values: (string | undefined)[]): Proposal[] {
  const owner = context.principal.kind === "operator" ? null : actorName(context.principal);
  const sql = `SELECT ${COLUMNS} FROM proposals WHERE actor = coalesce(?, actor) AND ${condition} ORDER BY rowid DESC LIMIT 1000`;
  const rows = context.store.all<Omit<Proposal, "history"> & { history: string }>(sql, owner, ...values);
  return rows.map((row) => ({ ...row, history: JSON.parse(row.history) as ProposalEvent[] }));
}

/** Newest first. */
export function findProposals(context: Context, status: ProposalStatus | undefined): Proposal[] {
  return select(context, "status = coalesce(?, status)", status);
}

export function requireProposal(context: Context, id: string): Proposal {
  const [proposal] = select(context, "id = ?", id);
  if (proposal) return proposal;
  throw invalid("proposal_not_found", msg`There is no proposal ${id}.`, "`skillmoat skills workshop list` shows them.");
}

export function pendingCount(store: Store, actor: string): number {
  return store.get<{ n: number }>("SELECT count(*) AS n FROM proposals WHERE actor = ? AND status = 'pending'", actor)?.n ?? 0;
}

export function filesOf(store: Store, { id, revision }: Proposal): ProposedFile[] {
  const row = store.get<{ files: string }>(
    "SELECT files FROM proposal_revisions WHERE proposal_id = ? AND revision = ?",
    id,
    revision,
  );
  return JSON.parse(row?.files ?? "[]") as ProposedFile[];
}

export function markInspected(store: Store, { id, revision }: Proposal): void {
  store.run("UPDATE proposals SET inspected = ? WHERE id = ?", revision, id);
}

/** The one way that a proposal changes: its status or revision, its history and the audit log move together. */
export function recordEvent(
  context: Context,
  proposal: Proposal,
  event: ProposalEvent["event"],
  more: { note?: string | undefined; files?: ProposedFile[] } = {},
): Proposal {
  const { store } = context;
  const { id, kind, name, actor, agent, workspace, folder, targetHash, createdAt } = proposal;
  const revision = proposal.revision + (more.files ? 1 : 0);
  const status = event === "proposed" || event === "revised" ? "pending" : event;
  const history = [
    ...proposal.history,
    { at: new Date().toISOString(), actor: actorName(context.principal), event, revision, note: more.note },
  ];
  store.transaction(() => {
    store.run(
      `INSERT INTO proposals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?)
       ON CONFLICT (id) DO UPDATE SET status = excluded.status, revision = excluded.revision, history = excluded.history`,
      id,
      kind,
      name,
      status,
      actor,
      agent,
      workspace,
      folder,
      targetHash,
      revision,
      createdAt,
      JSON.stringify(history),
    );
    if (more.files) store.run("INSERT INTO proposal_revisions VALUES (?, ?, ?)", id, revision, JSON.stringify(more.files));
    appendEvent(context, {
      action: `workshop.${kind}`,
      outcome: event,
      subject: id,
      skill: name,
      details: { revision, note: more.note },
    });
  });
  return { ...proposal, status, revision, history };
}
