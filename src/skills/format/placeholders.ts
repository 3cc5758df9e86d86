// The placeholders that agent hosts fill in before a model reads a skill's instructions.
import path from "node:path";

const SKILL_FOLDER = /\{baseDir\}|\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b|\$\{CLAUDE_PLUGIN_ROOT\}\/skills\/([\w-]+)/g;
const ARGUMENT = /\$ARGUMENTS(?:\[(\d+)\]|\b)|\$(\d+)\b/g;

/** Puts the skill's folder in place of `{baseDir}` and of Claude Code's names for it. */
export function fillFolder(text: string, folder: string, skillName: string): string {
  const isOwn = (name: string | undefined): boolean => name === undefined || name === skillName || name === path.basename(folder);
  return text.replace(SKILL_FOLDER, (written, name: string | undefined) => (isOwn(name) ? folder : written));
}

/** Quotes group words, as in a shell. Nothing is expanded. */
function splitArguments(typed: string): string[] {
  return [...typed.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, double, single]) => double ?? single ?? word);
}

/**
 * Fills in `$ARGUMENTS`, `$ARGUMENTS[N]` and `$N`, counted from 0. Undefined if the body has none of them. `$1` could also be a
 * price or a shell variable, so it is replaced only in a skill that was clearly written for arguments.
 */
export function fillArguments(body: string, header: string, typed: string): string | undefined {
  if (!body.includes("$ARGUMENTS") && !/^(argument-hint|arguments)\s*:/im.test(header)) return undefined;
  const words = splitArguments(typed);
  const filled = body.replace(ARGUMENT, (written, index: string | undefined, shortIndex: string | undefined) => {
    if (shortIndex !== undefined) return words[Number(shortIndex)] ?? written;
    return index === undefined ? typed : (words[Number(index)] ?? "");
  });
  return filled === body ? undefined : filled;
}
