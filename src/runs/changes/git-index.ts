// Git rewrites its index at every `git status`, which editors run all the time. Only the staged files count as its content.

import fs from "node:fs";
import path from "node:path";
import { sha256 } from "../../core/base/digest.js";

const MAX_INDEX_BYTES = 256 * 1024 * 1024;
const HEADER_BYTES = 12;
/** An entry opens with ten numbers from `stat`, of which the seventh is the mode. */
const STAT_BYTES = 40;
const MODE_AT = 24;
const HAS_MORE_FLAGS = 0x4000;
const NAME_LENGTH = 0xfff;

export function mayBeGitIndex(file: string): boolean {
  return path.basename(file) === "index";
}

function stagedFiles(index: Buffer, idBytes: number): Buffer[] | undefined {
  const version = index.readUInt32BE(4);
  const parts: Buffer[] = [];
  let at = HEADER_BYTES;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const flagsAt = at + STAT_BYTES + idBytes;
    if (flagsAt + 2 > index.length) return undefined;
    const flags = index.readUInt16BE(flagsAt);
    const nameAt = flagsAt + (flags & HAS_MORE_FLAGS ? 4 : 2);
    // From version 4 a name opens with a number, which may be zero, and is not padded.
    const end = index.indexOf(0, version === 4 ? nameAt + 1 : nameAt);
    if (end < 0 || (version < 4 && Math.min(end - nameAt, NAME_LENGTH) !== (flags & NAME_LENGTH))) return undefined;
    parts.push(index.subarray(at + MODE_AT, at + MODE_AT + 4), index.subarray(at + STAT_BYTES, end + 1));
    at = version === 4 ? end + 1 : at + Math.ceil((end + 1 - at) / 8) * 8;
  }
  // A split index has the rest of its entries in another file.
  return index.toString("latin1", at, at + 4) === "link" ? undefined : parts;
}

/** A digest of the entries that an index stages. Undefined if the file is not a git index that can be parsed. */
export function stagedDigest(descriptor: number): string | undefined {
  const { size } = fs.fstatSync(descriptor);
  if (size < HEADER_BYTES || size > MAX_INDEX_BYTES) return undefined;
  const index = Buffer.alloc(size);
  fs.readSync(descriptor, index, 0, HEADER_BYTES, 0);
  if (index.toString("latin1", 0, 4) !== "DIRC") return undefined;
  fs.readSync(descriptor, index, 0, size, 0);
  // Nothing in the file says whether its ids are SHA-1 or SHA-256.
  const parts = stagedFiles(index, 20) ?? stagedFiles(index, 32);
  return parts && `staged:${sha256(Buffer.concat(parts))}`;
}
