import fs from "node:fs";
import path from "node:path";
import { messageOf } from "../../core/base/errors.js";
import { isSkillFile } from "../../skills/format/skill.js";

const MAX_SEARCH_DEPTH = 12;

export interface FoundFolders {
  skills: string[];
  /** Folders that could not be searched, and why. */
  unsearched: { path: string; reason: string }[];
}

/**
 * Every skill folder at or below `root`. A linked folder counts only if it is itself a skill, as in a skills root.
 * With `nested`, the search goes on inside a skill.
 */
export function findSkillFolders(root: string, { nested = false } = {}): FoundFolders {
  const found: FoundFolders = { skills: [], unsearched: [] };
  function visit(folder: string, depth: number, isLink: boolean, isInSkill: boolean): void {
    // Errors inside a skill are not reported here, because reading the skill reports them.
    function giveUp(reason: string): void {
      if (!isInSkill) found.unsearched.push({ path: folder, reason });
    }
    try {
      const entries = fs.readdirSync(folder, { withFileTypes: true });
      const isSkill = entries.some((entry) => isSkillFile(entry.name) && !entry.isDirectory());
      if (isSkill) found.skills.push(folder);
      if (isSkill && (!nested || depth >= MAX_SEARCH_DEPTH)) return;
      if (depth >= MAX_SEARCH_DEPTH) {
        giveUp(`It lies over ${MAX_SEARCH_DEPTH} levels deep.`);
        return;
      }
      for (const entry of isLink ? [] : entries.filter(({ name }) => name !== ".git" && name !== "node_modules")) {
        if (entry.isDirectory() || (entry.isSymbolicLink() && !isSkill && !isInSkill))
          visit(path.join(folder, entry.name), depth + 1, entry.isSymbolicLink(), isSkill || isInSkill);
      }
    } catch (error) {
      if (!isLink) giveUp(messageOf(error));
    }
  }
  visit(root, 0, false, false);
  return found;
}
