// Descriptors are used directly where possible: setting up `process.stdout` for a pipe costs several milliseconds.

import fs from "node:fs";
import { errnoOf, invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";

export type StreamName = "stdin" | "stdout" | "stderr";
export const DESCRIPTORS = { stdin: 0, stdout: 1, stderr: 2 } as const;

export function isTerminal(stream: StreamName): boolean {
  try {
    return fs.fstatSync(DESCRIPTORS[stream]).isCharacterDevice() && process[stream].isTTY === true;
  } catch {
    return false;
  }
}

/** Writes all of `data` before it returns. A reader that went away, such as `head`, is no fault. */
export function write(stream: "stdout" | "stderr", data: string | Uint8Array): void {
  // Only Node's own stream encodes text rightly for a Windows console.
  if (process.platform === "win32" && isTerminal(stream)) return void process[stream].write(data);
  const bytes = typeof data === "string" ? Buffer.from(data) : data;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += fs.writeSync(DESCRIPTORS[stream], bytes, written);
    } catch (error) {
      const isWindowClosed = errnoOf(error) === "EIO" && fs.fstatSync(DESCRIPTORS[stream]).isCharacterDevice();
      if (errnoOf(error) === "EPIPE" || isWindowClosed) return;
      if (errnoOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export async function readStdin(maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > maxBytes) throw invalid("input_too_large", msg`Standard input has more than ${maxBytes} bytes.`, "Send less.");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

const USUAL_COLUMNS = 80;
const MIN_COLUMNS = 30;

/** A terminal that does not say its size counts as the usual one. */
export function columnsOf(stream: "stdout" | "stderr"): number {
  return Math.max(MIN_COLUMNS, process[stream].columns || USUAL_COLUMNS);
}
