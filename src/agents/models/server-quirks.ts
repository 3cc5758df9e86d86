// Where real servers depart from the wire format that the client library expects.
import { isRecord } from "../../core/base/records.js";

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
 * Some llama.cpp builds stream a tool call's `arguments` as an object, not as JSON text.
 * `onReasoningField` is called where thinking arrives as `reasoning` alone, which the client library does not tell.
 */
export function withStreamRepaired(response: Response, onReasoningField: () => void): Response {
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
