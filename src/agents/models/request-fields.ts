// OpenAI-compatible servers disagree on some fields of a request, and the strict ones refuse a field that they don't know.
import type { Endpoint } from "./endpoint.js";

type Body = Record<string, unknown>;

const DISPUTED_FIELDS = ["max_tokens", "max_completion_tokens", "reasoning_content", "reasoning", "extra_content"];
const REFUSAL = /unsupported|not supported|unknown|unrecognized|unexpected|not (?:permitted|allowed)|extra_forbidden/i;

function without(record: Body, fields: ReadonlySet<string>): Body {
  return Object.fromEntries(Object.entries(record).filter(([field]) => !fields.has(field)));
}

/** Adapts a request's fields to what this server accepts. */
function adaptedBody({ max_tokens: limit, ...body }: Body, { baseUrl, model, refusedFields }: Endpoint): Body {
  const written = body.messages as Body[];
  // A thinking model such as DeepSeek's answers 400 unless each earlier reply comes back with its reasoning, even if empty.
  const needsReasoning = /deepseek/i.test(baseUrl + model) || written.some((message) => "reasoning_content" in message);
  const messages = written.map((message) => {
    if (message.role !== "assistant") return message;
    const calls = (message.tool_calls as Body[] | undefined)?.map((call) => without(call, refusedFields));
    const padding = needsReasoning && !("reasoning" in message) ? { reasoning_content: "" } : {};
    return without({ ...padding, ...message, tool_calls: calls }, refusedFields);
  });
  const limitField = refusedFields.has("max_tokens") ? "max_completion_tokens" : "max_tokens";
  return { ...body, [limitField]: limit, messages };
}

async function refusedField(response: Response, sent: string): Promise<string | undefined> {
  if (response.status !== 400 && response.status !== 422) return undefined;
  const complaint = await response.clone().text();
  if (!REFUSAL.test(complaint)) return undefined;
  return DISPUTED_FIELDS.find((field) => sent.includes(`"${field}":`) && new RegExp(`\\b${field}\\b`).test(complaint));
}

/**
 * Sends a request. If the server refuses one of `DISPUTED_FIELDS`, it retries with that field dropped or renamed. `knownRefusals`
 * is not enough, because a proxy's address doesn't reveal which server is behind it.
 */
export async function sendDroppingRefusedFields(
  endpoint: Endpoint,
  body: Body,
  send: (body: string) => Promise<Response>,
): Promise<Response> {
  for (let attempt = 0; ; attempt++) {
    const sent = JSON.stringify(adaptedBody(body, endpoint));
    const response = await send(sent);
    const field = attempt < DISPUTED_FIELDS.length ? await refusedField(response, sent) : undefined;
    if (field === undefined) return response;
    if (field === "max_completion_tokens") endpoint.refusedFields.delete("max_tokens");
    else endpoint.refusedFields.add(field);
  }
}
