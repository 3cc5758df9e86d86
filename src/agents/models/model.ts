import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, jsonSchema, type ModelMessage, RetryError, streamText, wrapLanguageModel } from "ai";
import { failure, messageOf, type SkillmoatError } from "../../core/base/errors.js";
import { proxiedFetch } from "../../core/base/outbound-proxy.js";
import { isRecord } from "../../core/base/records.js";
import type { Endpoint } from "./endpoint.js";
import { sendDroppingRefusedFields } from "./request-fields.js";
import { withWholeReplyStreamed } from "./whole-replies.js";

export type { ModelMessage };

export interface ModelRequest {
  system: string;
  messages: ModelMessage[];
  tools?: readonly { name: string; description: string; inputSchema: object }[];
  signal?: AbortSignal | undefined;
  onText?(text: string): void;
}

export interface ToolCall {
  id: string;
  name: string;
  /** The parsed arguments, or the raw text if they were not JSON. */
  input: unknown;
}

export interface ModelReply {
  text: string;
  calls: ToolCall[];
  /** The reply as it must be sent back in the next request, thinking included. */
  messages: ModelMessage[];
  /** Set where the model did not finish by itself. */
  cutShort: "length" | "content-filter" | undefined;
}

const MAX_RETRIES = 3;
/** The client library honours only a `Retry-After` shorter than this. */
const LONGEST_WAIT_SECONDS = 60;
/** Generous, because a local model may read a long prompt for minutes before its first word. */
const STEP_TIMEOUT_MS = 20 * 60_000;
const ANTHROPIC_OUTPUT_TOKENS = 8192;

/** Doesn't retry if the server says not to, or asks for a longer wait than we allow. */
async function honouringRetryHeaders<T>(send: () => PromiseLike<T>): Promise<T> {
  try {
    return await send();
  } catch (error) {
    if (!APICallError.isInstance(error)) throw error;
    const { "x-should-retry": told, "retry-after": wait } = error.responseHeaders ?? {};
    const isRetryable = !(Number(wait) >= LONGEST_WAIT_SECONDS) && (told === undefined ? error.isRetryable : told === "true");
    throw Object.assign(error, { isRetryable });
  }
}

function languageModel(endpoint: Endpoint, onReasoningField: () => void): ReturnType<typeof wrapLanguageModel> {
  const { provider, baseUrl: baseURL, model, apiKey } = endpoint;
  const send: typeof fetch = async (...request) => withWholeReplyStreamed(await proxiedFetch(...request), provider);
  const sendAndMend: typeof fetch = async (url, init) => {
    const response = await sendDroppingRefusedFields(endpoint, JSON.parse(String(init?.body)), (body) =>
      send(url, { ...init, body }),
    );
    return withStreamRepaired(response, onReasoningField);
  };
  // The library stores Gemini's thought signatures under the client's name, but sends back only those stored under "google".
  const client =
    provider === "anthropic"
      ? createAnthropic({ baseURL, apiKey: apiKey ?? "", fetch: send })
      : createOpenAICompatible({ name: "google", baseURL, apiKey, fetch: sendAndMend });
  return wrapLanguageModel({
    model: client(model),
    middleware: { specificationVersion: "v3", wrapStream: ({ doStream }) => honouringRetryHeaders(doStream) },
  });
}

function modelFailure(thrown: unknown, { baseUrl, apiKey }: Endpoint): SkillmoatError {
  const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
  const written = isRecord(error) && typeof error.message === "string" ? error.message : messageOf(error);
  // Some servers quote the key that they reject.
  const said = (apiKey ? written.replaceAll(apiKey, "[redacted]") : written).slice(0, 500);
  if (!APICallError.isInstance(error)) return failure("model_failed", `The model's reply broke off: ${said}`, "Try again.");
  const { statusCode, responseHeaders } = error;
  if (statusCode === undefined)
    return failure("model_unreachable", `${baseUrl} can't be reached: ${said}`, "Check that it runs, and model.baseUrl.");
  const hints: Record<number, string> = {
    401: "Check model.apiKey, or the key's variable.",
    404: "Check model.baseUrl and model.name.",
    429: `Try again ${responseHeaders?.["retry-after"] ? `in ${responseHeaders["retry-after"]} s` : "later, or check your spending limit"}.`,
  };
  return failure(
    "model_failed",
    `${baseUrl} answered ${statusCode}: ${said}`,
    hints[statusCode] ?? "If the conversation is too long, start anew with --new.",
  );
}

