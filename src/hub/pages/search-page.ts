import { html } from "hono/html";
import { msg, quantity } from "../../core/base/message.js";
import type { Listed } from "../catalog.js";
import { badge, day, type Html } from "./layout.js";
import type { Say } from "./reader.js";

export interface SearchView {
  root: string;
  say: Say;
  query: string;
  items: Listed[];
  total: number;
  nextCursor: string | null;
}

const MAX_SUMMARY_SHOWN = 300;

function result(
  root: string,
  say: Say,
  { latest: { slug, owner, version, displayName, summary, status, createdAt } }: Listed,
): Html {
  const characters = [...summary];
  return html`<li>
  <a href="${root}/skills/${slug}">${displayName}</a> ${badge(say, status)}
  <div class="dim">@${owner}/${slug} · ${version} · ${day(createdAt)}</div>
  <p>${characters.length > MAX_SUMMARY_SHOWN ? `${characters.slice(0, MAX_SUMMARY_SHOWN).join("")}…` : summary}</p>
</li>`;
}

export function searchPage({ root, say, query, items, total, nextCursor }: SearchView): Html {
  const nothing = query
    ? html`<p>${say("No skill matches.")} <a href="${root}/">${say("See them all.")}</a></p>`
    : html`<p>${say("Nothing is published yet. To publish a skill:")} <code>skillmoat skills publish DIR</code></p>`;
  const count = total === 1 ? quantity(1, "skill") : msg`${total.toLocaleString("en")} skills`;
  return html`<h1>${say(query ? msg`Results for “${query}”` : count)}</h1>
${items.length === 0 ? nothing : html`<ul class="results">${items.map((item) => result(root, say, item))}</ul>`}
${nextCursor && html`<p><a href="${root}/?cursor=${nextCursor}" rel="next">${say("Older skills")}</a></p>`}`;
}
