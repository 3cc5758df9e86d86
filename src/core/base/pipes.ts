// Node gives a child sockets for its output, and Linux cannot reopen a socket, so `>/dev/stderr` fails on them.
// Node has no pipe(2) either, but a named pipe that is opened and then deleted is the same thing.
import fs from "node:fs";
import { Socket } from "node:net";
import os from "node:os";
import path from "node:path";
import type { Readable } from "node:stream";

export interface Pipe {
  reader: Readable;
  /** For the child. Close it once the child has started, or the reader never ends. */
  writer: number;
}

type MakeFifos = (folder: string, names: readonly string[]) => void;

/** Making pipes takes a process, so several are made at once. Each is used only once. */
const BATCH = 16;
/** Descriptors belong to the whole process, and no child inherits these. */
const spare: [reading: number, writing: number][] = [];

/** Undefined where Node's own streams do as well, or no pipe can be made. */
export function takePipe(makeFifos: MakeFifos): Pipe | undefined {
  if (process.platform !== "linux") return undefined;
  if (spare.length === 0) makeSpares(makeFifos);
  const ends = spare.pop();
  return ends && { reader: new Socket({ fd: ends[0], readable: true, writable: false }), writer: ends[1] };
}

function makeSpares(makeFifos: MakeFifos): void {
  let folder: string | undefined;
  const names = Array.from({ length: BATCH }, (_, index) => `${index}`);
  try {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-pipes-"));
    makeFifos(folder, names);
    for (const name of names) {
      const file = path.join(folder, name);
      spare.push([fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK), fs.openSync(file, fs.constants.O_WRONLY)]);
      fs.unlinkSync(file);
    }
    fs.rmdirSync(folder);
  } catch {
    // With no `mkfifo` or no usable temporary folder, the child still runs, on sockets.
    if (folder !== undefined) fs.rmSync(folder, { recursive: true, force: true });
  }
}
