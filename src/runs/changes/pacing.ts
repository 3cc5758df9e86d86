// Keeps long file work from blocking the event loop, so that a server in this process can still answer other calls.

import fs from "node:fs";
import { promisify } from "node:util";

/** A file up to this size is handled synchronously, which is several times quicker than a trip to the thread pool. */
export const CHUNK_BYTES = 1024 * 1024;
const BUSY_MS = 25;

const read = promisify(fs.read);

/** For a loop of quick synchronous steps. Call and await the returned function after each step: it yields every `BUSY_MS`. */
export function pacer(): () => Promise<void> | undefined {
  let pausedAt = Date.now();
  const pause = async (): Promise<void> => {
    await new Promise(setImmediate);
    pausedAt = Date.now();
  };
  return () => (Math.abs(Date.now() - pausedAt) > BUSY_MS ? pause() : undefined);
}

/** An open file's content. The buffer is reused, so each chunk is valid only until the next is requested. */
export async function* chunksOf(descriptor: number): AsyncGenerator<Buffer, undefined> {
  const { size } = fs.fstatSync(descriptor);
  const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size + 1));
  for (;;) {
    const count =
      size > CHUNK_BYTES ? (await read(descriptor, chunk, 0, chunk.length, null)).bytesRead : fs.readSync(descriptor, chunk);
    if (count === 0) return;
    yield chunk.subarray(0, count);
  }
}

export async function unlinkFile(file: string, size: number): Promise<void> {
  // Freeing a large file's space is slow, so it is done off the main thread.
  if (size > CHUNK_BYTES) await fs.promises.unlink(file);
  else fs.unlinkSync(file);
}
