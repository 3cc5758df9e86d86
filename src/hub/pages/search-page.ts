import { html } from "hono/html";
import type { Listed } from "../catalog.js";
import { badge, day, type Html } from "./layout.js";

export interface SearchView {
  root: string;
  query: string;
  items: Listed[];
  total: number;
  nextCursor: string | null;
}

const MAX_SUMMARY_SHOWN = 300;

function result(root: string, { latest: { slug, owner, version, displayName, summary, status, createdAt } }: Listed): Html {
  const characters = [...summary];
  return html`<li>
  <a href="${root}/skills/${slug}">${displayName}</a> ${badge(status)}
  <div class="dim">@${owner}/${slug} · ${version} · ${day(createdAt)}</div>
  <p>${characters.length > MAX_SUMMARY_SHOWN ? `${characters.slice(0, MAX_SUMMARY_SHOWN).join("")}…` : summary}</p>
</li>`;
}

export function searchPage({ root, query, items, total, nextCursor }: SearchView): Html {
  const nothing = query
    ? html`<p>No skill matches. <a href="${root}/">See them all.</a></p>`
    : html`<p>Nothing is published yet. Publish a skill with <code>skillmoat skills publish DIR</code>.</p>`;
  return html`<h1>${query ? `Results for “${query}”` : `${total.toLocaleString("en")} ${total === 1 ? "skill" : "skills"}`}</h1>
${items.length === 0 ? nothing : html`<ul class="results">${items.map((item) => result(root, item))}</ul>`}
${nextCursor && html`<p><a href="${root}/?cursor=${nextCursor}" rel="next">Older skills</a></p>`}`;
}
