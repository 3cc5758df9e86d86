import path from "node:path";
import { isInside, realPathOf, shortenHome } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { SkillRoot } from "../format/skill.js";
import { type Diagnostic, errorOf, type Problem, warningOf } from "../format/skill.js";

/** Folders that hold many unrelated things. Trusting links into one would let any of them supply a skill. */
const WIDE_FOLDERS = /^(projects?|code|src|dev|work|repos?|git|github|documents|desktop|downloads|项目|文档|桌面|下载)$/i;

export function trustedLinkTargets(context: Context): string[] {
  return (context.config.skills?.load?.allowSymlinkTargets ?? []).map(realPathOf);
}

/** Why a folder link from `root` to the real path `target` is refused, or undefined where it is allowed. */
export function refuseLink(
  root: SkillRoot,
  realRoot: string,
  target: string,
  trusted: readonly string[],
): Diagnostic | undefined {
  if (root.links === "anywhere" || isInside(realRoot, target)) return undefined;
  if (root.links === "trusted" && trusted.some((folder) => isInside(folder, target))) return undefined;
  const register = `\`skillmoat skills link ${target}\``;
  const hint =
    root.links === "trusted"
      ? `If you trust it, add "${target}" to skills.load.allowSymlinkTargets, or run ${register}.`
      : `This root never follows such links. Copy the folder in, or run ${register}.`;
  return errorOf("link_escapes", `It is a link to ${target}, outside its skills folder.`, hint);
}

export function wideTargetProblems(trusted: readonly string[], homeDir: string): Problem[] {
  const home = trusted.length === 0 ? homeDir : realPathOf(homeDir);
  const isWide = (folder: string): boolean =>
    isInside(folder, home) ||
    path.dirname(folder) === path.parse(folder).root ||
    (path.dirname(folder) === home && WIDE_FOLDERS.test(path.basename(folder)));
  return trusted.filter(isWide).map((folder) => {
    const message = `skills.load.allowSymlinkTargets trusts all of ${shortenHome(folder, home)}, so a link can load anything in it.`;
    return { path: folder, ...warningOf("wide_link_target", message, "Name the one folder that holds your skills instead.") };
  });
}
