// Each running command has a slot folder of its own, so that commands never wait for each other.

import fs from "node:fs";
import path from "node:path";
import { statOf } from "../../../core/base/paths.js";
import { isRunning, processMark } from "../../../core/base/process-mark.js";
import { removeTree } from "../../../core/base/remove-tree.js";

export interface Slot {
  /** A real path. */
  folder: string;
  release(): void;
}

const uniqueMark = (): string => `${processMark().replace(":", "_")}-${Math.random().toString(36).slice(2)}`;

const isLive = (mark: string): boolean => isRunning((mark.split("-")[0] ?? "").replace("_", ":"));

/** Counts the slots that `freshSlot` made in `parent` and whose process is still running. */
export function countLiveSlots(parent: string): number {
  return statOf(parent) === undefined ? 0 : fs.readdirSync(parent).filter(isLive).length;
}

/** A new slot for one run. Slots left by killed runs are removed. */
export function freshSlot(parent: string): Slot {
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  for (const name of fs.readdirSync(parent)) {
    if (!isLive(name)) removeTree(path.join(parent, name));
  }
  const folder = path.join(fs.realpathSync.native(parent), uniqueMark());
  return { folder, release: () => removeTree(folder) };
}

/**
 * The first free numbered slot. Numbered paths are stable, which lets a container be reused. Each claimant writes its mark before
 * looking for others, so in a race at least one sees the other. A killed run's mark stays, since its command may still be running
 * in the container.
 */
export function numberedSlot(parent: string): Slot {
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  for (let number = 0; ; number++) {
    const own = `${number}.${uniqueMark()}`;
    const mark = path.join(parent, own);
    fs.writeFileSync(mark, "");
    const release = (): void => fs.rmSync(mark, { force: true });
    const isTaken = fs.readdirSync(parent).some((name) => name !== own && name.startsWith(`${number}.`));
    if (!isTaken) return { folder: path.join(fs.realpathSync.native(parent), `${number}`), release };
    release();
  }
}