/** Providers accept only an object as an earlier call's input, whatever the model wrote. */
function sendable(message: ModelMessage): ModelMessage {
  if (message.role !== "assistant" || typeof message.content === "string") return message;
  return {
    ...message,
    content: message.content.map((part) => (part.type === "tool-call" && !isRecord(part.input) ? { ...part, input: {} } : part)),
  };
}

/** Groq, Cerebras, Ollama and OpenRouter call thinking `reasoning`. The library would send it back as `reasoning_content`. */
function withReasoningField(message: ModelMessage): ModelMessage {
  if (message.role !== "assistant" || typeof message.content === "string") return message;
  const reasoning = message.content.map((part) => (part.type === "reasoning" ? part.text : "")).join("");
  const content = message.content.filter(({ type }) => type !== "reasoning");
  return { ...message, content, providerOptions: { openaiCompatible: { reasoning } } };
}

/** One streamed request. It runs no tool: the caller does. */
export async function askModel(
  endpoint: Endpoint,
  { system, messages, tools = [], signal, onText }: ModelRequest,
): Promise<ModelReply> {
  Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });
  let usesReasoningField = false;
  const stream = streamText({
    model: languageModel(endpoint, () => {
      usesReasoningField = true;
    }),
    system: { role: "system", content: system, providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } },
    messages,
    tools: Object.fromEntries(
      tools.map(({ name, description, inputSchema }) => [name, { description, inputSchema: jsonSchema(inputSchema) }]),
    ),
    maxOutputTokens: endpoint.maxOutputTokens ?? (endpoint.provider === "anthropic" ? ANTHROPIC_OUTPUT_TOKENS : undefined),
    maxRetries: MAX_RETRIES,
    timeout: STEP_TIMEOUT_MS,
    abortSignal: signal,
    // Errors arrive as parts of the stream below.
    onError: () => undefined,
  });
  const reply: ModelReply = { text: "", calls: [], messages: [], cutShort: undefined };
  try {
    for await (const part of stream.fullStream) {
      if (part.type === "error") throw part.error;
      if (part.type === "abort") throw new Error("it took too long");
      if (part.type === "tool-call") reply.calls.push({ id: part.toolCallId, name: part.toolName, input: part.input });
      if (part.type === "finish" && (part.finishReason === "length" || part.finishReason === "content-filter"))
        reply.cutShort = part.finishReason;
      if (part.type === "text-delta") {
        reply.text += part.text;
        onText?.(part.text);
      }
    }
    reply.messages = (await stream.response).messages.filter(({ role }) => role === "assistant").map(sendable);
    if (usesReasoningField) reply.messages = reply.messages.map(withReasoningField);
    return reply;
  } catch (error) {
    throw modelFailure(error, endpoint);
  }
}

function withTextArguments(line: string): string {
  if (!line.startsWith("data:") || !/"arguments":\s*\{/.test(line)) return line;
  const asText = (key: string, value: unknown): unknown =>
    key === "arguments" && isRecord(value) ? JSON.stringify(value) : value;
  try {
    return `data: ${JSON.stringify(JSON.parse(line.slice("data:".length)), asText)}`;
  } catch {
    return line;
  }
}

/**
 * Some llama.cpp builds stream a tool call's `arguments` as an object, not as JSON text. `onReasoningField` is called where
 * thinking arrives as `reasoning` alone, which the client library does not report.
 */
function withStreamRepaired(response: Response, onReasoningField: () => void): Response {
  if (response.body === null || !response.headers.get("content-type")?.includes("event-stream")) return response;
  let unfinished = "";
  const mend = new TransformStream<string, string>({
    transform(chunk, output): void {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop() ?? "";
      if (lines.some((line) => /"reasoning":\s*"[^"]/.test(line) && !/"reasoning_content":\s*"/.test(line))) onReasoningField();
      for (const line of lines) output.enqueue(`${withTextArguments(line)}\n`);
    },
    flush: (output): void => output.enqueue(unfinished),
  });
  return new Response(
    response.body.pipeThrough(new TextDecoderStream()).pipeThrough(mend).pipeThrough(new TextEncoderStream()),
    response,
  );
}
