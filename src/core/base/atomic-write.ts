import fs from "node:fs";
import path from "node:path";
import { realPathOf, statOf } from "./paths.js";

export interface WriteOptions {
  /** For a new file; an existing one keeps its mode. Default: 0o600. */
  mode?: number;
  /** False skips the flush to disk, for files that can be rebuilt. */
  durable?: boolean;
}

/**
 * Replaces a file so that a reader or a crash sees the old content or the new. If `file` is a symlink, its target is replaced.
 */
export function writeAtomically(file: string, data: string | Uint8Array, options: WriteOptions = {}): void {
  const target = realPathOf(file);
  fs.mkdirSync(path.dirname(target), { recursive: true, mode: 0o700 });
  const mode = (statOf(target)?.mode ?? options.mode ?? 0o600) & 0o777;
  const draft = path.join(path.dirname(target), `.${process.pid}-${Math.random().toString(36).slice(2)}.draft`);
  try {
    fs.writeFileSync(draft, data, { flag: "wx", mode, flush: options.durable ?? true });
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, target);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
