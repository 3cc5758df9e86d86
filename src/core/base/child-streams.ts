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
  /** For the child. Close it once the child has started, or the reader never ends. */
  writer: number;
}

const pipe2 = systemCall<[ends: Int32Array, flags: number]>("int pipe2(void *, int)");

/** Undefined where Node's own streams do as well, or no pipe can be made. */
export function openPipe(): Pipe | undefined {
  const ends = new Int32Array(2);
  if (!pipe2(ends, O_CLOEXEC)) return undefined;
  const [reading, writer] = ends;
  return { reader: new Socket({ fd: reading as number, readable: true, writable: false }), writer: writer as number };
}

/** A descriptor from which a child can read this text. Undefined where Node's own stream does as well, or has to. */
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
