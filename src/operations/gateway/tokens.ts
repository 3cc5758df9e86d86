import { runningGatewayUrl } from "../../agents/tokens/gateway-address.js";
import { issueToken, LOGIN_LIFETIME_MS, listTokens, revokeToken } from "../../agents/tokens/tokens.js";
import { failure } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { gatewayLink, tokensCreate, tokensList, tokensRevoke } from "./operations.js";

const DAY_MS = 24 * 3_600_000;

export function create(context: Context, { role, name, days }: InputOf<typeof tokensCreate>): ResultOf<typeof tokensCreate> {
  return issueToken(context, role, name, days === undefined ? undefined : days * DAY_MS);
}

export function list(context: Context): ResultOf<typeof tokensList> {
  return { tokens: listTokens(context.store) };
}

export function revoke(context: Context, { id }: InputOf<typeof tokensRevoke>): ResultOf<typeof tokensRevoke> {
  return revokeToken(context, id);
}

export function link(context: Context): ResultOf<typeof gatewayLink> {
  const url = runningGatewayUrl(context.locations);
  if (url === undefined) throw failure("gateway_not_running", "No gateway is running.", "Start one with `skillmoat gateway`.");
  const { token, expiresAt } = issueToken(context, "login", "", LOGIN_LIFETIME_MS);
  // A browser never sends the fragment, so the code reaches no log or referrer.
  return { url: `${url}/#login=${token}`, code: token, expiresAt };
}
