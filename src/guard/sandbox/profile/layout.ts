import path from "node:path";
import { refusal } from "../../../core/base/errors.js";
import { isInside } from "../../../core/base/paths.js";
import { agentFileRules } from "./agent-files.js";
import { gitDirRules, gitRules } from "./git-rules.js";
import { foldersBetween, type PathRule, pathRule, ruleAgainst, statIfReachable } from "./path-rules.js";
import type { DraftLayer, Layout, Mount, SkillRuntime } from "./profile.js";

/** A real path on the machine that the sandbox should see, minus whatever is protected inside it. */
export interface Share {
  source: string;
  target: string;
  access: "ro" | "rw";
  /** Set where the sandbox writes to a draft of the folder. */
  draft?: DraftLayer;
  role?: NonNullable<Mount["role"]>;
}

/** Turns shares into mounts. A share inside a hidden path is still shown, since the caller asked for it explicitly. */
export function layOut(shares: readonly Share[], rules: readonly PathRule[], ready: readonly Mount[] = []): Layout {
  const parts = shares.map((share) => (share.draft ? layOutDraft(share, share.draft, rules) : layOutShare(share, rules)));
  const byTarget = new Map<string, Mount>();
  for (const mount of [...ready, ...parts.flatMap((part) => part.mounts)]) {
    const competing = byTarget.get(mount.target);
    if (competing?.source !== mount.source || STRICTNESS[mount.access] > STRICTNESS[competing.access])
      byTarget.set(mount.target, mount);
  }
  return {
    mounts: inMountOrder([...byTarget.values()]),
    placeholders: [...new Set(parts.flatMap((part) => part.placeholders))],
    forbidden: [...new Set(parts.flatMap((part) => part.forbidden))],
  };
}

export function inMountOrder(mounts: readonly Mount[]): Mount[] {
  return mounts.toSorted((a, b) => a.target.length - b.target.length);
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
    const mount: Mount = {
      source: file,
      target: path.posix.join(share.target, file.slice(source.length)),
      access,
      kind: kindOf(file),
    };
    if (share.role) mount.role = share.role;
    layout.mounts.push(mount);
  };
  const pinWayTo = (file: string): void => {
    // Make each parent a mount point too, so that it can't be renamed, which would move the protected path out of its rule.
    for (const folder of foldersBetween(source, file)) if (accessAt(folder) === "rw") add(folder, "rw");
  };

  for (const rule of rules) {
    const outer = accessAt(path.dirname(rule.path));
    const access = accessAt(rule.path);
    if (access === outer) continue;
    // A locked folder also gets a placeholder if a path inside it needs one.
    const reserved = outer === "rw" && rules.some((inner) => inner.placeholder && isInside(rule.path, inner.path));
    if (reserved) layout.placeholders.push(rule.path);
    if (reserved || statIfReachable(rule.path)) {
      pinWayTo(rule.path);
      add(rule.path, access);
    } else if (outer === "rw") layout.forbidden.push(rule.path);
  }
  return layout;
}

/**
 * A draft needs no placeholders or pinned parents: changes at protected paths are withheld at apply, and until then no change
 * reaches the real folder.
 */
function layOutDraft({ source, target }: Share, layer: DraftLayer, allRules: readonly PathRule[]): Layout {
  const rules = allRules.filter((rule) => rule.path !== source && isInside(source, rule.path));
  const accessAt = (file: string): Mount["access"] => {
    if (ruleAgainst(rules, file, "read")) return "hidden";
    return ruleAgainst(rules, file, "write") ? "ro" : "rw";
  };
  const mountOf = (file: string): Mount => {
    const below = file.slice(source.length);
    return {
      source: layer.method === "copy" ? layer.files + below : file,
      target: path.posix.join(target, below),
      access: accessAt(file),
      kind: kindOf(file),
      role: layer.method === "copy" ? "private" : "tools",
    };
  };
  const root = mountOf(source);
  if (layer.method === "overlay") root.overlay = { upper: layer.files, work: layer.workDir, shared: layer.shared };
  const guarded = rules
    .map((rule) => rule.path)
    .filter((file) => accessAt(file) !== accessAt(path.dirname(file)) && statIfReachable(mountOf(file).source) !== undefined)
    // An overlay can't be mounted a second time, so a workspace inside a hidden folder is read-only.
    .map((file) => (accessAt(file) === "rw" ? { ...mountOf(file), access: "ro" as const } : mountOf(file)));
  return { mounts: [root, ...guarded], placeholders: [], forbidden: [] };
}

/** A link can't be protected by a mount, so if one is on the way to a protected path, its folder is made read-only. */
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

/** The innermost mount that contains a path inside the sandbox. */
export function mountAt(mounts: readonly Mount[], target: string): Mount | undefined {
  return mounts.findLast((mount) => isInside(mount.target, target));
}

/** The machine's file behind a path inside the sandbox. In an overlay, the draft's version comes before the real one. */
export function fileBehind(mount: Mount, target: string): { file: string; root: string } {
  const below = target.slice(mount.target.length);
  const upper = mount.overlay?.upper;
  const root = upper !== undefined && statIfReachable(upper + below) !== undefined ? upper : mount.source;
  return { file: root + below, root };
}

export function runtimeShares(runtime: SkillRuntime | undefined): Share[] {
  return (runtime?.folders ?? []).map((folder) => ({ ...folder, access: "ro", role: "tools" }));
}

/** What stays read-only in a draft's folders, besides the paths that are protected everywhere. Worktrees are checked at apply. */
export function draftRules(layers: readonly Pick<DraftLayer, "folder" | "isGitDir">[]): PathRule[] {
  return layers.flatMap(({ folder, isGitDir }) =>
    isGitDir ? gitDirRules(folder) : [...gitRules(folder, "ignore", ["modules"]), ...agentFileRules(folder)],
  );
}

export function draftShare(layer: DraftLayer): Share {
  return { source: layer.folder, target: layer.folder, access: "rw", draft: layer };
}
