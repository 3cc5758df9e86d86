// Helpers for the CLI's standard streams: terminal checks, closed pipes and reading input.

import { isatty } from "node:tty";
import { errnoOf, invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { readStream } from "../../core/base/read-stream.js";

const DESCRIPTORS = { stdin: 0, stdout: 1, stderr: 2 } as const;
const USUAL_COLUMNS = 80;
const MIN_COLUMNS = 30;

/** Not `process.stdin.isTTY`: opening that stream would change the mode of a pipe that a child is to inherit. */
export function isTerminal(stream: keyof typeof DESCRIPTORS): boolean {
  return isatty(DESCRIPTORS[stream]);
}

/** A terminal that does not report its size counts as 80 columns wide. */
export function columnsOf(stream: "stdout" | "stderr"): number {
  return Math.max(MIN_COLUMNS, process[stream].columns || USUAL_COLUMNS);
}

/** Whether a write failed only because nobody reads any more, as after `| head` or when the window was closed. */
export function isReaderGone(error: unknown, stream: "stdout" | "stderr"): boolean {
  return errnoOf(error) === "EPIPE" || (errnoOf(error) === "EIO" && process[stream].isTTY);
}

export async function readStdin(maxBytes: number): Promise<Buffer> {
  const bytes = await readStream(process.stdin, maxBytes);
  if (bytes !== undefined) return bytes;
  throw invalid("input_too_large", msg`Standard input has more than ${maxBytes} bytes.`, "Send less.");
}
