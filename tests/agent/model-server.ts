// Stand-ins for the two model APIs, written from their documented wire formats. A script gives one reply for each request.
import { answer, serve } from "../support/http-server.js";

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const written = (input) => (typeof input === "string" ? input : JSON.stringify(input));

function openAiEvents({ text, reasoning, reasoningField = "reasoning_content", call, signature, argumentsAsObject }, id) {
  const chunk = (delta, finish_reason = null) =>
    `data: ${JSON.stringify({ id: "c", choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const calls = (fields) => chunk({ tool_calls: [{ index: 0, ...fields }] });
  const extra_content = signature && { google: { thought_signature: signature } };
  const pieces = call && !argumentsAsObject ? halves(written(call[1])) : [];
  return [
    ...(reasoning ? [chunk({ role: "assistant", [reasoningField]: reasoning })] : []),
    ...(text ? halves(text).map((content) => chunk({ content })) : []),
    ...(call
      ? [calls({ id, extra_content, type: "function", function: { name: call[0], arguments: argumentsAsObject ? call[1] : "" } })]
      : []),
    ...pieces.map((piece) => calls({ function: { arguments: piece } })),
    chunk({}, call ? "tool_calls" : "stop"),
    "data: [DONE]\n\n",
  ];
}

function anthropicEvents({ text, reasoning, call }, id) {
  const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
  const blocks = [
    reasoning && [
      { type: "thinking", thinking: "" },
      [
        { type: "thinking_delta", thinking: reasoning },
        { type: "signature_delta", signature: "sig" },
      ],
    ],
    text && [{ type: "text", text: "" }, halves(text).map((piece) => ({ type: "text_delta", text: piece }))],
    call && [
      { type: "tool_use", id, name: call[0], input: {} },
      halves(written(call[1])).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    ],
  ].filter(Boolean);
  return [
    event("message_start", { message: { id: "m", model: "m", role: "assistant", usage: { input_tokens: 1 } } }),
    ...blocks.flatMap(([content_block, deltas], index) => [
      event("content_block_start", { index, content_block }),
      ...deltas.map((delta) => event("content_block_delta", { index, delta })),
      event("content_block_stop", { index }),
    ]),
    event("message_delta", { delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } }),
    event("message_stop", {}),
  ];
}

function wholeReply(provider, { text, call }, id) {
  if (provider === "anthropic") {
    const content = [text && { type: "text", text }, call && { type: "tool_use", id, name: call[0], input: call[1] }].filter(
      Boolean,
    );
    const usage = { input_tokens: 1, output_tokens: 1 };
    return { id: "m", type: "message", role: "assistant", content, stop_reason: call ? "tool_use" : "end_turn", usage };
  }
  const tool_calls = call && [{ id, type: "function", function: { name: call[0], arguments: written(call[1]) } }];
  const message = { role: "assistant", content: text ?? null, tool_calls };
  return { id: "c", choices: [{ index: 0, message, finish_reason: call ? "tool_calls" : "stop" }] };
}

/** The text of the last tool result in a request. */
export function lastResult(body) {
  const { role, content } = body.messages.at(-1);
  return role === "tool" ? content : content.find?.(({ type }) => type === "tool_result")?.content;
}

/** A reply is `{text, reasoning, call: [name, input], whole}`, `{status, headers}`, `{hang: true}`, or a function of the request's body. */
export async function modelServer(provider, script) {
  const bodies = [];
  const server = await serve((_request, response, url) => {
    if (url.pathname !== (provider === "openai" ? "/v1/chat/completions" : "/v1/messages")) return answer(response, 404, "");
    bodies.push(JSON.parse(server.requests.at(-1).body));
    const step = script[Math.min(bodies.length, script.length) - 1];
    const reply = typeof step === "function" ? step(bodies.at(-1)) : step;
    if (reply.status)
      return answer(
        response,
        reply.status,
        { type: "error", error: { type: "api_error", message: reply.message ?? "no" } },
        reply.headers,
      );
    if (reply.whole)
      return answer(response, 200, wholeReply(provider, reply, `call_${bodies.length}`), { "content-type": "application/json" });
    const events = (provider === "openai" ? openAiEvents : anthropicEvents)(reply, `call_${bodies.length}`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of reply.hang ? events.slice(0, -2) : events) response.write(event);
    if (!reply.hang) response.end();
  });
  return { ...server, bodies, flags: ["--base-url", `${server.url}/v1`, "--model", "m", "--provider", provider] };
}
