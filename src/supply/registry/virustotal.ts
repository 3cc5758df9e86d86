import * as v from "valibot";
import { sha256 } from "../../core/base/digest.js";
import { SkillmoatError } from "../../core/base/errors.js";
import { type HttpResponse, httpRequest, jsonOf } from "../../core/base/http.js";

export interface VirusTotal {
  apiKey: string;
  /** Default: the public service. */
  url?: string | undefined;
  /** Waits until the quota allows one more request. Returns false if the daily quota is used up. */
  takeTurn(): Promise<boolean>;
  signal?: AbortSignal | undefined;
}

export interface VirusTotalReport {
  sha256: string;
  /** `unknown` means that VirusTotal has never seen the file, which is not the same as clean. */
  status: "clean" | "suspicious" | "malicious" | "unknown" | "pending" | "error";
  detail: string;
}

const PUBLIC_API = "https://www.virustotal.com/api/v3";
const MAX_ANSWER_BYTES = 8 * 1024 * 1024;
const MAX_UPLOAD_BYTES = 32_000_000;
/** Among some seventy engines, a lone alarm is often a false one. */
const MIN_MALICIOUS_ENGINES = 2;

const Count = v.optional(v.number(), 0);
const Stats = v.object({ malicious: Count, suspicious: Count, harmless: Count, undetected: Count });
const FileAnswer = v.object({ data: v.object({ attributes: v.object({ last_analysis_stats: v.optional(Stats, {}) }) }) });
const ErrorAnswer = v.object({ error: v.object({ code: v.string() }) });

type Reading = Omit<VirusTotalReport, "sha256">;

function readingOf({ malicious, suspicious, harmless, undetected }: v.InferOutput<typeof Stats>): Reading {
  const engines = malicious + suspicious + harmless + undetected;
  if (engines === 0) return { status: "pending", detail: "No engine has reported yet." };
  const detail = `${malicious + suspicious} of ${engines} engines flag it.`;
  if (malicious >= MIN_MALICIOUS_ENGINES) return { status: "malicious", detail };
  return { status: malicious + suspicious > 0 ? "suspicious" : "clean", detail };
}

function faultOf(response: HttpResponse | undefined): Reading {
  if (response === undefined || response.status === 429) return { status: "error", detail: "The key's quota is spent." };
  const answer = v.safeParse(ErrorAnswer, jsonOf(response));
  return {
    status: "error",
    detail: `VirusTotal answered ${response.status}${answer.success ? ` (${answer.output.error.code})` : ""}.`,
  };
}

async function call(client: VirusTotal, route: string, body?: FormData): Promise<HttpResponse | undefined> {
  if (!(await client.takeTurn())) return undefined;
  const url = `${(client.url ?? PUBLIC_API).replace(/\/+$/, "")}${route}`;
  // No retries: each would spend quota that was not counted.
  const request = { url, headers: { "x-apikey": client.apiKey }, maxBytes: MAX_ANSWER_BYTES, retries: 0, signal: client.signal };
  return httpRequest(body ? { ...request, method: "POST", body } : request);
}

async function upload(client: VirusTotal, bytes: Buffer): Promise<Reading> {
  if (bytes.length > MAX_UPLOAD_BYTES)
    return { status: "unknown", detail: "Never seen, and above the 32 MB limit for an upload." };
  const form = new FormData();
  form.set("file", new Blob([new Uint8Array(bytes)]), "skill");
  const response = await call(client, "/files", form);
  return response?.status === 200
    ? { status: "pending", detail: "Uploaded. Scan again in a few minutes for the result." }
    : faultOf(response);
}

/** Looks a file up by its hash. The bytes leave this machine only with `mayUpload`, and only if they are unknown. */
export async function checkWithVirusTotal(client: VirusTotal, bytes: Buffer, mayUpload = false): Promise<VirusTotalReport> {
  const hash = sha256(bytes);
  try {
    const response = await call(client, `/files/${hash}`);
    if (response?.status === 404) {
      const unseen: Reading = { status: "unknown", detail: "Never seen, which does not mean clean." };
      const reading = mayUpload ? await upload(client, bytes) : unseen;
      return { sha256: hash, ...reading };
    }
    const answer = response?.status === 200 ? v.safeParse(FileAnswer, jsonOf(response)) : undefined;
    const reading = answer?.success ? readingOf(answer.output.data.attributes.last_analysis_stats) : faultOf(response);
    return { sha256: hash, ...reading };
  } catch (error) {
    if (!(error instanceof SkillmoatError)) throw error;
    return { sha256: hash, status: "error", detail: error.message };
  }
}
