// Finds the hooks and included configs of the repositories around a draft's changes, without walking the whole folder.

import path from "node:path";
import { isInside, isMangled } from "../../core/base/paths.js";
import type { Machine } from "../../core/config/machine.js";
import type { Checkout, NamedPath } from "../../guard/sandbox/profile/git-config.js";
import { pathsNamedByGit, pointerIn } from "../../guard/sandbox/profile/git-config.js";
import { foldersBetween, pathRule, statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import type { Draft } from "./draft.js";
import { parentOf } from "./draft.js";
import { subfoldersIn } from "./walk.js";

/** The checkout whose config names a path inside that same checkout. Undefined if the path is named from outside. */
type Owner = string | undefined;

export interface NamedByGit {
  /** Adds a checkout that exists only in the draft. */
  add(checkout: Checkout): void;
  /** The checkouts whose config names this path or a folder above it. `isLeaf` says that the draft puts a file or link there. */
  ownersOf(file: string, isLeaf: boolean): Owner[];
  /** The paths that the config and hooks of the real checkout at this folder name. */
  namedAt(folder: string): NamedPath[];
}

function checkoutAt(folder: string): Checkout | undefined {
  const git = `${folder}${path.sep}.git`;
  const stats = statIfReachable(git, "target");
  const gitDir = stats?.isDirectory() ? git : stats && pointerIn(git, folder);
  return gitDir === undefined ? undefined : { folder, gitDir };
}

/** For each changed file, this reads the repositories above it, and those directly inside any drafted folder above it. */
export function namedByGit({ layers }: Draft, machine: Machine): NamedByGit {
  // The named paths, and the folders on the way to them. Both are keyed in lower case, since some disks ignore case.
  const owners = new Map<string, Owner[]>();
  const ancestors = new Map<string, Owner[]>();
  const byCheckout = new Map<string, NamedPath[]>();
  const searched = new Set<string>();

  function put(map: Map<string, Owner[]>, file: string, owner: Owner): void {
    const key = file.toLowerCase();
    map.set(key, [...new Set([...(map.get(key) ?? []), owner])]);
  }

  function note(named: readonly NamedPath[], folder: Owner): void {
    for (const { path: given, isRelative } of named) {
      for (const file of new Set([given, pathRule(given, "open", "").path])) {
        const owner = folder !== undefined && isInside(folder, file) ? folder : undefined;
        put(owners, file, owner);
        // Also protect the path's parent folders: replacing one with a link would redirect the path. An absolute path does not
        // move with its checkout, so the folders above the checkout are protected for it too.
        for (const ancestor of foldersBetween(path.parse(file).root, file)) {
          if (owner !== undefined && !isInside(ancestor, owner)) put(ancestors, ancestor, owner);
          else if (owner === undefined || !isRelative) put(ancestors, ancestor, undefined);
        }
      }
    }
  }

  function add(checkout: Checkout): void {
    const named = pathsNamedByGit(checkout, machine);
    byCheckout.set(checkout.folder, named);
    note(named, checkout.folder);
  }

  function namedAt(folder: string): NamedPath[] {
    if (!byCheckout.has(folder)) {
      const checkout = checkoutAt(folder);
      if (checkout) add(checkout);
      else byCheckout.set(folder, []);
    }
    return byCheckout.get(folder) ?? [];
  }

  function search(folder: string): void {
    if (searched.has(folder)) return;
    searched.add(folder);
    if (folder === "") {
      note(pathsNamedByGit(undefined, machine), undefined);
      return;
    }
    search(parentOf(folder));
    if (isMangled(folder) || /[\\/]\.git([\\/]|$)/.test(folder) || !statIfReachable(folder)?.isDirectory()) return;
    namedAt(folder);
    if (!layers.some((layer) => isInside(layer.folder, folder))) return;
    for (const name of subfoldersIn(folder)) namedAt(folder + path.sep + name);
  }

  function ownersOf(file: string, isLeaf: boolean): Owner[] {
    search(parentOf(file));
    if (owners.size === 0) return [];
    const key = file.toLowerCase();
    const found = isLeaf ? [...(ancestors.get(key) ?? [])] : [];
    for (let step = key; step !== ""; step = parentOf(step)) found.push(...(owners.get(step) ?? []));
    return found;
  }

  return { add, ownersOf, namedAt };
}
