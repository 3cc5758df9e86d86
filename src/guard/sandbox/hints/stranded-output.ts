// The hint for a command that succeeded, but put a document where no draft holds it.

import fs from "node:fs";
import path from "node:path";
import { isInside } from "../../../core/base/paths.js";
import { mountAt } from "../profile/layout.js";
import { statIfReachable } from "../profile/path-rules.js";
import { startOfLastRun } from "../profile/scopes.js";
import { type Evidence, linesWith, NAME_A_FOLDER, pathInside, scratchTarget, shown } from "./evidence.js";

/** The kinds of file that people ask for, as opposed to a program's working files. */
const DOCUMENT = /\.(pdf|docx?|xlsx?|xlsm|pptx?|od[tsp]|rtf|epub|csv|png|jpe?g|gif|webp|svg|mp[34]|wav|webm|zip|html|md)$/i;
const MAX_ENTRIES = 500;
/** File times are coarser than the clock. */
const CLOCK_SLACK_MS = 20;

export function strandedOutputHint(evidence: Evidence): string | undefined {
  const { profile, outside } = evidence;
  const texts = [...evidence.argv, ...linesWith(/saved|wr[io]t|creat|->/i, evidence)];
  const mentioned = texts.flatMap((text) => text.split(/[\s'"`=<>|;&(),]+/)).filter((name) => DOCUMENT.test(name));
  const isPassing = (file: string): boolean =>
    mountAt(profile.mounts, file) === undefined && ["/tmp", "/var/tmp", outside.homeDir].some((folder) => isInside(folder, file));
  // The last file named is assumed to be the result, and earlier ones intermediate files.
  const last = mentioned.map((name) => pathInside(name, evidence)).at(-1);
  const stranded = last !== undefined && isPassing(last) ? last : newInPrivateFolder(evidence, mentioned);
  if (stranded === undefined) return undefined;
  const [draft] = outside.draftFolders;
  const fix = draft === undefined ? `name their folder ${NAME_A_FOLDER} and write it there` : `write it in ${shown(draft)}`;
  return `${shown(stranded)} is private to the sandbox, so the person won't find it. If it is meant for them, ${fix}.`;
}

/** Looks in the scratch folder, and in the skill's layer and home. */
function newInPrivateFolder(evidence: Evidence, mentioned: readonly string[]): string | undefined {
  const { scope, state, home } = evidence.profile;
  if (scope === undefined) return undefined;
  const since = startOfLastRun(scope) - CLOCK_SLACK_MS;
  const scratch = scratchTarget(evidence);
  const inScratch = scratch && newDocuments(scope.scratch, scratch, ({ ctimeMs }) => ctimeMs >= since)[0];
  if (inScratch || state === undefined) return inScratch;
  // Not the ctime: hard-linking a stored file into the slot changes that.
  const isNew = ({ mtimeMs, birthtimeMs }: fs.Stats): boolean => Math.max(mtimeMs, birthtimeMs) >= since;
  const inLayer = newDocuments(path.join(state.store, "layer"), state.skillFolder, isNew);
  const inHome = home?.isPrivate ? newDocuments(path.join(state.store, "home"), home.path, isNew) : [];
  const stored = [...inLayer, ...inHome];
  // A skill keeps its own CSV, PNG and HTML files there too, so those count only if they are mentioned.
  const names = new Set(mentioned.map((name) => path.posix.basename(name)));
  return stored.find((file) => names.has(path.posix.basename(file)) || !/\.(csv|png|html)$/i.test(file));
}

/** The new documents in `root` and its direct subfolders, as paths inside the sandbox, where `root` is mounted at `target`. */
function newDocuments(root: string, target: string, isNew: (stats: fs.Stats) => boolean): string[] {
  const found: string[] = [];
  const waiting = statIfReachable(root, "target") ? [""] : [];
  let seen = 0;
  for (const folder of waiting) {
    for (const entry of fs.readdirSync(path.join(root, folder), { withFileTypes: true })) {
      const name = path.posix.join(folder, entry.name);
      if (++seen > MAX_ENTRIES) return found;
      if (entry.isDirectory() && folder === "" && !/^(\.|node_modules$)/.test(name)) waiting.push(name);
      const stats = entry.isFile() && DOCUMENT.test(name) ? statIfReachable(path.join(root, name)) : undefined;
      if (stats && isNew(stats)) found.push(path.posix.join(target, name));
    }
  }
  return found;
}
