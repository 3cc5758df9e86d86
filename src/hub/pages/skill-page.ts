import { html, raw } from "hono/html";
import { renderInert } from "../../core/base/inert-markdown.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { msg } from "../../core/base/message.js";
import { splitFrontmatter } from "../../skills/format/frontmatter.js";
import { isInstructionsFile } from "../../skills/format/skill.js";
import { findingMessage } from "../../skills/scan/rules.js";
import { phrasesMessage } from "../../supply/install/phrases.js";
import { keyIdOf } from "../../supply/registry/signature.js";
import type { HubSkill, Release, ReleaseDetail } from "../records.js";
import { isServed, latestOf } from "../releases.js";
import { overviewMessage, scanLines } from "../security.js";
import { badge, day, type Html, toneOf } from "./layout.js";
import type { Say } from "./reader.js";

export interface SkillView {
  root: string;
  say: Say;
  baseUrl: string;
  skill: HubSkill;
  release: Release;
  detail: ReleaseDetail;
  /** SKILL.md, or else the manifest. Absent where the version is not served. */
  main: { path: string; text: string } | undefined;
}

const MAX_RENDERED_LENGTH = 200_000;
const MAX_FINDINGS_SHOWN = 100;

const statusWord = ({ status }: Release): string => (status === "malicious" ? "blocked" : status);

function sizeText(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function install({ say, baseUrl, skill, release, detail }: SkillView): Html {
  const ref = `@${release.owner}/${release.slug}${release === latestOf(skill) ? "" : `@${release.version}`}`;
  return html`<h2>${say("Install")}</h2>
<pre class="command">skillmoat skills install ${ref} --registry ${shellQuote(baseUrl)}</pre>
<table>
<tr><th>${say("Requires")}</th><td>${say(phrasesMessage(release.requirements))}</td></tr>
<tr><th>${say("Asks to")}</th><td>${say(phrasesMessage(release.permissions))}</td></tr>
<tr><th>${say("Content")}</th><td><code>${release.digest}</code></td></tr>
<tr><th>${say("Signed by")}</th><td><code>${keyIdOf(detail.publicKey)}</code></td></tr>
</table>`;
}

function scans({ say, detail }: SkillView): Html {
  const rows = scanLines(detail).map(
    ({ name, status, detail: words, checkedAt }) =>
      html`<tr><th>${say(name)}</th><td>${badge(say, status)}</td><td>${say(words)}</td><td class="dim wide-only">${checkedAt && day(checkedAt)}</td></tr>`,
  );
  const { findings } = detail.scan;
  const shown = findings
    .slice(0, MAX_FINDINGS_SHOWN)
    .map(
      ({ severity, rule, file, line, message, evidence }) =>
        html`<p>${badge(say, severity)} <b>${rule}</b> <code>${file}:${line}</code> ${say(findingMessage({ rule, message }))}</p><pre>${evidence}</pre>`,
    );
  return html`<h2 id="scans">${say("Scans")}</h2><table id="scan-results">${rows}</table>${shown}
${findings.length > shown.length && html`<p class="dim">${say(msg`And ${findings.length - shown.length} more findings.`)}</p>`}`;
}

function instructions({ say, main }: SkillView): Html {
  if (main === undefined) return html``;
  const text = main.text.slice(0, MAX_RENDERED_LENGTH);
  const parts = isInstructionsFile(main.path) ? splitFrontmatter(text) : undefined;
  return html`<h2>${say("Instructions")}</h2>
${parts?.kind === "present" && html`<details><summary class="dim">${say("Frontmatter")}</summary><pre>${parts.header}</pre></details>`}
<article class="instructions">${parts ? raw(renderInert(parts.body)) : html`<pre>${text}</pre>`}</article>
${text.length < main.text.length && html`<p class="notice warn">${say(msg`Only the start is shown. Open ${main.path} below for the rest.`)}</p>`}`;
}

function files({ say, root, release, detail }: SkillView): Html {
  const rows = detail.files.map(({ path, size }) => {
    const address = `${root}/api/v1/skills/${release.slug}/file?${new URLSearchParams({ path, version: release.version })}`;
    return html`<tr><td>${isServed(release) ? html`<a href="${address}">${path}</a>` : path}</td><td class="dim short">${sizeText(size)}</td></tr>`;
  });
  return html`<h2>${say("Files")}</h2><table id="files">${rows}</table>`;
}

function versions({ say, root, skill, release: shown }: SkillView): Html {
  const rows = skill.releases
    .filter(({ isDeleted }) => !isDeleted)
    .map((release) => {
      const { slug, version, createdAt, changelog } = release;
      const name =
        release === shown ? html`<b>${version}</b>` : html`<a href="${root}/skills/${slug}?version=${version}">${version}</a>`;
      return html`<tr><td class="short">${name}</td><td>${badge(say, statusWord(release))}</td><td>${changelog}</td><td class="dim">${day(createdAt)}</td></tr>`;
    });
  return html`<h2>${say("Versions")}</h2><table id="versions">${rows}</table>`;
}

export function skillPage(view: SkillView): Html {
  const { say, release, detail } = view;
  return html`<h1>${release.displayName} ${badge(say, statusWord(release))}</h1>
<div class="dim">@${release.owner}/${release.slug} · ${release.version} · ${day(release.createdAt)}</div>
<p>${release.summary}</p>
${release.status !== "clean" && html`<p class="notice ${toneOf(release.status)}" role="alert">${say(overviewMessage(release, detail))}</p>`}
${isServed(release) && install(view)}
${scans(view)}
${instructions(view)}
${files(view)}
${versions(view)}`;
}
