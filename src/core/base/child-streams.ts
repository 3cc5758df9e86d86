// Node gives a child sockets for its standard streams. Linux cannot reopen a socket, so `>/dev/stderr` and `</dev/stdin` fail on
// them. A real pipe and a deleted file have no such flaw.
import fs from "node:fs";
import { Socket } from "node:net";
import os from "node:os";
import path from "node:path";
import type { Readable } from "node:stream";
import { errnoOf } from "./errors.js";
import { O_CLOEXEC, systemCall } from "./libc.js";

export interface Pipe {
  reader: Readable;
  /** The descriptor of the write end, to pass to the child. */
  writer: number;
  /** Call once the child has started, or the reader never ends. */
  closeWriter(): void;
}

const pipe2 = systemCall<[ends: Int32Array, flags: number]>("int pipe2(void *, int)");
/** Not `fs.closeSync`: in a worker thread, it warns of a descriptor that Node did not open. */
const close = systemCall<[descriptor: number]>("int close(int)");

/** Undefined outside Linux, or if no pipe can be made. The child then gets Node's socket. */
export function openPipe(): Pipe | undefined {
  const ends = new Int32Array(2);
  if (!pipe2(ends, O_CLOEXEC)) return undefined;
  const reader = new Socket({ fd: ends[0] as number, readable: true, writable: false });
  const writer = ends[1] as number;
  return { reader, writer, closeWriter: () => void close(writer) };
}

/** A descriptor from which a child can read this text. Undefined outside Linux, or if no file can be made. */
export function unnamedFile(text: string): number | undefined {
  if (process.platform !== "linux") return undefined;
  const file = path.join(os.tmpdir(), `skillmoat-stdin-${process.pid}-${Math.random().toString(36).slice(2)}`);
  try {
    fs.writeFileSync(file, text, { flag: "wx", mode: 0o400 });
    const descriptor = fs.openSync(file, "r");
    fs.unlinkSync(file);
    return descriptor;
  } catch (error) {
    if (errnoOf(error) === "ENOSPC") fs.rmSync(file, { force: true });
    return undefined;
  }
}
