// Some servers and proxies ignore `stream: true`. Their one JSON reply is turned into the events that it stands for.
import { isRecord } from "../../core/base/records.js";
import type { Provider } from "./endpoint.js";

type Body = Record<string, unknown>;

const recordsIn = (list: unknown): Body[] => (Array.isArray(list) ? list.filter(isRecord) : []);

function openAiEvents(reply: Body): Body[] {
  const [choice] = recordsIn(reply.choices);
  if (!isRecord(choice?.message)) return [reply];
  const calls = recordsIn(choice.message.tool_calls).map((call, index) => ({ ...call, index }));
  const delta = { ...choice.message, tool_calls: calls };
  return [{ ...reply, choices: [{ index: 0, delta, finish_reason: choice.finish_reason ?? "stop" }] }];
}

/** A content block as it starts, and the deltas that fill it. */
function asDeltas(block: Body): [start: Body, ...deltas: Body[]] {
  const { type, text, input, thinking, signature } = block;
  if (type === "text")
    return [
      { type, text: "" },
      { type: "text_delta", text },
    ];
  if (type === "tool_use")
    return [
      { ...block, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input ?? {}) },
    ];
  if (type !== "thinking") return [block];
  return [
    { type, thinking: "" },
    { type: "thinking_delta", thinking },
    { type: "signature_delta", signature },
  ];
}

function anthropicEvents(reply: Body): Body[] {
  if (!Array.isArray(reply.content)) return [reply];
  const { id, model, role, stop_reason } = reply;
  const usage = { input_tokens: 0, output_tokens: 0 };
  return [
    { type: "message_start", message: { id, model, role, usage } },
    ...recordsIn(reply.content).flatMap((block, index) => {
      const [start, ...deltas] = asDeltas(block);
      return [
        { type: "content_block_start", index, content_block: start },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    }),
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
}

export async function withWholeReplyStreamed(response: Response, provider: Provider): Promise<Response> {
  if (!response.ok || !/\bapplication\/json\b/i.test(response.headers.get("content-type") ?? "")) return response;
  const text = await response.text();
  const init = { headers: { "content-type": "text/event-stream" } };
  // The body is really a stream, mislabelled as JSON.
  if (!text.trimStart().startsWith("{")) return new Response(text, init);
  const reply = JSON.parse(text) as Body;
  const events = provider === "anthropic" ? anthropicEvents(reply) : openAiEvents(reply);
  return new Response(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""), init);
}
