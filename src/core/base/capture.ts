// Keeps a child's output up to a limit, and passes it on as it comes.

import type { Readable } from "node:stream";

const DEFAULT_OUTPUT_BYTES = 16 * 1024 * 1024;

export type OutputStream = "stdout" | "stderr";

export interface OutputControls {
  /** How much of each stream is captured. Default: `DEFAULT_OUTPUT_BYTES`. */
  maxOutputBytes?: number | undefined;
  /** Past that limit, `truncate` (the default) lets the child go on and still feeds `onOutput`; `stop` ends it. */
  onOverflow?: "truncate" | "stop" | undefined;
  /** Gets output as it arrives. A chunk may end mid-character. If this returns a promise, reading pauses until it settles. */
  onOutput?: ((stream: OutputStream, chunk: Buffer) => unknown) | undefined;
}

export interface Capture {
  text(): string;
  overflowed(): boolean;
  /** Reads the remaining output without waiting for `onOutput`, however slow that is. */
  drain(): void;
}

export function capture(
  source: Readable | null,
  stream: OutputStream,
  controls: OutputControls,
  stop: (reason: "output_limit") => void,
): Capture {
  const limit = controls.maxOutputBytes ?? DEFAULT_OUTPUT_BYTES;
  const chunks: Buffer[] = [];
  let seen = 0;
  let isDraining = false;
  source?.on("data", (chunk: Buffer) => {
    const kept = chunk.subarray(0, Math.max(0, limit - seen));
    seen += chunk.length;
    if (kept.length > 0) chunks.push(kept);
    const passed = controls.onOverflow === "stop" ? kept : chunk;
    const delivery = passed.length > 0 ? controls.onOutput?.(stream, passed) : undefined;
    if (delivery instanceof Promise && !isDraining) {
      source.pause();
      void delivery.then(() => source.resume());
    }
    if (seen > limit && controls.onOverflow === "stop") stop("output_limit");
  });
  return {
    text: () => Buffer.concat(chunks).toString("utf8"),
    overflowed: () => seen > limit,
    drain(): void {
      isDraining = true;
      source?.resume();
    },
  };
}
