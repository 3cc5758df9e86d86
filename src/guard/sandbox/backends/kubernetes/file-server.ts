// A shell in the pod's `files` container, which shares the sandbox's storage but is out of its commands' reach.

import { once } from "node:events";
import { newId } from "../../../../core/base/ids.js";
import { type Channel, openChannel, type PodAddress } from "./channel.js";
import { fileServer, sized } from "./scripts.js";

const STATUS_DIGITS = 3;
const SILENCE_LIMIT_MS = 5 * 60_000;
const MAX_TEXT_BYTES = 128 * 1024 * 1024;
const MAX_COMPLAINT_LENGTH = 500;
const FRAME_BYTES = 1024 * 1024;
const BATCH_LENGTH = 64 * 1024;

export class ConnectionLost extends Error {
  constructor(readonly exitCode?: number) {
    super("the connection to the pod was lost");
  }
}

export interface Answer {
  exitCode: number;
  output: string;
  /** The end of the script's standard error, or as much of it as has arrived. */
  complaint: string;
}

export interface Transfer {
  /** The data that the script reads by calling the shell function `frames`. */
  input?: Iterable<Buffer>;
  /** If set, receives the output as it arrives, and `Answer.output` stays empty. */
  onOutput?: (chunk: Buffer) => void;
}

/** Serves one request at a time. A pod doesn't count as idle while a file server is connected to it. */
export class FileServer {
  readonly channel: Channel;
  readonly #token: string;
  readonly #chunks: AsyncIterator<Buffer>;
  #complaint = "";

  private constructor(channel: Channel, token: string) {
    this.channel = channel;
    this.#token = token;
    channel.closeWhenSilent();
    this.#chunks = channel.stdout[Symbol.asyncIterator]();
    channel.stderr.on("data", (chunk: Buffer) => {
      this.#complaint = (this.#complaint + chunk.toString()).slice(-MAX_COMPLAINT_LENGTH);
    });
  }

  static async open(pod: PodAddress): Promise<FileServer> {
    const token = newId("answer");
    return new FileServer(await openChannel(pod, "files", ["/bin/sh", "-c", fileServer(token)]), token);
  }

  /** A request that throws closes the connection, or the rest of its answer would be read as the next request's answer. */
  async request(script: string, { input, onOutput }: Transfer = {}): Promise<Answer> {
    const kept: Buffer[] = [];
    let keptBytes = 0;
    const keep = (chunk: Buffer): void => {
      kept.push(chunk);
      keptBytes += chunk.length;
      if (keptBytes > MAX_TEXT_BYTES) throw new Error("the pod's list of files is too long");
    };
    const silence = setTimeout(() => this.close(), SILENCE_LIMIT_MS);
    this.#complaint = "";
    try {
      this.channel.stdin.write(`${this.#token} ${sized(`{\n${script}\n}`)}`);
      if (input) await this.#send(input, silence);
      const exitCode = await this.#receive(onOutput ?? keep, silence);
      return { exitCode, output: Buffer.concat(kept).toString(), complaint: this.#complaint.trim() };
    } catch (error) {
      this.close();
      throw error;
    } finally {
      clearTimeout(silence);
    }
  }

  close(): void {
    this.channel.close();
  }

  async #send(input: Iterable<Buffer>, silence: NodeJS.Timeout): Promise<void> {
    const { stdin } = this.channel;
    // Each frame starts a process in the pod, so small pieces are joined.
    for (const pieces of inGroups(input, FRAME_BYTES)) {
      const frame = Buffer.concat(pieces);
      stdin.write(`${frame.length}\n`);
      if (!stdin.write(frame)) await once(stdin, "drain");
      silence.refresh();
    }
    stdin.write("0\n");
  }

  /** Reads up to the token and exit code that end an answer. Nothing follows them, so only the last bytes are checked. */
  async #receive(onOutput: (chunk: Buffer) => void, silence: NodeJS.Timeout): Promise<number> {
    const endingLength = this.#token.length + STATUS_DIGITS;
    let held: Buffer = Buffer.alloc(0);
    for (;;) {
      const { done, value } = await this.#chunks.next();
      if (done) throw new ConnectionLost(await this.channel.ended);
      silence.refresh();
      const bytes = Buffer.concat([held, value]);
      const cut = Math.max(0, bytes.length - endingLength);
      onOutput(bytes.subarray(0, cut));
      held = bytes.subarray(cut);
      const ending = held.toString("latin1");
      if (ending.length === endingLength && ending.startsWith(this.#token)) return Number(ending.slice(-STATUS_DIGITS));
    }
  }
}

/** Groups consecutive pieces. A group ends once its total length reaches `fullLength`. */
function* inGroups<Piece extends { length: number }>(pieces: Iterable<Piece>, fullLength: number): Generator<Piece[]> {
  let group: Piece[] = [];
  let length = 0;
  for (const piece of pieces) {
    group.push(piece);
    length += piece.length;
    if (length < fullLength) continue;
    yield group;
    group = [];
    length = 0;
  }
  if (length > 0) yield group;
}

/** Splits names into lists that fit one command line. */
export function inBatches(names: readonly string[]): Generator<string[]> {
  return inGroups(names, BATCH_LENGTH);
}
