import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { inertText } from "../../core/base/inert-text.js";
import type { Reader, Say } from "./reader.js";

export type Html = ReturnType<typeof html>;

const STYLE = `
:root { color-scheme: light dark; --text: #1c2128; --dim: #59636e; --line: #d5dae0; --page: #fff; --panel: #f4f6f8;
  --link: #0b5cc4; --good: #17703a; --warn: #8a5800; --bad: #c01c28; }
@media (prefers-color-scheme: dark) { :root { --text: #e3e8ee; --dim: #9aa5b1; --line: #363d46; --page: #12161b;
  --panel: #1c2229; --link: #6fb0ff; --good: #5bcf84; --warn: #e6b34a; --bad: #ff8088; } }
* { box-sizing: border-box; }
body { margin: 0; font: 16px/1.55 system-ui, sans-serif; color: var(--text); background: var(--page); overflow-wrap: anywhere; }
header { border-bottom: 1px solid var(--line); }
header > div, main { max-width: 56rem; margin: auto; padding: .75rem 1rem; }
header > div, form { display: flex; gap: .5rem 1.5rem; align-items: center; flex-wrap: wrap; }
header a { font-weight: 700; color: inherit; text-decoration: none; }
form { flex: 1 1 16rem; gap: .5rem; flex-wrap: nowrap; }
input, button { font: inherit; color: inherit; padding: .35rem .75rem; border: 1px solid var(--line); border-radius: 6px; background: var(--panel); }
input { flex: 1; min-width: 0; background: none; }
main { padding-bottom: 3rem; }
a { color: var(--link); }
h1 { font-size: 1.7rem; margin: 1rem 0 .25rem; }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; }
code, pre { font: .88rem/1.5 ui-monospace, monospace; }
pre { background: var(--panel); padding: .75rem 1rem; border-radius: 6px; white-space: pre-wrap; margin: .5rem 0; }
pre.command { user-select: all; }
table { width: 100%; border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .4rem .75rem .4rem 0; border-bottom: 1px solid var(--line); }
th, .dim { color: var(--dim); font-weight: 400; }
header a.dim { font-weight: 400; color: var(--link); }
th, time, button, .badge, .short { overflow-wrap: normal; }
th:lang(zh), button, time, .badge, .short { white-space: nowrap; }
.badge { font-size: .8rem; font-weight: 600; padding: .05rem .55rem; border: 1px solid; border-radius: 1rem; color: var(--dim); vertical-align: middle; }
.good { color: var(--good); } .warn { color: var(--warn); } .bad { color: var(--bad); }
.notice { border-left: 4px solid; padding: .6rem 1rem; background: var(--panel); }
.results { list-style: none; padding: 0; }
.results li { padding: .8rem 0; border-bottom: 1px solid var(--line); }
.results a { font-weight: 600; font-size: 1.05rem; } .results p { margin: .2rem 0 0; }
.instructions { border: 1px solid var(--line); border-radius: 6px; padding: .25rem 1.25rem; overflow-x: auto; }
.instructions :is(h3, h4, h5, h6) { font-size: 1rem; margin: 1rem 0 .25rem; } .instructions h3 { font-size: 1.15rem; }
@media (max-width: 36rem) { .wide-only { display: none; } }
`;

/** Allows no script, image, font or frame, so that even an escaping bug could not run code or load a resource. */
export const PAGE_HEADERS = {
  "Content-Security-Policy": `default-src 'none'; style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`,
  Vary: "Accept-Language, Cookie",
  "Referrer-Policy": "no-referrer",
};

const TONES: Record<string, string> = {
  clean: "good",
  suspicious: "warn",
  error: "warn",
  critical: "bad",
  malicious: "bad",
  blocked: "bad",
};

export const toneOf = (status: string): string => TONES[status] ?? "";

export function badge(say: Say, status: string): Html {
  return html`<span class="badge ${toneOf(status)}">${say(status)}</span>`;
}

export function day(time: number): Html {
  const moment = new Date(time).toISOString();
  return html`<time datetime="${moment}" title="${moment}">${moment.slice(0, 10)}</time>`;
}

/** `root` is the URL path prefix of the hub. Invisible characters anywhere in the page are replaced by visible escapes. */
export async function page(
  { language, say, switchTo }: Reader,
  root: string,
  title: string,
  query: string,
  content: Html,
): Promise<string> {
  const whole = await html`<!doctype html>
<html lang="${language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · ${say("Skill hub")}</title>
<style>${raw(STYLE)}</style>
</head>
<body>
<header><div>
  <a href="${root}/">${say("Skill hub")}</a>
  <form action="${root}/" role="search">
    <input type="search" name="q" value="${query}" aria-label="${say("Search skills")}" placeholder="${say("Search skills")}" maxlength="500">
    <button>${say("Search")}</button>
  </form>
  <a class="dim" href="${switchTo.address}" lang="${switchTo.language}">${switchTo.name}</a>
</div></header>
<main>${content}</main>
</body>
</html>
`;
  return inertText(String(whole).replaceAll("\r\n", "\n"));
}
