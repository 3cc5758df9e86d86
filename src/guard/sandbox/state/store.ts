// A skill's store holds `owner.json`, the lasting files in `home` and `layer`, and what was set aside in `refused`.

import fs from "node:fs";
import path from "node:path";
import { counted } from "../../../core/base/amounts.js";
import { writeAtomically } from "../../../core/base/atomic-write.js";
import { newId } from "../../../core/base/ids.js";
import { statOf } from "../../../core/base/paths.js";
import { readTextIfPresent } from "../../../core/base/read-file.js";
import { removeTree } from "../../../core/base/remove-tree.js";
import { stateStoresDir } from "../profile/home.js";
import type { SkillState } from "../profile/profile.js";
import { MAX_STATE_BYTES, MAX_STATE_ENTRIES } from "./classify.js";
import type { Area, Objection } from "./filter.js";
import { ignoring } from "./sync.js";

const OWNER = "owner.json";
const MAX_OWNER_BYTES = 64 * 1024;
const KEPT_REFUSALS = 5;
const NAMED_IN_NOTICE = 5;

export function openStore({ store, ...owner }: SkillState): void {
  const file = path.join(store, OWNER);
  if (statOf(file) === undefined) writeAtomically(file, JSON.stringify(owner));
}

export function listStores(sandboxesDir: string): SkillState[] {
  const parent = stateStoresDir(sandboxesDir);
  return (statOf(parent) ? fs.readdirSync(parent) : []).flatMap((name) => {
    const store = path.join(parent, name);
    const text = readTextIfPresent(path.join(store, OWNER), MAX_OWNER_BYTES);
    return text === undefined ? [] : [{ ...(JSON.parse(text) as Omit<SkillState, "store">), store }];
  });
}

/** Deletes the private homes and layers that `shouldRemove` picks, and returns them. */
export function removeStores(sandboxesDir: string, shouldRemove: (state: SkillState) => boolean): SkillState[] {
  const chosen = listStores(sandboxesDir).filter(shouldRemove);
  for (const { store } of chosen) removeTree(store);
  return chosen;
}

export function wasSetAside({ store }: SkillState, area: Area, name: string): boolean {
  const parent = path.join(store, "refused");
  return (statOf(parent) ? fs.readdirSync(parent) : []).some((run) => statOf(path.join(parent, run, area, name), "link"));
}

export interface Refusals {
  setAside(area: Area, file: string, name: string, objection: Objection): void;
  /** The notices about the refused files. It also deletes those of older runs. */
  finish(): string[];
}

/** Collects one run's refused files in a folder that no sandbox sees. */
export function refusalsOf({ store, skillFolder }: SkillState): Refusals {
  const parent = path.join(store, "refused");
  const folder = path.join(parent, newId(`${Date.now()}`));
  const refused: { shown: string; objection: Objection }[] = [];
  return {
    setAside(area, file, name, objection): void {
      const target = path.join(folder, area, name);
      fs.mkdirSync(path.dirname(target), { recursive: true, mode: 0o700 });
      ignoring(["ENOENT"], () => fs.renameSync(file, target));
      refused.push({ shown: path.posix.join(area === "home" ? "~" : skillFolder, name), objection });
    },
    finish(): string[] {
      if (refused.length === 0) return [];
      for (const old of fs.readdirSync(parent).sort().slice(0, -KEPT_REFUSALS)) removeTree(path.join(parent, old));
      const named = refused.slice(0, NAMED_IN_NOTICE).map(({ shown, objection }) => `${JSON.stringify(shown)} (${objection})`);
      const more = refused.length > named.length ? ` and ${counted(refused.length - named.length, "other")}` : "";
      const isFull = refused.some(({ objection }) => objection === "over the limit");
      const limit = isFull ? `, up to ${MAX_STATE_BYTES / 1024 ** 2} MiB and ${MAX_STATE_ENTRIES} files` : "";
      return [`A skill's home and layer keep only data${limit}. Set aside in ${folder}: ${named.join(", ")}${more}.`];
    },
  };
}
