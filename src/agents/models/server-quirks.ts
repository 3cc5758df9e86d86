// Where real servers depart from the wire format that the client library expects.
import { isRecord } from "../../core/base/records.js";

type Body = Record<string, unknown>;

/** A thinking model such as DeepSeek's answers 400 unless each earlier tool call comes back with its reasoning, even if empty. */
export function withReasoningEchoed(body: Body, isKnownToNeedIt: boolean): Body {
  const messages = body.messages as Body[];
  if (!isKnownToNeedIt && !messages.some((message) => "reasoning_content" in message)) return body;
  return {
    ...body,
    messages: messages.map((message) => (message.role === "assistant" ? { reasoning_content: "", ...message } : message)),
  };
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

/** Some llama.cpp builds stream a tool call's `arguments` as an object, not as JSON text. */
export function withStreamMended(response: Response): Response {
  if (response.body === null || !response.headers.get("content-type")?.includes("event-stream")) return response;
  let unfinished = "";
  const mend = new TransformStream<string, string>({
    transform(chunk, output): void {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) output.enqueue(`${withTextArguments(line)}\n`);
    },
    flush: (output): void => output.enqueue(unfinished),
  });
  return new Response(
    response.body.pipeThrough(new TextDecoderStream()).pipeThrough(mend).pipeThrough(new TextEncoderStream()),
    response,
  );
}
