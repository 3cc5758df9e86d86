// Routes that serve a version's files. Each must call `requireServed`.
import { isUtf8 } from "node:buffer";
import { failure, invalid } from "../../core/base/errors.js";
import { isInstructionsFile } from "../../skills/format/skill.js";
import { archiveOf, fileOf } from "../archives.js";
import type { Hub } from "../hub.js";
import { readDetail } from "../records.js";
import { requireServed } from "../releases.js";
import { type App, baseUrlOf, type Exchange, isOn, releaseOf, setHeaders } from "./exchange.js";

const MAX_PREVIEW_BYTES = 200 * 1024;

function sendBytes(exchange: Exchange, bytes: Buffer, type: string, hash: string): Response {
  setHeaders(exchange, { ETag: `"${hash}"`, "X-Content-SHA256": hash, "X-Content-Size": bytes.length });
  if (exchange.env.incoming.headers["if-none-match"] === `"${hash}"`) return new Response(null, { status: 304 });
  return new Response(bytes, { headers: { "Content-Type": type } });
}

export function addContentRoutes(app: App, hub: Hub): void {
  app.get("/api/v1/skills/:slug/install", async (exchange) => {
    const { slug, owner, version } = requireServed(await releaseOf(hub, exchange));
    const downloadUrl = `${baseUrlOf(hub, exchange)}/api/v1/download?${new URLSearchParams({ slug, ownerHandle: owner, version })}`;
    return exchange.json({ ok: true, slug, ownerHandle: owner, installKind: "archive", archive: { version, downloadUrl } });
  });

  app.get("/api/v1/download", async (exchange) => {
    const release = requireServed(await releaseOf(hub, exchange));
    const zip = await archiveOf(hub.store, release);
    hub.downloads.set(release.slug, (hub.downloads.get(release.slug) ?? 0) + 1);
    setHeaders(exchange, { "Content-Disposition": `attachment; filename="${release.slug}-${release.version}.zip"` });
    return sendBytes(exchange, zip, "application/zip", release.archive);
  });

  app.get("/api/v1/skills/:slug/file", async (exchange) => {
    const wanted = exchange.req.query("path");
    if (!wanted) throw invalid("missing_path", "The path is missing.", "Add ?path=.");
    const release = requireServed(await releaseOf(hub, exchange));
    const { files } = await readDetail(hub.store, release);
    const file =
      files.find(({ path }) => path === wanted) ??
      files.find(({ path }) => isInstructionsFile(path) && isInstructionsFile(wanted));
    const bytes = file && (await fileOf(hub.store, release, file.path));
    if (file === undefined || bytes === undefined) throw failure("file_not_found", "File not found.", "");
    if (isOn(exchange, "preview")) {
      if (bytes.length > MAX_PREVIEW_BYTES) throw invalid("too_large", `A preview has at most ${MAX_PREVIEW_BYTES} bytes.`, "");
      if (!isUtf8(bytes)) throw invalid("unsupported_type", "This file is not UTF-8 text, so it has no preview.", "");
    }
    // A skill's HTML or SVG must never run as a page of the hub.
    setHeaders(exchange, { "Content-Security-Policy": "default-src 'none'; sandbox" });
    return sendBytes(
      exchange,
      bytes,
      file.contentType === "text/plain" ? "text/plain; charset=utf-8" : file.contentType,
      file.sha256,
    );
  });
}
