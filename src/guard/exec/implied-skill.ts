// Infers the skill from the files that a command uses, when the call names none. The command then gets that skill's packages and
// state, but never its keys or grants.

import fs from "node:fs";
import path from "node:path";
import { isInside, resolveUserPath } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { sandboxSettings } from "../sandbox/profile/settings.js";
import { folderInSandbox, SKILLS_TARGET } from "../sandbox/profile/skill-folders.js";
import type { CommandRequest } from "./request.js";

const WORD = /(?:[^\s"'\\;&|()<>=,`]|\\.|"[^"]*"|'[^']*')+/g;
const MAX_TEXT_LENGTH = 20_000;
const MAX_WORDS = 500;
const MAX_NESTING = 2;

/** The words of shell text, and those inside its quotes, as in `bash -c "…"`. A rough split is enough to find paths. */
function wordsOf(text: string, depth = 0): string[] {
  return (text.slice(0, MAX_TEXT_LENGTH).match(WORD) ?? []).flatMap((quoted) =>
    withInnerWords(quoted.replace(/\\(.)|"([^"]*)"|'([^']*)'/g, "$1$2$3"), depth),
  );
}

function withInnerWords(word: string, depth: number): string[] {
  return depth < MAX_NESTING && /[\s"'=]/.test(word) ? [word, ...wordsOf(word, depth + 1)] : [word];
}

/**
 * The skill folder, among `folders`, that holds the first skill file that the command names. If it names none, the skill folder
 * that it runs in.
 */
export function impliedSkill(context: Context, request: CommandRequest, folders: readonly string[]): string | undefined {
  if (folders.length === 0) return undefined;
  const { homeDir } = context.machine;
  const workdir = path.posix.resolve("/", sandboxSettings(context).docker.workdir ?? "/workspace");
  const holderOf = (file: string): string | undefined => {
    // Never resolve these: they lead to this process's own pipes and files.
    if (isInside("/dev", file) || isInside("/proc", file)) return undefined;
    if (isInside(SKILLS_TARGET, file)) {
      const shown = folders.find((folder) => file.includes(path.basename(folder)) && isInside(folderInSandbox(folder), file));
      if (shown !== undefined) return shown;
    }
    const inWorkspace = isInside(workdir, file) ? [context.workspaceDir + file.slice(workdir.length)] : [];
    const existing = [file, ...inWorkspace].find((candidate) => fs.existsSync(candidate));
    const real = existing && fs.realpathSync.native(existing);
    return real ? folders.find((folder) => isInside(folder, real)) : undefined;
  };

  const words = request.argv?.flatMap((word) => withInnerWords(word, 0)) ?? wordsOf(request.command ?? "");
  let cwd = resolveUserPath(request.cwd ?? ".", homeDir, request.draft?.start ?? context.workspaceDir);
  for (const [index, word] of words.slice(0, MAX_WORDS).entries()) {
    const file = resolveUserPath(word.replace(/^\$(?:HOME|\{HOME\})(?=\/)/, "~"), homeDir, cwd);
    if (words[index - 1] === "cd") cwd = file;
    // Markdown files don't count: reading a skill's instructions is not running the skill.
    else if (word.includes("/") && !/\.md$/i.test(word)) {
      const holder = holderOf(file);
      if (holder !== undefined) return holder;
    }
  }
  return holderOf(cwd);
}
