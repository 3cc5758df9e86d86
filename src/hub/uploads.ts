// Files that ClawHub's client sends one by one ahead of a publish. They wait in the store, so any replica can take the next step.
import { sha256 } from "../core/base/digest.js";
import { invalid, type SkillmoatError } from "../core/base/errors.js";
import { newToken, tokenDigest } from "../core/base/tokens.js";
import { MAX_PUBLISHED_BYTES, MAX_PUBLISHED_FILES } from "../supply/registry/publishing-rules.js";
import { guard, type HubStore, type Statement, statement } from "./store/hub-store.js";

interface Upload {
  sha256: string;
  size: number;
}

const TICKET_LIFE_MS = 3_600_000;
/** One user's pending uploads are limited to the size of this many skills. */
const MAX_WAITING_SKILLS = 10;
const OPEN_TICKET = "ticket = ? AND handle = ? AND expires_at > ?";

function unknownTicket(): SkillmoatError {
  return invalid("invalid_upload", "An upload is unknown, used, expired or someone else's.", "Publish again.");
}

export async function issueTicket(store: HubStore, handle: string, file: Upload): Promise<string> {
  const ticket = newToken("upl");
  const now = Date.now();
  const isIssued = await store.commit(
    guard(
      `INSERT INTO hub_uploads (ticket, handle, sha256, size, expires_at)
       SELECT ?, ?, ?, CAST(? AS BIGINT), CAST(? AS BIGINT)
       FROM (SELECT COUNT(*) AS files, COALESCE(SUM(size), 0) AS bytes FROM hub_uploads WHERE handle = ? AND expires_at > ?) waiting
       WHERE files < ? AND bytes < ?`,
      tokenDigest(ticket),
      handle,
      file.sha256,
      file.size,
      now + TICKET_LIFE_MS,
      handle,
      now,
      MAX_WAITING_SKILLS * MAX_PUBLISHED_FILES,
      MAX_WAITING_SKILLS * MAX_PUBLISHED_BYTES,
    ),
  );
  if (isIssued) return ticket;
  throw invalid("too_many_uploads", "Too many of your uploads wait for a publish.", "They expire within an hour.");
}

export async function receiveUpload(store: HubStore, handle: string, ticket: string, bytes: Buffer): Promise<void> {
  const key = [tokenDigest(ticket), handle, Date.now()];
  const [expected] = await store.rows<Upload>(`SELECT sha256, size FROM hub_uploads WHERE ${OPEN_TICKET}`, ...key);
  if (expected === undefined) throw unknownTicket();
  if (bytes.length !== expected.size || sha256(bytes) !== expected.sha256) {
    throw invalid(
      "invalid_upload",
      "The upload does not have the size and hash that its ticket was issued for.",
      "Publish again.",
    );
  }
  await store.commit(statement(`UPDATE hub_uploads SET bytes = ? WHERE ${OPEN_TICKET}`, bytes, ...key));
}

/** The bytes uploaded with a ticket. Throws unless they have the hash and size that the publisher states. */
export async function uploadedBytes(store: HubStore, handle: string, ticket: string, { sha256, size }: Upload): Promise<Buffer> {
  const sql = `SELECT bytes FROM hub_uploads WHERE ${OPEN_TICKET} AND sha256 = ? AND size = ? AND bytes IS NOT NULL`;
  const [row] = await store.rows<{ bytes: Buffer }>(sql, tokenDigest(ticket), handle, Date.now(), sha256, size);
  if (row === undefined) throw unknownTicket();
  return row.bytes;
}

export function spendTicket(ticket: string): Statement {
  return statement("DELETE FROM hub_uploads WHERE ticket = ?", tokenDigest(ticket));
}

export async function dropExpiredUploads(store: HubStore): Promise<void> {
  await store.commit(statement("DELETE FROM hub_uploads WHERE expires_at <= ?", Date.now()));
}
