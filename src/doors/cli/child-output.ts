import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { errnoOf } from "../../core/base/errors.js";
import { DESCRIPTORS, isTerminal, write } from "./streams.js";

const writeSome = promisify(fs.write);
const RETRY_MS = 1;

export interface ChildOutput {
  /** Settles once the chunk is out. */
  write(stream: "stdout" | "stderr", chunk: Uint8Array): Promise<void>;
  /** Waits for all that was written, and throws what kept any of it from arriving. */
  flush(): Promise<void>;
}

/** Passes on a child's output in order, without blocking: its time limit and signals must hold while nobody reads. */
export function childOutput(onClosed: () => void): ChildOutput {
  let last = Promise.resolve();
  let fault: unknown;
  const stop = (error: unknown): void => {
    // A reader that went away, such as `head`, is no fault.
    if (errnoOf(error) !== "EPIPE") fault ??= error;
    onClosed();
  };
  return {
    write(stream, chunk) {
      last = last.then(() => writeAll(stream, chunk)).catch(stop);
      return last;
    },
    async flush() {
      await last;
      if (fault !== undefined) throw fault;
    },
  };
}

async function writeAll(stream: "stdout" | "stderr", bytes: Uint8Array): Promise<void> {
  if (process.platform === "win32" && isTerminal(stream)) return write(stream, bytes);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += (await writeSome(DESCRIPTORS[stream], bytes, written)).bytesWritten;
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
      await sleep(RETRY_MS);
    }
  }
}
