import type { Answer } from "../api.js";

// A draft's changes as a tree of folders, and the paths to apply when only some changes are selected.

export interface Change {
  path: string;
  from?: string | undefined;
  wholeMoves?: string[] | undefined;
}

export interface TreeNode<C extends Change = Change> {
  path: string;
  /** Its path from its parent. A chain of folders that hold nothing else is one node. */
  name: string;
  children: TreeNode<C>[];
  /** Every change at or below it. */
  changes: C[];
}

export type Review = Answer<"runs/diff">;
export type ReviewedChange = Review["changes"][number];

const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

function tidied<C extends Change>(node: TreeNode<C>): TreeNode<C> {
  const children = node.children.map(tidied);
  const [only] = children;
  const isChain = only !== undefined && only.children.length > 0 && only.changes.length === node.changes.length;
  if (isChain) return { ...only, name: `${node.name}/${only.name}` };
  const isFolder = (child: TreeNode): number => Number(child.children.length > 0);
  return { ...node, children: children.sort((a, b) => isFolder(b) - isFolder(a)) };
}

/** The top-level nodes: the folder's contents if the draft has one folder, and otherwise the folders themselves. */
export function treeOf<C extends Change>(folders: readonly string[], changes: readonly C[]): TreeNode<C>[] {
  const nodes = new Map<string, TreeNode<C>>();
  const roots: TreeNode<C>[] = [];
  function add(path: string, change: C): TreeNode<C> {
    const isRoot = folders.includes(path) || parentOf(path) === "";
    const parent = isRoot ? undefined : add(parentOf(path), change);
    let node = nodes.get(path);
    if (node === undefined) {
      node = { path, name: path.slice(parent ? parent.path.length + 1 : 0), children: [], changes: [] };
      nodes.set(path, node);
      (parent?.children ?? roots).push(node);
    }
    node.changes.push(change);
    return node;
  }
  for (const change of changes) add(change.path, change);
  const [root] = roots;
  if (folders.length !== 1 || root === undefined || roots.length > 1) return roots.map(tidied);
  const holder = { ...root, changes: [] };
  return root.children.length === 0 ? roots : tidied(holder).children;
}

function withAncestors(path: string): string[] {
  return path === "" ? [] : [path, ...withAncestors(parentOf(path))];
}

/**
 * The paths that must not be applied when some changes are excluded. Applying a path also applies everything below it, both ends
 * of a move, the whole of a moved repository, and any change that makes room for it. So a change that depends on an excluded one
 * is blocked too.
 */
export function blockedPaths(changes: readonly Change[], excluded: Iterable<Change>): Set<string> {
  const blocked = new Set<string>();
  const leftOut = new Set<string>();
  const endsOf = ({ path, from = path, wholeMoves = [] }: Change): string[] => [path, from, ...wholeMoves];
  const dependsOnLeftOut = (end: string): boolean => blocked.has(end) || withAncestors(end).some((path) => leftOut.has(path));
  let next = [...excluded];
  let others = changes;
  while (next.length > 0) {
    for (const end of next.flatMap(endsOf)) {
      leftOut.add(end);
      for (const path of withAncestors(end)) blocked.add(path);
    }
    const done = new Set(next);
    others = others.filter((change) => !done.has(change));
    next = others.filter((change) => endsOf(change).some(dependsOnLeftOut));
  }
  return blocked;
}

/**
 * The fewest paths that cover every change that is not blocked. A whole folder's path also covers its own removal or mode change.
 */
export function pathsToApply(nodes: readonly TreeNode[], blocked: ReadonlySet<string>): string[] {
  return nodes.flatMap(({ path, children }) => (blocked.has(path) ? pathsToApply(children, blocked) : [path]));
}
