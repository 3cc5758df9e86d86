/** A response body that is written to as things happen. */
export interface TextStream {
  body: ReadableStream<Uint8Array>;
  write(text: string): void;
  end(): void;
  /** Aborts when the stream is over: it was ended, its reader left, or its reader fell too far behind. */
  closed: AbortSignal;
}

const KEEP_ALIVE_MS = 15_000;

export function openTextStream(keepAlive: string, maxBacklogBytes: number): TextStream {
  const closing = new AbortController();
  let controller: ReadableStreamDefaultController<Uint8Array>;
  const timer = setInterval(() => write(keepAlive), KEEP_ALIVE_MS).unref();
  closing.signal.addEventListener("abort", () => clearInterval(timer));
  const body = new ReadableStream<Uint8Array>(
    {
      start(given): void {
        controller = given;
      },
      cancel: () => closing.abort(),
    },
    new ByteLengthQueuingStrategy({ highWaterMark: maxBacklogBytes }),
  );

  function end(): void {
    if (closing.signal.aborted) return;
    controller.close();
    closing.abort();
  }

  function write(text: string): void {
    if ((controller.desiredSize ?? 0) <= 0) end();
    if (!closing.signal.aborted) controller.enqueue(Buffer.from(text));
  }

  return { body, write, end, closed: closing.signal };
}
