import { agentFileRules } from "./agent-files.js";
import { gitDirRules, gitRules } from "./git-rules.js";
import type { Share } from "./layout.js";
import type { PathRule } from "./path-rules.js";
import type { DraftLayer } from "./profile.js";

/** What stays read-only in a draft's folders, besides the paths that are protected everywhere. Worktrees are checked at apply. */
export function draftRules(layers: readonly Pick<DraftLayer, "folder" | "isGitDir">[]): PathRule[] {
  return layers.flatMap(({ folder, isGitDir }) =>
    isGitDir ? gitDirRules(folder) : [...gitRules(folder, "ignore", ["modules"]), ...agentFileRules(folder)],
  );
}

export function draftShare(layer: DraftLayer): Share {
  return { source: layer.folder, target: layer.folder, access: "rw", draft: layer };
}
