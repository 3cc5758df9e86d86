// The URL fragment holds all that a reload or a shared link must keep: the page, the agent, filters and paging.

import { announce } from "./news.js";

export type Page = "inbox" | "skills" | "install" | "permissions" | "runs" | "sessions" | "nodes" | "audit";

type Key =
  "page" | "subject" | "agent" | "tab" | "file" | "q" | "state" | "p" | "since" | "action" | "skill" | "before" | "login";
export type Route = { [key in Key]?: string | undefined };

export function currentRoute(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function addressOf(route: Route): string {
  const given = Object.entries(route).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `#${new URLSearchParams(given)}`;
}

/** Another page, for the same agent. */
export function linkTo(page: Page, subject?: string, more: Route = {}): string {
  return addressOf({ page, subject, agent: currentRoute().agent, ...more });
}

/** A link to this page with some parameters changed. It resets paging to the first page of results. */
export function linkWith(changes: Route): string {
  return addressOf({ ...currentRoute(), p: undefined, before: undefined, ...changes });
}

/** Like following `linkWith`, but without adding a history entry. */
export function changeRoute(changes: Route): void {
  history.replaceState(null, "", linkWith(changes));
  announce("route");
}

/** Counted from 0. */
export function currentPageNumber(): number {
  return Math.max(0, (Number.parseInt(currentRoute().p ?? "", 10) || 1) - 1);
}
