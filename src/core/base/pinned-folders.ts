import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "./errors.js";
import { isInside } from "./paths.js";

const O_PATH = 0o10000000;
const MAX_OPEN_FOLDERS = 128;

/**
 * Gives paths that keep referring to the folder that was checked, even if a link is swapped in meanwhile. On Linux each folder is
 * held open and reached through /proc. Elsewhere its real path is checked on every use.
 */
export class PinnedFolders {
  readonly #descriptors = new Map<string, number>();
  readonly #canPin = process.platform === "linux" && fs.existsSync("/proc/self/fd");

  /** The path to pass to system calls in place of the real path `file`. It is valid until `release` or `close`. */
  pin(file: string): string {
    const cut = file.lastIndexOf(path.sep);
    return this.#folder(cut === file.indexOf(path.sep) ? file.slice(0, cut + 1) : file.slice(0, cut)) + file.slice(cut);
  }

  /** Like `pin`, but makes the folders on the way. */
  pinMakingFolders(file: string): string {
    try {
      return this.pin(file);
    } catch (error) {
      if (errnoOf(error) !== "ENOENT") throw error;
    }
    try {
      fs.mkdirSync(this.pinMakingFolders(path.dirname(file)));
    } catch (error) {
      if (errnoOf(error) !== "EEXIST") throw error;
    }
    return this.pin(file);
  }

  /** Call after removing a folder, so that a new one of that name is not taken for it. */
  forget(folder: string): void {
    if ([...this.#descriptors.keys()].some((held) => isInside(folder, held))) this.close();
  }

  /** Call between steps, to bound the number of open descriptors. */
  release(): void {
    if (this.#descriptors.size > MAX_OPEN_FOLDERS) this.close();
  }

  close(): void {
    for (const descriptor of this.#descriptors.values()) fs.closeSync(descriptor);
    this.#descriptors.clear();
  }

  #folder(folder: string): string {
    if (!this.#canPin) {
      if (fs.realpathSync.native(folder) === folder) return folder;
      throw reachedThroughLink(folder);
    }
    let descriptor = this.#descriptors.get(folder);
    if (descriptor === undefined) {
      descriptor = fs.openSync(folder, O_PATH | fs.constants.O_DIRECTORY);
      if (fs.readlinkSync(`/proc/self/fd/${descriptor}`) !== folder) {
        fs.closeSync(descriptor);
        throw reachedThroughLink(folder);
      }
      this.#descriptors.set(folder, descriptor);
    }
    return `/proc/self/fd/${descriptor}`;
  }
}

/**
 * Splits a pinned path into its folder's descriptor and a name, for calls in the style of `openat`. Any other path is returned
 * whole as `name`.
 */
export function pinnedParts(file: string): { descriptor?: number; name: string } {
  const [, descriptor, name = file] = /^\/proc\/self\/fd\/(\d+)\/([^/]+)$/.exec(file) ?? [];
  return descriptor === undefined ? { name } : { descriptor: Number(descriptor), name };
}

/** Mimics the ELOOP error that the system gives when O_NOFOLLOW meets a symlink. */
function reachedThroughLink(folder: string): NodeJS.ErrnoException {
  return Object.assign(new Error(`${folder} is reached through a link`), { code: "ELOOP", syscall: "open" });
}
