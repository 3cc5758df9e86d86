import { html } from "hono/html";
import { decodeText } from "../../core/base/decode-text.js";
import { isInstructionsFile, isManifestFile } from "../../skills/format/skill.js";
import { type App, baseUrlOf, describeFault, type Exchange, releaseOf, skillOf } from "../api/exchange.js";
import { fileOf } from "../archives.js";
import type { Hub } from "../hub.js";
import { type Release, type ReleaseDetail, readDetail } from "../records.js";
import { isServed } from "../releases.js";
import { type Html, PAGE_HEADERS, page } from "./layout.js";
import { readerOf, type Say } from "./reader.js";
import { searchPage } from "./search-page.js";
import { type SkillView, skillPage } from "./skill-page.js";

type View = (hub: Hub, exchange: Exchange, root: string, say: Say) => Promise<{ title: string; content: Html }>;

const PAGE_SIZE = 50;

const queryOf = (exchange: Exchange): string => exchange.req.query("q")?.trim() ?? "";

const searchView: View = async (hub, exchange, root, say) => {
  const catalog = await hub.catalog();
  const query = queryOf(exchange);
  const found = query
    ? { items: hub.search(catalog, query, PAGE_SIZE).map(({ item }) => item), nextCursor: null }
    : hub.list(catalog, { cursor: exchange.req.query("cursor"), limit: PAGE_SIZE });
  return { title: query || say("Skills"), content: searchPage({ ...found, root, say, query, total: catalog.listed.length }) };
};

async function mainFile(hub: Hub, release: Release, { files }: ReleaseDetail): Promise<SkillView["main"]> {
  const paths = files.map(({ path }) => path);
  const path = paths.find(isInstructionsFile) ?? paths.find(isManifestFile);
  const bytes = path && isServed(release) ? await fileOf(hub.store, release, path) : undefined;
  return path && bytes ? { path, text: decodeText(bytes, path).text } : undefined;
}

const skillView: View = async (hub, exchange, root, say) => {
  const skill = await skillOf(hub, exchange);
  const release = await releaseOf(hub, exchange, skill);
  const detail = await readDetail(hub.store, release);
  const main = await mainFile(hub, release, detail);
  return {
    title: release.displayName,
    content: skillPage({ root, say, baseUrl: baseUrlOf(hub, exchange), skill, release, detail, main }),
  };
};

export function addPageRoutes(app: App, hub: Hub): void {
  const root = hub.publicUrl === undefined ? "" : new URL(hub.publicUrl).pathname.replace(/\/$/, "");
  const show =
    (view: View) =>
    async (exchange: Exchange): Promise<Response> => {
      const reader = readerOf(exchange);
      try {
        const { title, content } = await view(hub, exchange, root, reader.say);
        return exchange.html(await page(reader, root, title, queryOf(exchange), content), 200, PAGE_HEADERS);
      } catch (error) {
        const { status, text } = describeFault(hub, exchange, error);
        const title = reader.say("Nothing to show");
        const content = html`<h1>${title}</h1><p>${reader.say(text)}</p>`;
        return exchange.html(await page(reader, root, title, "", content), status, PAGE_HEADERS);
      }
    };
  app.on("GET", ["/", "/search", "/skills"], show(searchView));
  app.get("/skills/:slug", show(skillView));
}
