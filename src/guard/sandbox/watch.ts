// A mount can't protect a path that does not exist, so such paths are checked after the run. The list is saved first, so that if
// skillmoat is killed, the next process finishes the check.

import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { messageOf } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { inertLine } from "../../core/base/inert-text.js";
import { isInside, statOf } from "../../core/base/paths.js";
import { isRunning, processMark } from "../../core/base/process-mark.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { findAgentFiles, isEmptyAgentFolder } from "./nested-agent-files.js";
import { foldersBetween, statIfReachable } from "./profile/path-rules.js";
import type { Mount, SandboxProfile } from "./profile/profile.js";

const REGISTRY = ".watches";
/** The format's version, then the owning process. */
const RECORD_NAME = /^v1-(\d+)_(\d*)-\w+\.json$/;
const MAX_RECORD_BYTES = 64 * 1024 * 1024;
/** Some disks round a file's times down this far. */
const CLOCK_SLACK_MS = 2000;

interface Watch {
  startedAt: number;
  /** Protected paths that were missing. */
  missing: string[];
  /** Writable folders that are searched for agent files, and the paths in them that the command cannot write. */
  roots: string[];
  guarded: string[];
  /** The agent files that were there, with the time of their last change. */
  known: Record<string, number>;
}

interface Settled {
  /** Paths that were renamed. */
  moved: string[];
  notices: string[];
}

/** Notes what is there before a run. The returned function sets aside what appeared, and returns the notices. */
export function watchProtectedPaths(profile: SandboxProfile, sandboxesDir: string): () => string[] {
  // A file that appeared since the profile was made is the user's, not the command's.
  const missing = profile.forbidden.filter((file) => statIfReachable(file) === undefined);
  const writable = profile.scope ? profile.mounts.filter(writesRealFolder).map(({ source }) => source) : [];
  const roots = [...new Set(writable)].filter((root) => !writable.some((outer) => outer !== root && isInside(outer, root)));
  if (missing.length + roots.length === 0) return () => [];
  const guarded = profile.mounts.filter(({ access }) => access !== "rw").map(({ source }) => source);
  const present = roots.flatMap((root) => findAgentFiles(root, new Set(guarded)));
  const known = Object.fromEntries(present.map(({ file, changedAt }) => [file, changedAt]));
  const watch: Watch = { startedAt: Date.now(), missing, roots, guarded, known };
  const record = ownRecord(sandboxesDir);
  writeAtomically(record, JSON.stringify(watch), { durable: false });
  return () => {
    const { notices } = settle(watch, "while the sandbox ran");
    fs.rmSync(record, { force: true });
    return notices;
  };
}

/** Finishes the checks of runs whose skillmoat was killed. */
export function settleKilledRuns(sandboxesDir: string): Settled {
  const registry = path.join(sandboxesDir, REGISTRY);
  const outcomes = (statOf(registry) ? fs.readdirSync(registry) : []).flatMap((name) => {
    const owner = RECORD_NAME.exec(name);
    if (owner === null || isRunning(`${owner[1]}:${owner[2]}`)) return [];
    const record = path.join(registry, name);
    const watch = readWatch(record);
    const outcome = watch ? [settle(watch, "during or after a sandboxed command whose skillmoat was killed")] : [];
    fs.rmSync(record, { force: true });
    return outcome;
  });
  return { moved: outcomes.flatMap(({ moved }) => moved), notices: outcomes.flatMap(({ notices }) => notices) };
}

/** The profile as if these files had never existed: their mounts are dropped, and a command may not create them again. */
export function withoutFiles(profile: SandboxProfile, files: readonly string[]): SandboxProfile {
  const mounts = profile.mounts.filter(({ source }) => !files.some((file) => isInside(file, source)));
  const writable = files.filter((file) => mounts.some((mount) => writesRealFolder(mount) && isInside(mount.source, file)));
  return { ...profile, mounts, forbidden: [...new Set([...profile.forbidden, ...writable])] };
}

function writesRealFolder({ access, kind, role, overlay }: Mount): boolean {
  return access === "rw" && kind === "folder" && role === undefined && overlay === undefined;
}

function ownRecord(sandboxesDir: string): string {
  return path.join(sandboxesDir, REGISTRY, `v1-${processMark().replace(":", "_")}-${newId("run")}.json`);
}

function readWatch(record: string): Watch | undefined {
  const text = readTextIfPresent(record, MAX_RECORD_BYTES);
  // A power cut can leave a record incomplete, and that must not block every later command.
  return text?.endsWith("}}") ? (JSON.parse(text) as Watch) : undefined;
}

function settle({ startedAt, missing, roots, guarded, known }: Watch, when: string): Settled {
  const outcome: Settled = { moved: [], notices: [] };
  const setAside = (file: string): void => {
    const aside = `${file}.${newId("refused")}`;
    const appeared = `${file} is a protected path and appeared ${when}.`;
    try {
      fs.renameSync(file, aside);
      outcome.moved.push(file);
      outcome.notices.push(`${appeared} It was renamed to ${aside}. If you made it yourself, rename it back.`);
    } catch (error) {
      if (statIfReachable(file)) outcome.notices.push(`${appeared} Check it, as it could not be renamed: ${messageOf(error)}`);
    }
  };
  for (const file of missing) if (statIfReachable(file) && !isEmptyAgentFolder(file)) setAside(firstLinkTo(file) ?? file);

  const entries = roots.flatMap((root) => findAgentFiles(root, new Set(guarded)));
  const touched = entries.filter(({ file, changedAt }) => changedAt !== known[file] && changedAt >= startedAt - CLOCK_SLACK_MS);
  for (const top of new Set(touched.map((entry) => entry.top))) {
    if (entries.every((entry) => entry.top !== top || entry.isFolder)) continue;
    const isNew = known[top] === undefined && touched.some(({ file }) => file === top);
    if (isNew) setAside(top);
    else
      outcome.notices.push(`${top} changed ${when}. Agents run what it says, unconfined, so check it before starting one there.`);
  }
  // The command chose these file names, so escape them.
  return { ...outcome, notices: outcome.notices.map((notice) => inertLine(notice)) };
}

/** The first symlink among the file's parents. It must be new, and renaming through it would move a file that is elsewhere. */
function firstLinkTo(file: string): string | undefined {
  return foldersBetween(path.parse(file).root, file).find((step) => statIfReachable(step)?.isSymbolicLink());
}
