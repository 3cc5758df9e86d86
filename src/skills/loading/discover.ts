import fs from "node:fs";
import path from "node:path";
import { errnoOf, messageOf } from "../../core/base/errors.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { SkillRoot } from "../format/skill.js";
import {
  CODEX_FILE,
  type Diagnostic,
  errorOf,
  isSameStamp,
  isSkillFile,
  ORIGIN_FILE,
  type Problem,
  type Stamp,
  warningOf,
} from "../format/skill.js";
import { PROJECT_FOLDERS } from "./agent-host-roots.js";
import type { CachedFolder } from "./folder-cache.js";
import { stampOf } from "./folder-stamp.js";
import { hiddenSkillProblems } from "./hidden-skills.js";
import { refuseLink } from "./links.js";

const MAX_DEPTH = 6;
/** How far past the depth limit the search goes on, only to report skills that are too deep. */
const REPORT_DEPTH = 12;
const MAX_PLAIN_FOLDERS = 20_000;
const MAX_FOLDERS_BEYOND = 500;
const MISNAMED_FILE = /^(skill\.md\.txt|skills\.md|skill\.(txt|markdown|mdx)|manifest\.ya?ml\.txt)$/i;

/** A folder that holds a skill's files. */
export interface Candidate {
  /** Its path below the root. */
  at: string;
  path: string;
  realPath: string;
  /** Set if the cache entry is still valid. */
  cached?: CachedFolder;
  /** Set if the folder has to be read: its entries, and its stamp from before the read if the result may be cached. */
  unread?: { names: string[]; files: string[]; stamp: Stamp | undefined };
}

export interface Discovery {
  candidates: Candidate[];
  problems: Problem[];
  /** Searched folders that are not skills. A new skill could appear in any of them. */
  plainFolders: string[];
  /** Whether an install or a Workshop apply is running in this root, or was interrupted. */
  hasOpenChange: boolean;
}

const LOOK_DEPTH = 3;
const LOOK_WIDTH = 30;

const isWorkFolder = (name: string): boolean => name.startsWith(".skillmoat-change");

/**
 * Whether a link is broken because its target is being replaced. A linked skill is replaced at the target, which may be outside
 * every root.
 */
function leadsToOpenChange(link: string): boolean {
  try {
    return fs.readdirSync(path.dirname(realPathOf(link))).some(isWorkFolder);
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return false;
  }
}

