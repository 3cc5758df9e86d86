import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { isInstructionsFile, type Problem, warningOf } from "../format/skill.js";

/** Folders managed by tools. A SKILL.md in one is a copy, or belongs to a dependency. */
const TOOL_FOLDER = /^(\.(git|hg|svn|venv|cache|trash.*|clawd?hub|skillmoat-.*)|node_modules)$/i;
const MAX_DEPTH = 3;
const MAX_FOLDERS = 500;

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return [];
  }
}

/** A problem for each skill in a dot folder. Those never load, but some repositories keep all their skills there. */
export function hiddenSkillProblems(dotFolder: string): Problem[] {
  const name = path.basename(dotFolder);
  if (TOOL_FOLDER.test(name)) return [];
  const problems: Problem[] = [];
  const queue = [{ folder: dotFolder, depth: 0 }];
  for (const { folder, depth } of queue) {
    const entries = entriesOf(folder);
    if (entries.some((entry) => isInstructionsFile(entry.name))) {
      const hint = `Rename ${name} without its dot, add "${dotFolder}" to skills.load.extraDirs, or run \`skillmoat skills link ${shellQuote(folder)}\`.`;
      problems.push({
        path: folder,
        ...warningOf("hidden_folder", `It is not loaded, because ${name} starts with a dot.`, hint),
      });
      continue;
    }
    if (depth >= MAX_DEPTH) continue;
    for (const entry of entries) {
      if (!entry.isDirectory() || TOOL_FOLDER.test(entry.name) || queue.length >= MAX_FOLDERS) continue;
      queue.push({ folder: path.join(folder, entry.name), depth: depth + 1 });
    }
  }
  return problems;
}
