import path from "node:path";
import { refusal } from "../../../core/base/errors.js";
import { isInside } from "../../../core/base/paths.js";
import { foldersBetween, type PathRule, pathRule, ruleAgainst, statIfReachable } from "./path-rules.js";
import type { Layout, Mount } from "./profile.js";

/** A real host path that the sandbox should see, with whatever is protected inside it taken away. */
export interface Share {
  source: string;
  target: string;
  access: "ro" | "rw";
}

/** Turns shares into mounts. A share that lies in a hidden path is the caller's decision, and is shown. */
export function layOut(shares: readonly Share[], rules: readonly PathRule[], ready: readonly Mount[] = []): Layout {
  const parts = shares.map((share) => layOutShare(share, rules));
  const byTarget = new Map<string, Mount>();
  for (const mount of [...ready, ...parts.flatMap((part) => part.mounts)]) {
    const rival = byTarget.get(mount.target);
    if (rival?.source !== mount.source || STRICTNESS[mount.access] > STRICTNESS[rival.access]) byTarget.set(mount.target, mount);
  }
  return {
    mounts: [...byTarget.values()].sort((a, b) => a.target.length - b.target.length),
    placeholders: [...new Set(parts.flatMap((part) => part.placeholders))],
    forbidden: [...new Set(parts.flatMap((part) => part.forbidden))],
  };
}

const STRICTNESS = { rw: 0, ro: 1, hidden: 2 };

function layOutShare(share: Share, allRules: readonly PathRule[]): Layout {
  const { source } = share;
  const locked = allRules.some((rule) => rule.effect === "read-only" && isInside(rule.path, source));
  const root: Mount = { ...share, access: locked ? "ro" : share.access, kind: kindOf(source) };
  const layout: Layout = { mounts: [root], placeholders: [], forbidden: [] };
  const candidates = root.access === "rw" ? [...allRules, ...linkRules(source, allRules)] : allRules;
  const rules = candidates.filter((rule) => rule.path !== source && isInside(source, rule.path));
  const accessAt = (file: string): Mount["access"] => {
    if (ruleAgainst(rules, file, "read")) return "hidden";
    return ruleAgainst(rules, file, "write") ? "ro" : root.access;
  };
  const add = (file: string, access: Mount["access"]): void => {
    layout.mounts.push({
      source: file,
      target: path.posix.join(share.target, file.slice(source.length)),
      access,
      kind: kindOf(file),
    });
  };
  const pinWayTo = (file: string): void => {
    // A folder that is a mount point cannot be renamed, which would carry the protection away with it.
    for (const folder of foldersBetween(source, file)) if (accessAt(folder) === "rw") add(folder, "rw");
  };

  for (const rule of rules) {
    const [outer, access] = [accessAt(path.dirname(rule.path)), accessAt(rule.path)];
    if (access === outer) continue;
    const reserved = outer === "rw" && rule.placeholder;
    if (reserved) layout.placeholders.push(rule.path);
    if (reserved || statIfReachable(rule.path)) {
      pinWayTo(rule.path);
      add(rule.path, access);
    } else if (outer === "rw") layout.forbidden.push(rule.path);
  }
  return layout;
}

/** No mount can hold a link in place, so the folder that contains a link on the way to a protected path is locked. */
function linkRules(source: string, rules: readonly PathRule[]): PathRule[] {
  return rules.flatMap((rule) => {
    if (rule.effect === "open" || rule.named === rule.path) return [];
    const steps = [...foldersBetween(path.parse(rule.named).root, rule.named), rule.named];
    return steps.flatMap((step) => {
      if (!statIfReachable(step)?.isSymbolicLink()) return [];
      const holder = pathRule(path.dirname(step), "read-only", rule.what);
      if (!isInside(source, holder.path) || ruleAgainst(rules, holder.path, "write")) return [];
      if (holder.path !== source) return [holder];
      throw refusal(
        "unprotectable_link",
        `${step} is a link that leads to ${rule.what}, and a sandbox that can write ${source} could replace it.`,
        "Put a real folder in place of the link, or make a narrower folder writable.",
      );
    });
  });
}

function kindOf(file: string): Mount["kind"] {
  return (statIfReachable(file)?.isDirectory() ?? true) ? "folder" : "file";
}

/** The mount that decides what a path inside the sandbox is. */
export function mountAt(mounts: readonly Mount[], target: string): Mount | undefined {
  return mounts.findLast((mount) => isInside(mount.target, target));
}
