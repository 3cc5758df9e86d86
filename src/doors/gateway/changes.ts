// Finds what changed in the store, whichever process changed it.
import type { Store } from "../../core/store/store.js";

export interface Change {
  topic: string;
  /** The agent that it belongs to. If null, only the operator sees it. */
  owner: string | null;
  data: Record<string, unknown>;
}

interface Row {
  id: string;
  owner: string | null;
  status: string;
  /** Anything else whose change should be announced. */
  detail: unknown;
}

/** Only this many of a table's newest rows are followed. */
const WINDOW = 2000;
const MAX_AUDIT_BATCH = 500;
const EXPIRY_CHECK_MS = 5000;

const TOPICS: Record<string, string> = {
  approvals: `SELECT id, CASE WHEN requester <> 'operator' THEN agent END AS owner, NULL AS detail,
      CASE WHEN decision = 'deny' THEN 'denied' WHEN closed IS NOT NULL THEN closed WHEN expires_at <= unixepoch() * 1000 THEN 'expired'
        WHEN decision IS NULL THEN 'pending' ELSE 'allowed' END AS status
    FROM approval_requests`,
  proposals: "SELECT id, CASE WHEN actor <> 'operator' THEN agent END AS owner, status, revision AS detail FROM proposals",
  runs: `SELECT id, CASE WHEN actor LIKE 'agent:%' THEN substr(actor, 7) END AS owner, status, facts ->> 'planDigest' AS detail
    FROM runs`,
  sessions: "SELECT key AS id, NULL AS owner, 'saved' AS status, version AS detail FROM sessions",
  nodes: `SELECT id, NULL AS owner, CASE WHEN holder IS NULL THEN status ELSE 'connected' END AS status, report_digest AS detail
    FROM nodes`,
};

function rowsOf(store: Store, sql: string): Map<string, Row> {
  const rows = store.all<Row>(`${sql} ORDER BY rowid DESC LIMIT ${WINDOW}`);
  return new Map(rows.reverse().map((row) => [row.id, row]));
}

function compare(topic: string, before: Map<string, Row>, after: Map<string, Row>): Change[] {
  const isNew = ({ id, status, detail }: Row): boolean => before.get(id)?.status !== status || before.get(id)?.detail !== detail;
  const gone = after.size < WINDOW ? [...before.values()].filter(({ id }) => !after.has(id)) : [];
  return [...[...after.values()].filter(isNew), ...gone.map((row) => ({ ...row, status: "removed" }))].map(
    ({ id, owner, status }) => ({ topic, owner, data: { id, status } }),
  );
}

/** Gives a function that returns the changes since it was last called. */
export function followStore(store: Store): () => Change[] {
  const readTopics = (): Map<string, Map<string, Row>> =>
    new Map(Object.entries(TOPICS).map(([topic, sql]) => [topic, rowsOf(store, sql)]));
  // The stamp includes the time, because an approval request expires without any write to the store.
  const stampOf = (): string => `${store.changeStamp()}${Math.floor(Date.now() / EXPIRY_CHECK_MS)}`;
  let stamp: string | undefined = stampOf();
  let known = readTopics();
  let lastSeq = store.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM audit_events")?.seq ?? 0;

  return () => {
    const current = stampOf();
    if (current === stamp) return [];
    const earlier = known;
    const latest = readTopics();
    const events = store.all<{ seq: number; actor: string; agent: string }>(
      `SELECT seq, at, actor, agent, session, action, outcome, skill, subject FROM audit_events WHERE seq > ? ORDER BY seq LIMIT ${MAX_AUDIT_BATCH}`,
      lastSeq,
    );
    known = latest;
    lastSeq = events.at(-1)?.seq ?? lastSeq;
    // After a full batch there may be more, so the next poll reads again.
    stamp = events.length < MAX_AUDIT_BATCH ? current : undefined;
    return [
      ...[...latest].flatMap(([topic, rows]) => compare(topic, earlier.get(topic) ?? rows, rows)),
      ...events.map((data) => ({ topic: "audit", owner: data.actor === `agent:${data.agent}` ? data.agent : null, data })),
    ];
  };
}
