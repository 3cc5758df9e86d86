import fs from "node:fs";
import path from "node:path";
import { getMimeType } from "hono/utils/mime";
import { statOf } from "../../core/base/paths.js";

/** On every response. A script in the console's origin could approve things, so nothing but our own files may run. */
export const SECURITY_HEADERS: Readonly<Record<string, string>> = {
  "content-security-policy": [
    ...["default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self' data:", "font-src 'self'"],
    ...["connect-src 'self'", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"],
  ].join("; "),
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** The console's file at this path, if there is one. The folder is flat, so only a plain name can match. */
export function consoleFile(packageDir: string, urlPath: string): Response | undefined {
  const name = urlPath === "/" ? "index.html" : /^\/([\w-]{1,100}(?:\.\w{1,20}){1,3})$/.exec(urlPath)?.[1];
  const file = name && path.join(packageDir, "dist", "console", name);
  if (!file || !statOf(file)?.isFile()) return undefined;
  return new Response(fs.readFileSync(file), { headers: { "content-type": getMimeType(file) ?? "application/octet-stream" } });
}
