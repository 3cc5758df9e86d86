import path from "node:path";
import type { Context } from "../../core/context/context.js";
import { splitFrontmatter } from "../../skills/format/frontmatter.js";
import type { Bundle } from "../../skills/scan/bundle.js";
import { textOf } from "../../skills/scan/scan.js";
import { readFolderIfPresent } from "../bundle/read-folder.js";
import { pastChanges } from "../install/change-skill.js";
import { compareBundles, type FileChanges } from "../install/compare.js";
import { newPermissions } from "../install/describe-skill.js";
import { type LocalScan, scanWithWaivers } from "../install/waivers.js";
import { changeReason } from "./pending.js";
import { filesOf, type Proposal, type ProposedFile } from "./proposals.js";
import { overlay } from "./submission.js";

export interface Review extends FileChanges, Pick<LocalScan, "verdict" | "findings"> {
  diff: string;
  newPermissions: string[];
  warnings: string[];
}

const LARGE_DELETION = { share: 0.4, characters: 80 };

/** Models often send a note about a change in place of the changed text, which would wipe the rest. */
function deletionWarnings(base: Bundle | undefined, files: readonly ProposedFile[]): string[] {
  const bodyLines = (text: string): string[] =>
    splitFrontmatter(text)
      .body.split("\n")
      .map((line) => line.trim());
  return files.flatMap(({ path: file, content }) => {
    const existing = base?.files.find((each) => each.path === file);
    const before = bodyLines((existing && textOf(existing)) ?? "");
    const after = new Set(bodyLines(content));
    const total = before.join("").length;
    const lost = before.filter((line) => !after.has(line)).join("").length;
    const isHalved = [...after].join("").length < total / 2;
    if ((lost < LARGE_DELETION.characters && !isHalved) || lost < total * LARGE_DELETION.share) return [];
    return [
      `Large deletion: it removes or rewrites ${Math.round((lost / total) * 100)}% of ${file}. Check that nothing is lost.`,
    ];
  });
}

/** What applying the latest revision would change, or what it changed if it was applied. */
export function reviewOf(context: Context, proposal: Proposal): Review {
  const [applied] = pastChanges(context, "reason", changeReason(proposal));
  const base = proposal.kind === "create" ? undefined : readFolderIfPresent(applied?.keptFolder ?? proposal.folder);
  const files = filesOf(context.store, proposal);
  const result = overlay(base, files);
  const { verdict, findings } = scanWithWaivers(context, result);
  const changes = compareBundles(base ?? { files: [] }, result);
  // A reviewer must be able to read all that would be written, even where no diff can be made.
  const undiffed = files.filter(
    (file) => changes.diff.includes(`${file.path}: rewritten`) || changes.diff.includes(`${file.path}: changed, but`),
  );
  return {
    ...changes,
    diff: changes.diff + undiffed.map(({ path: file, content }) => `+++ b/${file}\n${content.replace(/^/gm, "+")}\n`).join(""),
    verdict,
    findings,
    newPermissions: newPermissions(base, result, path.basename(proposal.folder)),
    warnings: deletionWarnings(base, files),
  };
}
