// A hook's input and output, on raw descriptors. The agent host waits for every hook call, and loading Node's streams would make
// each about 10% slower.

import fs from "node:fs";
import { errnoOf } from "../../core/base/errors.js";

const CHUNK_BYTES = 64 * 1024;

/** Repeats a read or write until a pipe that was left non-blocking is ready for it. */
function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export function isInputTerminal(): boolean {
  return fs.fstatSync(0).isCharacterDevice() && process.stdin.isTTY;
}

export function* inputChunks(): Generator<Buffer> {
  for (;;) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const length = whenReady(() => fs.readSync(0, chunk));
    if (length === 0) return;
    yield chunk.subarray(0, length);
  }
}

/** Write errors are ignored: if the agent host stopped reading, the hook must still exit with the code that blocks the call. */
export function writeWhole(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  try {
    for (let written = 0; written < bytes.length; ) written += whenReady(() => fs.writeSync(descriptor, bytes, written));
  } catch (error) {
    if (errnoOf(error) !== "EPIPE") throw error;
  }
}
