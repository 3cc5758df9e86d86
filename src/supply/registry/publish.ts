import { isUtf8 } from "node:buffer";
import * as v from "valibot";
import { sha256 } from "../../core/base/digest.js";
import { failure, refusal } from "../../core/base/errors.js";
import { type HttpRequest, httpRequest, parseHttpUrl } from "../../core/base/http.js";
import type { BundleFile } from "../../skills/scan/bundle.js";
import { authorization, isWebPage, parseAnswer, type Registry, registryExplanation, requestRegistry } from "./connection.js";

export interface NewVersion {
  slug: string;
  displayName: string;
  ownerHandle: string;
  version: string;
  changelog: string;
  tags: string[];
}

const MAX_ANSWER_BYTES = 1024 * 1024;
/** Long, because the registry sends nothing until it has received and scanned the skill. */
const PUBLISH_TIMEOUT_MS = 300_000;
/** ClawHub's server takes requests of about 4.5 MB. This leaves room for each part's headers. */
const MAX_MULTIPART_BYTES = 3 * 1024 * 1024;
const UPLOAD_RETRIES = 3;

const Ticket = v.object({ uploadUrl: v.string(), uploadTicket: v.string() });
const Stored = v.object({ storageId: v.string() });
const Versioned = v.nullish(v.object({ version: v.string() }));
const Resolution = v.object({ match: Versioned, latestVersion: Versioned, highestVersion: Versioned });
const Receipt = v.object({ ok: v.literal(true), publicationStatus: v.nullish(v.string()), pageUrl: v.nullish(v.string()) });

export async function whoami(registry: Registry): Promise<string> {
  const answer = v.object({ user: v.object({ handle: v.string() }) });
  return parseAnswer(registry, await requestRegistry(registry, "/whoami"), "its users", answer).user.handle;
}

/** The version that has this fingerprint, if any, and the highest version number already used. */
export async function resolveFingerprint(
  registry: Registry,
  slug: string,
  ownerHandle: string,
  hash: string,
): Promise<{ match?: string | undefined; highest?: string | undefined }> {
  const response = await requestRegistry(registry, "/resolve", { slug, ownerHandle, hash });
  if (response.status === 404) return {};
  const { match, latestVersion, highestVersion } = parseAnswer(registry, response, slug, Resolution);
  return { match: match?.version, highest: (highestVersion ?? latestVersion)?.version };
}

async function post<Schema extends v.GenericSchema>(
  registry: Registry,
  subject: string,
  request: Pick<HttpRequest, "url" | "body" | "headers" | "retries">,
  schema: Schema,
): Promise<v.InferOutput<Schema>> {
  const response = await httpRequest({
    ...request,
    method: "POST",
    headers: { ...authorization(registry), ...request.headers },
    maxBytes: MAX_ANSWER_BYTES,
    timeoutMs: PUBLISH_TIMEOUT_MS,
    onRetry: registry.onRetry,
    signal: registry.signal,
  });
  if ([400, 403, 409, 413].includes(response.status) && !isWebPage(response)) {
    throw refusal(
      "publish_refused",
      `${registry.url} refused ${subject}.${registryExplanation(response)}`,
      "Put that right, then publish again.",
    );
  }
  return parseAnswer(registry, response, subject, schema);
}

function asJson(value: unknown): Pick<HttpRequest, "body" | "headers"> {
  return { body: JSON.stringify(value), headers: { "content-type": "application/json" } };
}

/** Sends one file ahead of the publish. These steps publish nothing, so they may be repeated. */
async function uploadFile(registry: Registry, { path, bytes }: BundleFile): Promise<Record<string, unknown>> {
  const contentType = isUtf8(bytes) ? "text/plain" : "application/octet-stream";
  const file = { path, size: bytes.length, sha256: sha256(bytes), contentType };
  const asking = { url: `${registry.url}/api/v1/skills/-/upload-url`, ...asJson(file), retries: UPLOAD_RETRIES };
  const { uploadUrl, uploadTicket } = await post(registry, path, asking, Ticket);
  const url = parseHttpUrl(uploadUrl);
  if (registry.url.startsWith("https:") && url.protocol !== "https:") {
    const hint = "Tell the registry's operator: its public address should start with https.";
    throw failure("insecure_redirect", `${registry.url} asks for an upload over http, which would expose your token.`, hint);
  }
  const sending = { url, body: bytes, headers: { "content-type": contentType }, retries: UPLOAD_RETRIES };
  return { ...file, uploadTicket, ...(await post(registry, path, sending, Stored)) };
}

/** The publish request is never retried, since it may have succeeded even if its answer was lost. */
export async function sendVersion(
  registry: Registry,
  wanted: NewVersion,
  files: BundleFile[],
): Promise<v.InferOutput<typeof Receipt>> {
  const url = `${registry.url}/api/v1/skills`;
  const subject = `${wanted.slug}@${wanted.version}`;
  const executables = files.filter(({ executable }) => executable).map(({ path }) => path);
  const payload = { ...wanted, acceptLicenseTerms: true, executables };
  if (files.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_MULTIPART_BYTES) {
    const uploaded = [];
    for (const file of files) uploaded.push(await uploadFile(registry, file));
    return post(registry, subject, { url, ...asJson({ ...payload, files: uploaded }) }, Receipt);
  }
  const body = new FormData();
  body.set("payload", JSON.stringify(payload));
  for (const { path, bytes } of files) body.append("files", new Blob([new Uint8Array(bytes)]), path);
  return post(registry, subject, { url, body }, Receipt);
}
