import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { errnoOf } from "../../core/base/errors.js";
import { statOf } from "../../core/base/paths.js";
import { isRunning, processMark } from "../../core/base/process-mark.js";
import { readTextIfPresent } from "../../core/base/read-file.js";

const MAX_LIST_BYTES = 1024 * 1024;
/** The folders to remove, each a JSON string on its own line. Processes append to it, so its version is in its name. */
const LIST = "v1-made.jsonl";
/** Earlier releases wrote the same lines under a name without a version. */
const READABLE_LISTS = [LIST, "made.jsonl"];

/*
 * Removing a folder on the machine also removes its mount in every sandbox, so a placeholder may be removed only when no run
 * relies on it. Each run marks itself with `hold-<process>-…`, and one that cleans up with `sweep-<process>-…`. Both write their
 * mark before looking for others, so of any two, at least one sees the other.
 */

/** Makes the missing folders. The returned function removes them again, unless they gained content or are still needed. */
export async function holdPlaceholders(folders: readonly string[], sandboxesDir: string, keep: boolean): Promise<() => void> {
  const registry = path.join(sandboxesDir, ".placeholders");
  const list = path.join(registry, LIST);
  fs.mkdirSync(registry, { recursive: true, mode: 0o700 });
  const suffix = `${processMark().replace(":", "_")}-${Math.random().toString(36).slice(2)}`;
  const hold = path.join(registry, `hold-${suffix}`);
  const sweep = path.join(registry, `sweep-${suffix}`);
  fs.writeFileSync(hold, "");
  try {
    while (isMarked(registry, "sweep")) await delay(2);
    const made = folders.flatMap(makeFolder);
    // A container keeps its mounts after the run, so its placeholders are never removed.
    if (keep) forgetLists(registry);
    else if (made.length > 0) fs.appendFileSync(list, made.map((folder) => `${JSON.stringify(folder)}\n`).join(""));
  } catch (error) {
    fs.unlinkSync(hold);
    throw error;
  }
  return () => {
    fs.renameSync(hold, sweep);
    try {
      if (!isMarked(registry, "hold")) removeListed(registry);
    } finally {
      fs.unlinkSync(sweep);
    }
  };
}

/** Returns the folders that it had to make, outermost first. */
function makeFolder(folder: string): string[] {
  if (statOf(folder, "link")) return [];
  const parents = makeFolder(path.dirname(folder));
  return fs.mkdirSync(folder, { recursive: true }) === undefined ? parents : [...parents, folder];
}

function removeListed(registry: string): void {
  const lists = READABLE_LISTS.map((name) => readTextIfPresent(path.join(registry, name), MAX_LIST_BYTES) ?? "");
  const lines = lists.flatMap((list) => list.split("\n")).filter((line) => line.endsWith('"'));
  for (const line of lines.sort((a, b) => b.length - a.length)) removeIfEmpty(JSON.parse(line) as string);
  forgetLists(registry);
}

function forgetLists(registry: string): void {
  for (const name of READABLE_LISTS) fs.rmSync(path.join(registry, name), { force: true });
}

function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch (error) {
    if (!["ENOTEMPTY", "EEXIST", "ENOENT", "ENOTDIR", "EBUSY", "EACCES"].includes(errnoOf(error) ?? "")) throw error;
  }
}

function isMarked(registry: string, role: "hold" | "sweep"): boolean {
  return fs.readdirSync(registry).some((name) => {
    const [prefix, owner = ""] = name.split("-");
    if (prefix !== role) return false;
    if (isRunning(owner.replace("_", ":"))) return true;
    fs.rmSync(path.join(registry, name), { force: true });
    return false;
  });
}
