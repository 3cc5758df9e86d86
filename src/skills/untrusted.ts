import fs from "node:fs";
import path from "node:path";
import { shellQuote } from "../base/inert-text.js";
import { realPathOf } from "../base/paths.js";
import type { Context } from "../context/context.js";
import { skillRoots } from "./roots.js";
import { isInstructionsFile, isManifestFile } from "./skill.js";

const LOOK_DEPTH = 3;
const LOOK_WIDTH = 30;

function holdsSkill(folder: string, depth: number): boolean {
  try {
    const entries = fs.readdirSync(folder, { withFileTypes: true });
    if (entries.some(({ name }) => isInstructionsFile(name) || isManifestFile(name))) return true;
    const subfolders = entries.filter((entry) => !entry.isFile()).slice(0, LOOK_WIDTH);
    return depth > 0 && subfolders.some(({ name }) => holdsSkill(path.join(folder, name), depth - 1));
  } catch {
    return false;
  }
}

/** Says so where the current folder has skills that do not load because nobody trusted it. */
export function noticeUntrustedSkills(context: Context): void {
  const { cwd } = context.host;
  const present = [path.join(cwd, "skills"), path.join(cwd, ".agents", "skills")].filter((folder) => fs.existsSync(folder));
  if (present.length === 0 || context.settings.trustedFolder === realPathOf(cwd)) return;
  const roots = skillRoots(context).flatMap(({ dir }) => (fs.existsSync(dir) ? [realPathOf(dir)] : []));
  const unloaded = present.find((folder) => !roots.includes(realPathOf(folder)) && holdsSkill(folder, LOOK_DEPTH));
  if (unloaded === undefined) return;
  const command = `skillmoat trust ${shellQuote(cwd)}`;
  context.interaction.notice(
    `The skills in ${unloaded} are not loaded, because this folder is not trusted. To load them: \`${command}\``,
  );
}
