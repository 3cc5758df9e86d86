// A command's output on its way to the caller: redacted, shown as it comes, and kept up to a limit.

import type { OutputStream } from "../../core/base/capture.js";
import { decodeOutput } from "../../core/base/decode-text.js";
import type { Interaction } from "../../core/context/context.js";
import type { Redactor } from "../secrets/redactor.js";

const DEFAULT_KEPT_BYTES = 16 * 1024 * 1024;
/** A cut moves by up to this much to reach a line break, where it can't split a character in any encoding. */
const MAX_LINE_BYTES = 4096;
const LINE_FEED = 0x0a;

/** Keeps the start and the end of a stream, since errors tend to come last. */
class HeadAndTail {
  readonly #half: number;
  readonly #head: Buffer[] = [];
  readonly #tail: Buffer[] = [];
  #tailBytes = 0;
  #seen = 0;

  constructor(limit: number) {
    this.#half = Math.floor(limit / 2);
  }

  get isCut(): boolean {
    return this.#seen > this.#half * 2;
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, this.#half - this.#seen);
    this.#seen += chunk.length;
    if (room > 0) this.#head.push(chunk.subarray(0, room));
    if (chunk.length <= room) return;
    this.#tail.push(chunk.subarray(room));
    this.#tailBytes += chunk.length - room;
    while (this.#tailBytes - (this.#tail[0]?.length ?? 0) >= this.#half) this.#tailBytes -= this.#tail.shift()?.length ?? 0;
  }

  text(): string {
    if (!this.isCut) return decodeOutput(Buffer.concat([...this.#head, ...this.#tail]));
    const start = Buffer.concat(this.#head);
    const end = Buffer.concat(this.#tail).subarray(-this.#half);
    const lastBreak = start.lastIndexOf(LINE_FEED);
    const head = lastBreak > 0 && start.length - lastBreak < MAX_LINE_BYTES ? start.subarray(0, lastBreak) : start;
    const tail = end.subarray(end.subarray(0, Math.min(MAX_LINE_BYTES, end.length - 1)).indexOf(LINE_FEED) + 1);
    const leftOut = this.#seen - head.length - tail.length;
    return `${decodeOutput(head)}\n[… cut: ${leftOut} of ${this.#seen} bytes left out …]\n${decodeOutput(tail)}`;
  }
}

export interface CommandOutput {
  /** If it returns a promise, write nothing more until that settles. */
  write(stream: OutputStream, chunk: Buffer): unknown;
  /** Flushes the bytes that the redactor held back. */
  end(): void;
  kept(): { stdout: string; stderr: string; truncated: boolean };
}

/** Redacts before it truncates, so that a cut can't leave half a secret visible. */
export function commandOutput(interaction: Interaction, redactor: Redactor): CommandOutput {
  const limit = interaction.keptOutputBytes ?? DEFAULT_KEPT_BYTES;
  const redacting = { stdout: redactor.stream(), stderr: redactor.stream() };
  const ends = { stdout: new HeadAndTail(limit), stderr: new HeadAndTail(limit) };
  const pass = (stream: OutputStream, bytes: Buffer): unknown => {
    if (bytes.length === 0) return undefined;
    ends[stream].add(bytes);
    return interaction.output?.(stream, bytes);
  };
  return {
    write: (stream, chunk) => pass(stream, redacting[stream].write(chunk)),
    end(): void {
      pass("stdout", redacting.stdout.end());
      pass("stderr", redacting.stderr.end());
    },
    kept: () => ({ stdout: ends.stdout.text(), stderr: ends.stderr.text(), truncated: ends.stdout.isCut || ends.stderr.isCut }),
  };
}
