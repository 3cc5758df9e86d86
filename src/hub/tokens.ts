import { failure, invalid } from "../core/base/errors.js";
import { newId } from "../core/base/ids.js";
import { newToken, tokenDigest } from "../core/base/tokens.js";
import { guard, type HubStore, statement } from "./store/hub-store.js";

/** Whom a request's token belongs to. */
export interface User {
  tokenId: string;
  handle: string;
}

export interface TokenRecord {
  id: string;
  user: string;
  label: string;
  createdAt: string;
  revokedAt: string | null;
}

const HANDLE = /^[a-z0-9](?:[a-z0-9._-]{0,38}[a-z0-9])?$/;

export function normalHandle(written: string): string {
  return written.trim().replace(/^@/, "").toLowerCase();
}

/** The token itself is returned once, and never stored. */
export async function createToken(
  store: HubStore,
  written: string,
  label = "",
): Promise<{ id: string; user: string; token: string }> {
  const user = normalHandle(written);
  if (!HANDLE.test(user)) {
    const hint = "Use up to 40 ASCII letters and digits, with . _ or - between them.";
    throw invalid("invalid_handle", `"${written.slice(0, 80)}" can't be a user's handle.`, hint);
  }
  const id = newId("tok");
  const token = newToken("clh");
  await store.commit(
    statement("INSERT INTO hub_tokens VALUES (?, ?, ?, ?, ?, NULL)", id, tokenDigest(token), user, label, Date.now()),
  );
  return { id, user, token };
}

export async function listTokens(store: HubStore): Promise<TokenRecord[]> {
  type Row = { id: string; handle: string; label: string; created_at: number; revoked_at: number | null };
  const rows = await store.rows<Row>("SELECT id, handle, label, created_at, revoked_at FROM hub_tokens ORDER BY created_at");
  return rows.map(({ id, handle, label, created_at, revoked_at }) => ({
    id,
    user: handle,
    label,
    createdAt: new Date(created_at).toISOString(),
    revokedAt: revoked_at === null ? null : new Date(revoked_at).toISOString(),
  }));
}

/** Revokes one token by its id, or all of a user's. Returns their ids. */
export async function revokeTokens(store: HubStore, idOrUser: string): Promise<string[]> {
  const all = await listTokens(store);
  const wanted = normalHandle(idOrUser);
  const byId = all.filter(({ id }) => id === wanted);
  const ids = (byId.length > 0 ? byId : all.filter(({ user }) => user === wanted)).map(({ id }) => id);
  // The error does not echo the argument, which could be a token pasted by mistake.
  if (ids.length === 0)
    throw failure("token_not_found", "No token has that id or user.", "`skillmoat hub token list` shows them.");
  await store.commit(
    ...ids.map((id) => guard("UPDATE hub_tokens SET revoked_at = COALESCE(revoked_at, ?) WHERE id = ?", Date.now(), id)),
  );
  return ids;
}

/** Asks the store each time, so that a revocation holds at once on every replica. */
export async function userOf(store: HubStore, token: string): Promise<User | undefined> {
  const sql = "SELECT id, handle FROM hub_tokens WHERE digest = ? AND revoked_at IS NULL";
  const [row] = await store.rows<{ id: string; handle: string }>(sql, tokenDigest(token));
  return row && { tokenId: row.id, handle: row.handle };
}
