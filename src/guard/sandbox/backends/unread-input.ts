// For containers that can't end cleanly while a command's input is unread. After the command, its shell prints a marker on
// standard error and discards the rest of the input. skillmoat closes the input when it sees the marker, so even an endless input
// ends.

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

/** How many of the last bytes may be the start of `marker`. Its first byte occurs in it only once. */
function partialLength(bytes: Buffer, marker: Buffer): number {
  const start = bytes.lastIndexOf(marker.subarray(0, 1));
  const tail = bytes.subarray(start);
  return start >= 0 && marker.subarray(0, tail.length).equals(tail) ? tail.length : 0;
}

/** Passes a stream on without `marker`. Only what may be the marker's start is held back. */
export function withoutMarker(marker: Buffer, onMarker: () => void): Transform {
  let held: Buffer = Buffer.alloc(0);
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      let bytes = Buffer.concat([held, chunk]);
      const found = bytes.indexOf(marker);
      if (found >= 0) {
        bytes = Buffer.concat([bytes.subarray(0, found), bytes.subarray(found + marker.length)]);
        onMarker();
      }
      const passed = bytes.length - partialLength(bytes, marker);
      held = bytes.subarray(passed);
      done(null, bytes.subarray(0, passed));
    },
    flush: (done) => done(null, held),
  });
}
