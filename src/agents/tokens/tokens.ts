// The gateway's bearer tokens. Only their digests are stored.

import { invalid } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { newToken, tokenDigest } from "../../core/base/tokens.js";
import type { Context } from "../../core/context/context.js";
import type { Store } from "../../core/store/store.js";
import { appendEvent } from "../../guard/audit/events.js";

/**
 * `console` has the operator's rights for a few hours. `login` is the code in a link, which can only be traded for a console
 * token.
 */
export type Role = "operator" | "agent" | "console" | "login";

export interface TokenRecord {
  id: string;
  role: Role;
  agent: string | null;
  name: string;
  createdAt: string;
  expiresAt: string | null;
}

export interface IssuedToken extends TokenRecord {
  token: string;
}

interface Row extends Pick<TokenRecord, "id" | "role" | "agent" | "name"> {
  created_at: number;
  expires_at: number | null;
}

export const LOGIN_LIFETIME_MS = 15 * 60_000;
const CONSOLE_LIFETIME_MS = 12 * 3_600_000;
const PREFIXES: Record<Role, string> = { operator: "smo", agent: "sma", console: "smc", login: "sml" };
const IS_VALID = "(expires_at IS NULL OR expires_at > ?)";

function fromRow({ id, role, agent, name, created_at, expires_at }: Row): TokenRecord {
  const expiresAt = expires_at === null ? null : new Date(expires_at).toISOString();
  return { id, role, agent, name, createdAt: new Date(created_at).toISOString(), expiresAt };
}

function record(context: Context, action: string, { id, role, agent, name }: TokenRecord): void {
  appendEvent(context, { action, outcome: "done", subject: `${role} token ${id}`, details: { id, role, agent, name } });
}

/** An agent's token is for the context's agent. */
export function issueToken(context: Context, role: Role, name = "", lifetimeMs?: number): IssuedToken {
  const { store } = context;
  const token = newToken(PREFIXES[role]);
  const now = Date.now();
  const row: Row = {
    id: newId("tok"),
    role,
    agent: role === "agent" ? context.agentId : null,
    name,
    created_at: now,
    expires_at: lifetimeMs === undefined ? null : now + Math.round(lifetimeMs),
  };
  store.transaction(() => {
    store.run("DELETE FROM gateway_tokens WHERE expires_at <= ?", now);
    store.run(
      "INSERT INTO gateway_tokens (id, role, agent, name, created_at, expires_at, digest) VALUES (?, ?, ?, ?, ?, ?, ?)",
      ...Object.values(row),
      tokenDigest(token),
    );
    record(context, "token.create", fromRow(row));
  });
  return { ...fromRow(row), token };
}

export function findToken(store: Store, digest: string): TokenRecord | undefined {
  const row = store.get<Row>(`SELECT * FROM gateway_tokens WHERE digest = ? AND ${IS_VALID}`, digest, Date.now());
  return row && fromRow(row);
}

/** Oldest first. */
export function listTokens(store: Store): TokenRecord[] {
  return store.all<Row>(`SELECT * FROM gateway_tokens WHERE ${IS_VALID} ORDER BY rowid`, Date.now()).map(fromRow);
}

export function revokeToken(context: Context, id: string): TokenRecord {
  const { store } = context;
  return store.transaction(() => {
    const row = store.get<Row>("SELECT * FROM gateway_tokens WHERE id = ?", id);
    // Don't quote the input: it may be the token itself instead of its id.
    if (row === undefined)
      throw invalid("token_not_found", "No token has that id.", "`skillmoat gateway token list` shows the ids.");
    store.run("DELETE FROM gateway_tokens WHERE id = ?", id);
    record(context, "token.revoke", fromRow(row));
    return fromRow(row);
  });
}

/** Trades a login code for a console token. If several callers race, only one gets it. */
export function redeemLogin(context: Context, id: string): IssuedToken | undefined {
  return context.store.transaction(() => {
    const isFirst = context.store.run("DELETE FROM gateway_tokens WHERE id = ? AND role = 'login'", id) === 1;
    return isFirst ? issueToken(context, "console", "", CONSOLE_LIFETIME_MS) : undefined;
  });
}
