// The bar at the top of every page.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { logOut } from "./api.js";
import { announce } from "./news.js";
import { currentRoute, linkTo, type Page } from "./route.js";
import { isChinese, switchLanguage, type Text, t } from "./texts.js";

const THEME_KEY = "skillmoat-theme";
const TABS: [Page, Text][] = [
  ["inbox", "Inbox"],
  ["skills", "Skills"],
  ["permissions", "Permissions"],
  ["runs", "Runs"],
  ["audit", "Audit"],
];

export function chosenTheme(): string {
  return localStorage.getItem(THEME_KEY) ?? "system";
}

function isDark(): boolean {
  return chosenTheme() === "system" ? matchMedia("(prefers-color-scheme: dark)").matches : chosenTheme() === "dark";
}

function switchTheme(): void {
  localStorage.setItem(THEME_KEY, isDark() ? "light" : "dark");
  announce("preferences");
}

export function Bar({ tabs, menu }: { tabs?: ComponentChildren; menu?: ComponentChildren }): JSX.Element {
  function changeLanguage(): void {
    switchLanguage();
    announce("preferences");
  }
  return (
    <header class="bar">
      <span class="brand">
        <img src="icon.svg" alt="" width="22" height="22" />
        skillmoat
      </span>
      {tabs}
      <button type="button" class="quiet" onClick={changeLanguage}>
        {isChinese() ? "English" : "中文"}
      </button>
      {menu}
    </header>
  );
}

export function Tabs({ waiting }: { waiting: number }): JSX.Element {
  const current = (currentRoute().page ?? "inbox").replace("install", "skills");
  return (
    <nav>
      {TABS.map(([page, label]) => (
        <a key={page} class="tab" href={linkTo(page)} aria-current={page === current ? "page" : undefined}>
          {t(label)} {page === "inbox" && waiting > 0 && <span class="count">{waiting}</span>}
        </a>
      ))}
    </nav>
  );
}

export function Menu(): JSX.Element {
  const menu = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => menu.current?.hidePopover(), [location.hash]);
  return (
    <>
      <button type="button" class="quiet" popovertarget="menu">
        {t("More")}
      </button>
      <div ref={menu} id="menu" popover="auto">
        <a href={linkTo("sessions")}>{t("Sessions")}</a>
        <a href={linkTo("nodes")}>{t("Nodes")}</a>
        <button type="button" onClick={switchTheme}>
          {t(isDark() ? "Light" : "Dark")}
        </button>
        <button type="button" onClick={() => logOut().catch(() => undefined)}>
          {t("Log out")}
        </button>
      </div>
    </>
  );
}
