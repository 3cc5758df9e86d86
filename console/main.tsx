import { type ComponentChildren, type JSX, options, render } from "preact";
import { inertText } from "../src/core/base/inert-text.js";
import { isLoggedIn, logIn, news } from "./api.js";
import { App } from "./app.js";
import { Note } from "./parts.js";
import { currentRoute, linkTo } from "./route.js";
import { isChinese, switchLanguage, t } from "./texts.js";

const THEME_KEY = "skillmoat-theme";

function inert(child: ComponentChildren): ComponentChildren {
  return typeof child === "string" ? inertText(child) : Array.isArray(child) ? child.map(inert) : child;
}

// Preact makes markup harmless. This does the same for bidi and control characters, in all text at once.
options.vnode = ({ type, props }): void => {
  if (typeof type === "string") props.children = inert(props.children);
};

function isDark(): boolean {
  return (localStorage.getItem(THEME_KEY) ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
}

function Root({ loginFailed }: { loginFailed: boolean }): JSX.Element {
  const redrawAfter = (change: () => void) => (): void => {
    change();
    draw();
  };
  const brand = (
    <span class="brand">
      <img src="icon.svg" alt="" width="22" height="22" />
      skillmoat
    </span>
  );
  const preferences = (
    <>
      <button type="button" onClick={redrawAfter(switchLanguage)}>
        {isChinese() ? "English" : "中文"}
      </button>
      <button type="button" onClick={redrawAfter(() => localStorage.setItem(THEME_KEY, isDark() ? "light" : "dark"))}>
        {t(isDark() ? "Light" : "Dark")}
      </button>
    </>
  );
  if (isLoggedIn()) return <App brand={brand} preferences={preferences} />;
  return (
    <>
      <header class="bar">
        {brand}
        <span class="grow" />
        {preferences}
      </header>
      <main>
        <h1>{t("Log in")}</h1>
        {loginFailed && <Note tone="bad">{t("That link has been used or has expired.")}</Note>}
        <section class="card">
          <p>{t("Run this on the gateway's machine, and open the link that it prints. Each link works once.")}</p>
          <pre>skillmoat gateway link</pre>
        </section>
      </main>
    </>
  );
}

function draw(loginFailed = false): void {
  document.documentElement.lang = isChinese() ? "zh-CN" : "en";
  document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "system";
  render(<Root loginFailed={loginFailed} />, document.body);
}

function navigate(): void {
  const { loginCode } = currentRoute();
  if (loginCode === null) draw();
  else {
    // The code must not stay in the history.
    history.replaceState(null, "", linkTo("inbox"));
    logIn(loginCode).catch(() => draw(true));
  }
}

addEventListener("hashchange", navigate);
news.addEventListener("login", () => draw());
navigate();
