import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../../core/base/errors.js";
import { isInside, realPathOf } from "../../../core/base/paths.js";

/**
 * One protected path. The deepest rule above a file decides whether it is hidden, and any read-only rule above it makes it
 * read-only.
 */
export interface PathRule {
  /** The real path, which need not exist. */
  path: string;
  /** The path as configured, before links are resolved. `path` is where it leads. */
  named: string;
  /** `open` overrides an outer `hidden` rule, for a workspace inside a state folder. `read-only` overrides one too. */
  effect: "hidden" | "read-only" | "open";
  /** For messages: "skillmoat's state", "a skill root". */
  what: string;
  /** Whether an empty folder may stand in while the path is missing. */
  placeholder: boolean;
}

export type MakeRule = (named: string, effect: PathRule["effect"], what: string, placeholder?: boolean) => PathRule;

/** Makes many rules at once, resolving each of their shared parent folders only once. */
export function ruleMaker(): MakeRule {
  const seen = new Map<string, Resolved>();
  const resolve = (file: string): Resolved => {
    const parent = path.dirname(file);
    const resolved =
      seen.get(file) ?? (parent === file ? { real: file, exists: true } : stepInto(resolve(parent), path.basename(file)));
    seen.set(file, resolved);
    return resolved;
  };
  return (named, effect, what, placeholder = false) => ({ path: resolve(named).real, named, effect, what, placeholder });
}

export const pathRule: MakeRule = (...parts) => ruleMaker()(...parts);

interface Resolved {
  real: string;
  exists: boolean;
}

function stepInto(folder: Resolved, name: string): Resolved {
  const file = path.join(folder.real, name);
  const stats = folder.exists ? statIfReachable(file) : undefined;
  if (!stats?.isSymbolicLink()) return { real: file, exists: stats !== undefined };
  try {
    return { real: realPathOf(file), exists: true };
  } catch (error) {
    // If this user can't resolve the link, neither can their sandbox.
    if (errnoOf(error) === "EACCES" || errnoOf(error) === "ELOOP") return { real: file, exists: false };
    throw error;
  }
}

export function statIfReachable(file: string, subject: "target" | "link" = "link"): fs.Stats | undefined {
  try {
    const stat = subject === "link" ? fs.lstatSync : fs.statSync;
    return stat(file, { throwIfNoEntry: false });
  } catch (error) {
    if (["EACCES", "ELOOP", "ENOTDIR"].includes(errnoOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** The rule that forbids this use of a real path, if any does. */
export function ruleAgainst(
  rules: readonly PathRule[],
  realPath: string,
  use: "read" | "write",
  platform: NodeJS.Platform = process.platform,
): PathRule | undefined {
  const fold = (file: string): string => (platform === "darwin" ? file.toLowerCase() : file);
  const over = rules.filter((rule) => isInside(fold(rule.path), fold(realPath)));
  const depth = Math.max(...over.map((rule) => rule.path.length));
  const hidden = over.find((rule) => rule.effect === "hidden" && rule.path.length === depth);
  return hidden ?? (use === "write" ? over.find((rule) => rule.effect === "read-only") : undefined);
}

/** The folders strictly between `outer` and `inner`, outermost first. */
export function foldersBetween(outer: string, inner: string): string[] {
  const parent = path.dirname(inner);
  return parent === outer || parent === inner || !isInside(outer, parent) ? [] : [...foldersBetween(outer, parent), parent];
}
