import * as v from "valibot";
import { failure, invalid } from "../../core/base/errors.js";
import { httpRequest, jsonOf, parseHttpUrl } from "../../core/base/http.js";

export interface EmbeddingsEndpoint {
  baseUrl?: string;
  model?: string;
  apiKey?: string;
  timeoutMs?: number;
}

const DEFAULT_TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
/** Small models read no more than this, and some servers refuse longer input. */
const MAX_TEXT_LENGTH = 1000;
const HINT = "Check skills.search.embeddings.";

const Answer = v.object({
  data: v.array(v.object({ index: v.optional(v.number()), embedding: v.pipe(v.array(v.number()), v.nonEmpty()) })),
});

/** Vectors of length 1 from an OpenAI-compatible endpoint, in the order of `texts`. */
export async function embed(endpoint: EmbeddingsEndpoint, texts: string[], signal?: AbortSignal): Promise<Float32Array[]> {
  const { baseUrl, model, apiKey, timeoutMs = DEFAULT_TIMEOUT_MS } = endpoint;
  if (!baseUrl || !model) throw invalid("invalid_config", "Embeddings need both a baseUrl and a model.", HINT);
  const url = parseHttpUrl(baseUrl);
  url.pathname = url.pathname.replace(/(\/embeddings)?\/*$/, "/embeddings");
  const input = texts.map(
    (text) =>
      text
        .slice(0, MAX_TEXT_LENGTH)
        .replace(/\p{Cs}/gu, "")
        .trim() || "?",
  );
  const headers: Record<string, string> = { "content-type": "application/json" };
  if (apiKey) headers.authorization = `Bearer ${apiKey}`;
  const response = await httpRequest({
    url,
    method: "POST",
    headers,
    body: JSON.stringify({ model, input, encoding_format: "float" }),
    maxBytes: MAX_ANSWER_BYTES,
    timeoutMs,
    retries: 1,
    maxWaitMs: timeoutMs,
    signal,
  });
  if (response.status !== 200) throw failure("embeddings_failed", `${url.host} answered ${response.status}.`, HINT);
  const answer = v.safeParse(Answer, jsonOf(response));
  if (!answer.success || answer.output.data.length !== texts.length) {
    throw failure("embeddings_failed", `${url.host} did not answer with one vector for each text.`, HINT);
  }
  return answer.output.data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => unitVector(embedding));
}

function unitVector(values: number[]): Float32Array {
  const length = Math.sqrt(values.reduce((sum, value) => sum + value * value, 0)) || 1;
  return Float32Array.from(values, (value) => value / length);
}
