// For containers that can't end cleanly while a command's input is unread. After the command, its shell prints a marker on
// standard error and discards the rest of the input. skillmoat closes the input when it sees the marker, so even one that would
// never end does.

import { Transform, type Writable } from "node:stream";
import type { ChildControls } from "../../../core/base/child-process.js";

/** Shell text that prints `endMarker` for the id in `$run`. */
export const PRINT_END_MARKER = "printf '\\001%s' $run >&2";

export function endMarker(runId: string): Buffer {
  return Buffer.from(`\x01${runId}`);
}

/** Writes a command's input to `destination`. Returns a function that stops and closes it. */
export function feedInput(destination: Writable, input: ChildControls["stdin"]): () => void {
  if (input === undefined || (input !== "inherit" && "text" in input)) {
    destination.end(input?.text ?? "");
    return () => undefined;
  }
  const source = input === "inherit" ? process.stdin : input.stream;
  const close = (): void => {
    source.unpipe(destination).pause();
    if (!destination.writableEnded) destination.end();
  };
  // An input that can't be read, as under nohup, counts as ended.
  source.once("error", close);
  if (source.readableEnded || source.destroyed) destination.end();
  else source.pipe(destination);
  return close;
}

/** Passes a stream on without `marker`, which comes last. Only what may be the marker's start is held back. */
export function withoutMarker(marker: Buffer, onMarker: () => void): Transform {
  let held: Buffer = Buffer.alloc(0);
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      const bytes = Buffer.concat([held, chunk]);
      const start = bytes.lastIndexOf(marker.subarray(0, 1));
      const tail = bytes.subarray(start);
      const mayBeMarker = start >= 0 && marker.subarray(0, tail.length).equals(tail);
      const isMarker = mayBeMarker && tail.length === marker.length;
      held = mayBeMarker && !isMarker ? tail : Buffer.alloc(0);
      if (isMarker) onMarker();
      done(null, mayBeMarker ? bytes.subarray(0, start) : bytes);
    },
    flush: (done) => done(null, held),
  });
}