/** Finds the skill folders below a root. Anything that looks like a skill but is skipped is reported as a problem. */
export function discover(
  root: SkillRoot,
  realRoot: string,
  trusted: readonly string[],
  cache: ReadonlyMap<string, CachedFolder>,
): Discovery {
  const found: Discovery = { candidates: [], problems: [], plainFolders: [], hasOpenChange: false };
  const linkTargets = root.linksWithin === undefined ? trusted : [...trusted, realPathOf(root.linksWithin)];
  const entered = new Set<string>();
  const pathOf = (at: string): string => (at === "" ? root.dir : root.dir + path.sep + at);
  const report = (at: string, diagnostic: Diagnostic): void => void found.problems.push({ path: pathOf(at), ...diagnostic });
  let foldersBeyond = 0;

  function visit(at: string, realPath: string, depth: number): void {
    const cached = cache.get(at);
    if (depth > 0 && cached !== undefined && isSameStamp(stampOf(realPath, cached.files), cached.stamp)) {
      found.candidates.push({ at, path: pathOf(at), realPath, cached });
      return;
    }
    const listedAt = Date.now();
    const entries = fs.readdirSync(realPath, { withFileTypes: true });
    const names = entries.map(({ name }) => name);
    found.hasOpenChange ||= names.some(isWorkFolder);
    const isSkill = names.some(isSkillFile);
    if (isSkill) take(at, realPath, depth, entries, listedAt);
    else if (names.some((name) => MISNAMED_FILE.test(name)) && depth > 0) {
      const name = names.find((candidate) => MISNAMED_FILE.test(candidate));
      report(at, errorOf("misnamed_file", `It has ${name}, which is not read.`, "Rename it to SKILL.md or manifest.yml."));
    }
    // A SKILL.md dropped straight into a root must not hide the skills beside it.
    if (!isSkill || depth === 0) descend(at, realPath, depth, entries, isSkill && root.source === "openclaw-extra");
  }

  function take(at: string, realPath: string, depth: number, entries: fs.Dirent[], listedAt: number): void {
    if (depth > MAX_DEPTH) {
      report(at, errorOf("too_deep", `It lies more than ${MAX_DEPTH} folders below its root.`, "Move it higher up."));
    } else if (depth === 0 && root.source === "openclaw-workshop") {
      report(
        at,
        errorOf("stray_skill_file", "A skill file lies directly in the Workshop's folder.", "Give it a folder of its own."),
      );
    } else {
      const names = entries.map(({ name }) => name);
      const mayExist = (file: string): boolean => entries.some((entry) => entry.name === path.dirname(file) && !entry.isFile());
      const files = [...names.filter(isSkillFile), ...[ORIGIN_FILE, CODEX_FILE].filter(mayExist)];
      const stamp = depth === 0 ? undefined : stampOf(realPath, files, listedAt);
      const unread = { names, files, stamp };
      found.candidates.push({ at, path: pathOf(at), realPath, unread });
    }
  }

  function descend(at: string, realPath: string, depth: number, entries: fs.Dirent[], isOwnSkill: boolean): void {
    const children = entries.filter(
      (entry) => (entry.isDirectory() || entry.isSymbolicLink()) && entry.name[0] !== "." && entry.name !== "node_modules",
    );
    const isBeyond = depth > MAX_DEPTH && (depth >= REPORT_DEPTH || ++foldersBeyond > MAX_FOLDERS_BEYOND);
    if (isBeyond || entered.size >= MAX_PLAIN_FOLDERS) {
      const limit = isBeyond ? `${MAX_DEPTH} levels` : `${MAX_PLAIN_FOLDERS} folders`;
      const diagnostic = warningOf(
        "not_searched",
        `Its subfolders are past the limit of ${limit}.`,
        "Move any skills in it higher up.",
      );
      if (children.length > 0) report(at, diagnostic);
      return;
    }
    entered.add(realPath);
    if (depth < MAX_DEPTH) found.plainFolders.push(realPath);
    for (const entry of isOwnSkill ? [] : entries) {
      // `.system` holds Codex's built-in skills, which work only in Codex.
      if (entry.name === ".system" && root.source === "codex-personal") continue;
      if (entry.name[0] === "." && entry.isDirectory())
        found.problems.push(...hiddenSkillProblems(path.join(pathOf(at), entry.name)));
    }
    for (const child of children) {
      const childAt = at === "" ? child.name : at + path.sep + child.name;
      try {
        const named = realPath + path.sep + child.name;
        const target = child.isSymbolicLink() ? follow(childAt, named, realPath) : named;
        if (target === undefined || entered.has(target)) continue;
        // An extra folder that is itself a skill may keep samples deep inside; those are not skills of their own.
        if (!isOwnSkill || child.name === "skills" || fs.readdirSync(target).some(isSkillFile)) visit(childAt, target, depth + 1);
      } catch (error) {
        found.hasOpenChange ||= child.isSymbolicLink() && leadsToOpenChange(realPath + path.sep + child.name);
        report(childAt, unreadableFolder(error));
      }
    }
  }

  function follow(at: string, link: string, parent: string): string | undefined {
    const target = fs.realpathSync.native(link);
    if (!fs.statSync(target).isDirectory()) return undefined;
    const refused =
      refuseLink(root, realRoot, target, linkTargets) ??
      (isInside(target, parent)
        ? errorOf("link_loop", "It is a link back to a folder that holds it.", "Remove the link.")
        : undefined);
    if (refused === undefined) return target;
    report(at, refused);
    return undefined;
  }

  try {
    visit("", realRoot, 0);
  } catch (error) {
    report("", unreadableFolder(error));
  }
  return found;
}

export function unreadableFolder(error: unknown): Diagnostic {
  const errno = errnoOf(error);
  if (errno === "ELOOP") return errorOf("link_loop", "It is a link that leads back to itself.", "Remove the link.");
  if (errno === "ENOENT")
    return errorOf("broken_link", "It leads to a folder that does not exist.", "Repair or remove the link.");
  return errorOf(
    "unreadable_folder",
    `It can't be read: ${messageOf(error)}.`,
    "Check that it is a folder and that you may read it.",
  );
}

/** Whether a folder seems to contain a skill. The search is shallow and may miss one, so it is only for notices. */
export function holdsSkill(folder: string, depth = LOOK_DEPTH): boolean {
  try {
    const entries = fs.readdirSync(folder, { withFileTypes: true });
    if (entries.some(({ name }) => isSkillFile(name))) return true;
    const subfolders = entries.filter((entry) => !entry.isFile()).slice(0, LOOK_WIDTH);
    return depth > 0 && subfolders.some(({ name }) => holdsSkill(path.join(folder, name), depth - 1));
  } catch {
    return false;
  }
}

export function workspaceSkillRoots(workspace: string): string[] {
  const parents = ["", ".agents", ...Object.values(PROJECT_FOLDERS)];
  return parents.map((parent) => path.join(workspace, parent, "skills")).filter((folder) => fs.existsSync(folder));
}
