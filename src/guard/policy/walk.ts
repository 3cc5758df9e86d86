import type { Analysis, Argument, Assignment, Doubt, ShellOperand, SystemView } from "./analysis.js";
import type { Dialect } from "./interpreters.js";

/** The folders that a command may run in: there can be several, since a `cd` can fail. Undefined is an unknown folder. */
export type Folders = readonly (string | undefined)[];

/** The state of one pass over a command. */
export interface Walk {
  systemView: SystemView;
  found: Analysis;
  /** Judged last, because an `export` anywhere in the command applies to every assignment to that name. */
  assignments: Assignment[];
  /** How many wrappers and shells enclose this point. */
  depth: number;
  /** Shell text that has been found but not yet parsed. The parser is loaded only if there is some. */
  scripts: { text: string; dialect: Dialect; cwds: Folders; depth: number }[];
}

export function doubt(walk: Walk, kind: Doubt["kind"], part: string, why: string): void {
  walk.found.doubts.push({ kind, part, why });
}

export function doubtUnnamed(walk: Walk, part: string, why: string): void {
  walk.found.doubts.push({ kind: "hidden", part, why, runsUnnamed: true });
}

export function noteOperand(walk: Walk, word: Argument | undefined, cwds: Folders, use: ShellOperand["use"]): void {
  if (word !== undefined) for (const cwd of cwds) walk.found.shellOperands.push({ word, cwd, use });
}

const MAX_FOLDERS = 8;

export function anyOf(...lists: Folders[]): Folders {
  const folders = [...new Set(lists.flat())];
  return folders.length > MAX_FOLDERS ? [undefined] : folders;
}
