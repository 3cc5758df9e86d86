import fs from "node:fs";
import { promisify } from "node:util";
import { isReaderGone } from "./stdio.js";

const writeFile = promisify(fs.writeFile);

export interface ChildOutput {
  /** Settles once the chunk is out. */
  write(stream: "stdout" | "stderr", chunk: Uint8Array): Promise<void>;
  /** Waits for all that was written, and throws what kept any of it from arriving. */
  flush(): Promise<void>;
}

/** Writes a child's output in order, without blocking, so that its timeout and signals still work while nobody reads. */
export function childOutput(onClosed: () => void): ChildOutput {
  let last = Promise.resolve();
  let fault: unknown;
  return {
    write(stream, chunk) {
      const stop = (error: unknown): void => {
        if (!isReaderGone(error, stream)) fault ??= error;
        onClosed();
      };
      last = last.then(() => writeChunk(process[stream], chunk)).catch(stop);
      return last;
    },
    async flush() {
      await last;
      if (fault !== undefined) throw fault;
    },
  };
}

function writeChunk(stream: typeof process.stdout | typeof process.stderr, chunk: Uint8Array): Promise<void> {
  // Except on Windows, Node's stream to a terminal blocks, so Ctrl-S would stop the time limit too.
  if (stream.isTTY && process.platform !== "win32") return writeFile(stream.fd, chunk);
  return new Promise((resolve, reject) => stream.write(chunk, (error) => (error ? reject(error) : resolve())));
}
