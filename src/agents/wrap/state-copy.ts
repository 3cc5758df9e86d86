// The throw-away copy of an agent host's state. A real path P is copied to ROOT + P, and the copy is mounted at P.

import fs from "node:fs";
import path from "node:path";
import { byteSize } from "../../core/base/amounts.js";
import { refusal } from "../../core/base/errors.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { ruleAgainst, statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import type { Mount } from "../../guard/sandbox/profile/profile.js";
import { protectedPaths } from "../../guard/sandbox/profile/protected-paths.js";
import { isPrivateFile } from "../../skills/format/skill.js";

const MAX_BYTES = 2 * 1024 ** 3;
const MAX_FILES = 200_000;
/** Shorter keys are not replaced in copied files: a local model's key is often a plain word, such as `lm-studio`. */
const MIN_KEY_LENGTH = 16;

export class StateCopy {
  readonly #root: string;
  readonly #homeDir: string;
  readonly #stateDirs: readonly string[];
  readonly #isSecret: (realFile: string) => boolean;
  #placeholders: ReadonlyMap<string, string> = new Map();
  #bytes = 0;
  #files = 0;

  constructor(context: Context, root: string, stateDirs: readonly string[]) {
    const rules = protectedPaths(context);
    const own = [...stateDirs, context.locations.managedSkillsDir].map(realPathOf);
    this.#root = root;
    this.#homeDir = context.machine.homeDir;
    this.#stateDirs = stateDirs;
    this.#isSecret = (file) => !own.some((folder) => isInside(folder, file)) && ruleAgainst(rules, file, "read") !== undefined;
  }

  /** A file's path in the sandbox. The home folder is mounted at its real path, which may differ from the one in HOME. */
  #shownAt(file: string): string {
    return isInside(this.#homeDir, file) ? path.join(realPathOf(this.#homeDir), path.relative(this.#homeDir, file)) : file;
  }

  pathOf(file: string): string {
    return path.join(this.#root, this.#shownAt(file));
  }

  /** From now on, each of these keys is replaced by its placeholder while copying. An earlier conversation may contain one. */
  swapKeys(placeholders: ReadonlyMap<string, string>): void {
    this.#placeholders = placeholders;
  }

  withoutKeys(bytes: Buffer): Buffer {
    let swapped = bytes;
    for (const [key, placeholder] of this.#placeholders) {
      if (key.length < MIN_KEY_LENGTH || !swapped.includes(key)) continue;
      // Latin-1 maps each byte to one character, so all other bytes survive unchanged.
      const text = swapped.toString("latin1").replaceAll(Buffer.from(key).toString("latin1"), placeholder);
      swapped = Buffer.from(text, "latin1");
    }
    return swapped;
  }

  write(file: string, text: string): void {
    fs.mkdirSync(path.dirname(this.pathOf(file)), { recursive: true, mode: 0o700 });
    fs.writeFileSync(this.pathOf(file), text, { mode: 0o600 });
  }

  /** Links are followed, as many people keep these files in a repository, but never into credentials. */
  copy(file: string, ancestors: readonly string[] = []): void {
    const stats = statIfReachable(file, "target");
    if (stats === undefined || isPrivateFile(stats.isDirectory() ? `${file}/` : file)) return;
    const real = fs.realpathSync.native(file);
    if (ancestors.includes(real) || this.#isSecret(real)) return;
    if (stats.isDirectory()) for (const name of fs.readdirSync(file)) this.copy(path.join(file, name), [...ancestors, real]);
    if (!stats.isFile()) return;
    this.#bytes += stats.size;
    if (++this.#files > MAX_FILES || this.#bytes > MAX_BYTES) {
      const message = `The agent's state has more than ${MAX_FILES} files or ${byteSize(MAX_BYTES)}, at ${file}.`;
      throw refusal("state_too_large", message, "Remove the plugins, skills or conversations that you no longer need.");
    }
    const copy = this.pathOf(file);
    fs.mkdirSync(path.dirname(copy), { recursive: true, mode: 0o700 });
    fs.writeFileSync(copy, this.withoutKeys(fs.readFileSync(file)), { mode: stats.mode & 0o777 });
    fs.utimesSync(copy, stats.atime, stats.mtime);
  }

  /** The home, and each state folder outside it. */
  mounts(more: readonly string[]): Mount[] {
    const folders = [this.#homeDir, ...[...this.#stateDirs, ...more].filter((folder) => !isInside(this.#homeDir, folder))];
    return folders.map((folder) => {
      const source = this.pathOf(folder);
      fs.mkdirSync(source, { recursive: true, mode: 0o700 });
      return { source, target: this.#shownAt(folder), access: "rw", kind: "folder", role: "private" };
    });
  }
}
