import fs from "node:fs";
import path from "node:path";
import { errnoOf, isMissing } from "../../core/base/errors.js";
import { isSkillFile } from "../../skills/format/skill.js";
import type { LoadedSkills } from "../../skills/loading/load.js";

/**
 * Watches each skill's folder and each folder above it, but never a file. After an atomic save, a file's watch would stay on the
 * old file, whereas a folder's watch sees the change.
 */
export class FolderWatches {
  readonly #onChange: () => void;
  readonly #watches = new Map<string, fs.FSWatcher>();
  /** Paths whose folder may have been replaced since its watch began. */
  readonly #replaced = new Set<string>();
  #skillFolders = new Set<string>();

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /**
   * Watches exactly the folders that a load read, and returns whether any watch is new. Throws if the system runs out of watches.
   */
  follow({ skills, folders }: LoadedSkills): boolean {
    const wanted = new Set<string>();
    this.#skillFolders = new Set(skills.map(({ baseDir }) => baseDir));
    for (const folder of folders) {
      // A root that is itself a skill is listed twice, and other skills may appear in it.
      if (wanted.has(folder)) this.#skillFolders.delete(folder);
      wanted.add(folder);
    }
    for (const [folder, watch] of this.#watches) {
      if (wanted.has(folder) && !this.#wasReplaced(folder)) continue;
      watch.close();
      this.#watches.delete(folder);
    }
    this.#replaced.clear();
    const before = this.#watches.size;
    for (const folder of wanted) if (!this.#watches.has(folder)) this.#watch(folder);
    return this.#watches.size > before;
  }

  close(): void {
    for (const watch of this.#watches.values()) watch.close();
    this.#watches.clear();
  }

  #wasReplaced(folder: string): boolean {
    if (this.#replaced.size === 0) return false;
    const parent = path.dirname(folder);
    return this.#replaced.has(folder) || (parent !== folder && this.#wasReplaced(parent));
  }

  #watch(folder: string): void {
    try {
      const watch = fs.watch(folder, { persistent: false }, (_event, name) => this.#notice(folder, name));
      this.#watches.set(
        folder,
        watch.on("error", () => this.#notice(folder, null)),
      );
    } catch (error) {
      // The watch on its parent reports a folder that is gone or unreadable.
      if (!isMissing(error) && errnoOf(error) !== "EACCES") throw error;
    }
  }

  #notice(folder: string, name: string | null): void {
    // A folder that is moved or removed reports its own name.
    if (name === null || name === path.basename(folder)) this.#replaced.add(folder);
    else if (this.#watches.has(path.join(folder, name))) this.#replaced.add(path.join(folder, name));
    else if (this.#skillFolders.has(folder) && !isSkillFile(name)) return;
    this.#onChange();
  }
}
