import * as v from "valibot";
import { refusal } from "../../core/base/errors.js";
import { httpRequest } from "../../core/base/http.js";
import type { BundleFile } from "../../skills/scan/bundle.js";
import { authorization, parseAnswer, type Registry, registryWords, requestRegistry } from "./connection.js";

export interface NewVersion {
  slug: string;
  displayName: string;
  ownerHandle: string;
  version: string;
  changelog: string;
  tags: string[];
}

const MAX_ANSWER_BYTES = 1024 * 1024;
/** The registry is silent while it receives and scans. */
const PUBLISH_TIMEOUT_MS = 300_000;

const Versioned = v.nullish(v.object({ version: v.string() }));
const Resolution = v.object({ match: Versioned, latestVersion: Versioned, highestVersion: Versioned });
const Receipt = v.object({ ok: v.literal(true), publicationStatus: v.nullish(v.string()), pageUrl: v.nullish(v.string()) });

export async function whoami(registry: Registry): Promise<string> {
  const answer = v.object({ user: v.object({ handle: v.string() }) });
  return parseAnswer(registry, await requestRegistry(registry, "/whoami"), "its users", answer).user.handle;
}

/** The version that has this fingerprint, if any, and the highest that is taken. */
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

/** One multipart request, never repeated: a lost answer may hide a publish that happened. */
export async function sendVersion(
  registry: Registry,
  wanted: NewVersion,
  files: BundleFile[],
): Promise<v.InferOutput<typeof Receipt>> {
  const body = new FormData();
  const executables = files.filter(({ executable }) => executable).map(({ path }) => path);
  body.set("payload", JSON.stringify({ ...wanted, acceptLicenseTerms: true, executables }));
  for (const { path, bytes } of files) body.append("files", new Blob([bytes]), path);
  const response = await httpRequest({
    url: `${registry.url}/api/v1/skills`,
    method: "POST",
    headers: authorization(registry),
    body,
    maxBytes: MAX_ANSWER_BYTES,
    timeoutMs: PUBLISH_TIMEOUT_MS,
    signal: registry.signal,
  });
  const subject = `${wanted.slug}@${wanted.version}`;
  if ([400, 403, 409, 413].includes(response.status)) {
    throw refusal(
      "publish_refused",
      `${registry.url} refused ${subject}.${registryWords(response)}`,
      "Put that right, then publish again.",
    );
  }
  return parseAnswer(registry, response, subject, Receipt);
}
