import { type ComponentChildren, options, render } from "preact";
import { inertText } from "../src/core/base/inert-text.js";
import { logIn, OFFLINE } from "./api.js";
import { App } from "./app.js";
import { chosenTheme } from "./bar.js";
import { keepFocusNearby } from "./focus.js";
import { news } from "./news.js";
import { Login } from "./pages/login.js";
import { watchLayout } from "./parts/settled.js";
import { currentRoute, linkWith } from "./route.js";
import { isChinese } from "./texts.js";
import { askOtherTabs, currentToken, type LoginProblem } from "./token.js";

function inert(child: ComponentChildren): ComponentChildren {
  if (typeof child === "string") return inertText(child);
  return Array.isArray(child) ? child.map(inert) : child;
}

// Preact already escapes markup. This also escapes bidi and control characters, in all rendered text.
options.vnode = ({ props }): void => {
  if (props.children !== undefined) props.children = inert(props.children);
};

let loginProblem: LoginProblem | undefined;

function draw(): void {
  document.documentElement.lang = isChinese() ? "zh-CN" : "en";
  document.documentElement.dataset.theme = chosenTheme();
  const token = currentToken();
  render(token === null ? <Login problem={loginProblem} /> : <App key={token} />, document.body);
}

function drawAfterLogin(problem: LoginProblem | undefined): void {
  loginProblem = problem;
  draw();
}

function navigate(): void {
  const { login } = currentRoute();
  if (login === undefined) {
    draw();
    return;
  }
  // The code must not stay in the history.
  history.replaceState(null, "", linkWith({ login: undefined }));
  logIn(login).catch((fault) => drawAfterLogin(fault === OFFLINE ? "offline" : "spent_link"));
}

addEventListener("hashchange", navigate);
news.addEventListener("route", draw);
news.addEventListener("preferences", draw);
news.addEventListener("login", (event) => drawAfterLogin((event as CustomEvent).detail ?? undefined));
watchLayout();
keepFocusNearby();
if (currentToken() === null) askOtherTabs();
navigate();
