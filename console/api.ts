import type { ErrorTexts } from "../src/core/base/errors.js";
import type { CatalogOperation } from "../src/operations/catalog.js";
import type { RequestOf, ResultOf } from "../src/operations/operation.js";
import { announce } from "./news.js";
import { currentToken, forgetToken, logOutOtherTabs, shareToken } from "./token.js";

type RouteOf<Id extends string> = Id extends `${infer Head}.${infer Rest}` ? `${Head}/${RouteOf<Rest>}` : Id;

/** The catalog's operations by route: `skills.list` is served at `skills/list`. */
type Routes = { [Each in CatalogOperation as RouteOf<Each["id"]>]: Each };

export type Answer<Route extends keyof Routes> = ResultOf<Routes[Route]>;

export interface Fault {
  code: string;
  message: string;
  hint?: string;
  texts?: Partial<ErrorTexts> | undefined;
}

export const OFFLINE: Fault = { code: "offline", message: "" };

/** The notices of these routes only repeat the result, laid out for a terminal, so the page doesn't show them. */
const SHOWN_FROM_RESULT = /^(skills\/(stage|install|update|deps|verify)|workshop\/apply)$/;

/** An input error that the page found itself. */
export function inputFault(message: string): Fault {
  return { code: "invalid_input", message };
}

export function faultOf(thrown: unknown): Fault {
  return thrown instanceof Error ? { code: "internal_error", message: thrown.message } : (thrown as Fault);
}

/** Throws a `Fault`. */
export async function request(route: string, init: RequestInit, token = currentToken()): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(`api/v1/${route}`, { ...init, headers }).catch(() => Promise.reject(OFFLINE));
  if (response.ok) return response;
  if (response.status === 401 && token === currentToken()) forgetToken("expired");
  // A body that is not JSON comes from a proxy that can't reach the gateway.
  const body = (await response.json().catch(() => ({}))) as { error?: Fault };
  throw body.error ?? OFFLINE;
}

export async function call<Route extends keyof Routes>(
  route: Route,
  input: RequestOf<Routes[Route]>,
  agent?: string,
): Promise<Answer<Route>> {
  const address = agent ? `${route}?agent=${encodeURIComponent(agent)}` : route;
  const response = await request(address, { method: "POST", body: JSON.stringify(input) });
  const notices = JSON.parse(decodeURIComponent(response.headers.get("skillmoat-notices") ?? "[]")) as string[];
  if (!SHOWN_FROM_RESULT.test(route)) for (const notice of notices) announce("notice", notice);
  return (await response.json()) as Answer<Route>;
}

export async function logIn(code: string): Promise<void> {
  const response = await request("login", { method: "POST" }, code);
  shareToken(((await response.json()) as { token: string }).token);
}

export function logOut(): Promise<unknown> {
  logOutOtherTabs();
  return request("logout", { method: "POST" }).finally(forgetToken);
}
