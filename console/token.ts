// The login token. It stays in sessionStorage, never in a cookie, so that no other site can make the browser send it.

import { announce } from "./news.js";

/** Why the login page is shown, if there is a reason other than not having logged in. */
export type LoginProblem = "expired" | "spent_link" | "offline";

const TOKEN_KEY = "skillmoat-token";
/** A new tab starts with an empty sessionStorage, so it asks the open ones. Only pages of this origin can take part. */
const tabs = new BroadcastChannel("skillmoat-login");

export function currentToken(): string | null {
  return sessionStorage.getItem(TOKEN_KEY);
}

function keepToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
  announce("login");
}

export function shareToken(token: string): void {
  keepToken(token);
  tabs.postMessage({ token });
}

export function forgetToken(problem?: LoginProblem): void {
  sessionStorage.removeItem(TOKEN_KEY);
  announce("login", problem);
}

export function askOtherTabs(): void {
  tabs.postMessage({});
}

export function logOutOtherTabs(): void {
  tabs.postMessage({ loggedOut: currentToken() });
}

tabs.onmessage = ({ data }: MessageEvent<{ token?: string; loggedOut?: string }>): void => {
  const own = currentToken();
  if (data.loggedOut !== undefined) {
    if (data.loggedOut === own) forgetToken();
  } else if (data.token !== undefined) {
    if (own === null) keepToken(data.token);
  } else if (own !== null) tabs.postMessage({ token: own });
};
