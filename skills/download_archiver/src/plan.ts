import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../../src/core/base/errors.js";
import { findDownloads } from "./downloads.js";
import { type FileSet, findFileSets } from "./file-sets.js";
import { freeName } from "./free-name.js";
import { categoryOf, type Rules } from "./rules.js";
import { Stop } from "./stop.js";

export interface Item {
  source: string;
  target?: string;
  action: "planned" | "skipped" | "failed";
  category?: string;
  reason?: string;
}

/** Dotfiles, Office's lock files, and the files that Windows hides with an attribute. */
const HIDDEN = /^(\.|~\$|(desktop\.ini|thumbs\.db)$)/i;

function listEntries(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    const errno = errnoOf(error);
    if (errno === "ENOENT") throw new Stop("folder_missing", folder, `${folder} does not exist. Check target_dir.`);
    if (errno === "ENOTDIR") throw new Stop("not_a_folder", folder, `${folder} is not a folder. Check target_dir.`);
    throw new Stop(
      errno === "EACCES" || errno === "EPERM" ? "permission_denied" : "io_error",
      folder,
      `${folder} can't be read (${errno}).`,
    );
  }
}

interface Destination {
  prefix: string;
  exists: boolean;
  /** Why no file can be moved into this folder. */
  obstacle?: string;
  planned: Set<string>;
}

function inspectDestination(prefix: string, category: string): Destination {
  const destination: Destination = { prefix: path.join(prefix, category, path.sep), exists: true, planned: new Set() };
  if (destination.prefix === prefix) return { ...destination, obstacle: "already_in_place" };
  let folder = prefix;
  for (const part of category.split("/")) {
    folder = path.join(folder, part);
    const stats = fs.lstatSync(folder, { throwIfNoEntry: false });
    if (stats === undefined) return { ...destination, exists: false };
    if (!stats.isDirectory())
      return { ...destination, obstacle: stats.isSymbolicLink() ? "category_is_a_link" : "category_is_a_file" };
  }
  return destination;
}

/** One item for each file directly in the folder, saying where it should go or why it stays. */
export function planMoves(folder: string, rules: Rules, rulesFile: string): Item[] {
  const prefix = path.join(folder, path.sep);
  const entries = listEntries(folder);
  const files = entries.filter((entry) => !entry.isDirectory());
  const fileNames = files.map(({ name }) => name);
  const folderNames = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const downloads = findDownloads(prefix, [...fileNames, ...folderNames]);
  const running = downloads.filter(({ isRunning }) => isRunning);
  const unfinished = new Set(running.flatMap((download) => [...download.files]));
  const awaited = running.flatMap(({ finalNames }) => [...finalNames]);
  const stopped = downloads.filter(({ isRunning }) => !isRunning).map((download) => [...download.files]);
  const sets = findFileSets([...fileNames, ...awaited], folderNames, stopped);
  const destinations = new Map<string, Destination>();
  const categories = new Map(fileNames.map((name) => [name, categoryOf(sets.get(name)?.main ?? name, rules)]));
  // Leave a file that has a category folder's name: moving it would free the name, so a second run would move more files.
  const neededNames = new Set([...new Set(categories.values())].map((category) => category.split("/")[0]));

  function reasonToStay(entry: fs.Dirent): string | undefined {
    const { name } = entry;
    if (entry.isSymbolicLink()) return "symlink";
    if (HIDDEN.test(name)) return "hidden";
    if (!entry.isFile()) return "not_a_file";
    if (unfinished.has(name)) return "partial_download";
    if (name.includes("\uFFFD") && !fs.existsSync(prefix + name)) return "name_not_utf8";
    if (prefix + name === rulesFile) return "rules_file";
    return neededNames.has(name) ? "named_like_a_category" : undefined;
  }

  function proposeMove(name: string, source: string): Item {
    const category = categories.get(name) as string;
    const destination = destinations.get(category) ?? inspectDestination(prefix, category);
    destinations.set(category, destination);
    if (destination.obstacle) return { source, action: "skipped", category, reason: destination.obstacle };
    const isTaken = (candidate: string): boolean =>
      destination.planned.has(candidate) ||
      (destination.exists && fs.lstatSync(destination.prefix + candidate, { throwIfNoEntry: false }) !== undefined);
    // A set's files find each other by name, so none can be renamed.
    if (sets.has(name) && isTaken(name)) return { source, action: "skipped", reason: "part_of_a_set" };
    const newName = isTaken(name) ? freeName(name, fs.lstatSync(source).mtime, isTaken) : name;
    destination.planned.add(newName);
    return { source, target: destination.prefix + newName, action: "planned", category };
  }

  const items = files.map((entry): Item => {
    const source = prefix + entry.name;
    const reason = reasonToStay(entry);
    try {
      return reason === undefined ? proposeMove(entry.name, source) : { source, action: "skipped", reason };
    } catch (error) {
      return { source, action: "failed", reason: errnoOf(error) === "EACCES" ? "permission_denied" : "io_error" };
    }
  });
  if (sets.size === 0) return items;

  const staying = fileNames.filter((_name, index) => items[index]?.action !== "planned");
  const heldSets = new Set<FileSet | undefined>([...staying, ...folderNames, ...awaited].map((name) => sets.get(name)));
  heldSets.delete(undefined);
  return items.map((item, index) => {
    const isHeld = item.action === "planned" && heldSets.has(sets.get(fileNames[index] ?? ""));
    return isHeld ? { source: item.source, action: "skipped", reason: "part_of_a_set" } : item;
  });
}
