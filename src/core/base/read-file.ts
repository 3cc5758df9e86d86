import fs from "node:fs";
import path from "node:path";
import { decodeText } from "./decode-text.js";
import { invalid, isMissing, refusal } from "./errors.js";
import { isInside } from "./paths.js";

/** Reads a regular file of at most `maxBytes`. A FIFO or a device is refused without blocking. */
export function readBytes(file: string, maxBytes: number): Buffer {
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile()) throw invalid("not_a_file", `${file} is not a regular file.`, "Use an ordinary file there.");
    if (stats.size > maxBytes) {
      throw invalid("file_too_large", `${file} has ${stats.size} bytes; the limit is ${maxBytes}.`, "Make the file smaller.");
    }
    const bytes = Buffer.allocUnsafe(stats.size);
    let length = 0;
    while (length < bytes.length) {
      const count = fs.readSync(descriptor, bytes, length, bytes.length - length, length);
      if (count === 0) break;
      length += count;
    }
    return bytes.subarray(0, length);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Reads a text file however a person's editor saved it. */
export function readText(file: string, maxBytes: number): string {
  return decodeText(readBytes(file, maxBytes), file).text;
}

export function readTextIfPresent(file: string, maxBytes: number): string | undefined {
  try {
    return readText(file, maxBytes);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** The real path of `relativePath`, refused unless it lies in the real `folder`. */
export function containedPath(folder: string, relativePath: string): string {
  const realFolder = fs.realpathSync.native(folder);
  const named = path.resolve(realFolder, relativePath);
  // Check the path before resolving links, so that a refusal never reveals whether an outside file exists.
  const real = isInside(realFolder, named) ? fs.realpathSync.native(named) : named;
  if (isInside(realFolder, real)) return real;
  throw refusal("path_escapes", `${relativePath} leads out of ${folder}.`, "Name a file inside that folder.");
}
