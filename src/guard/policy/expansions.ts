// The values that an argument built at run time could take.
import type { Analysis, Argument, SystemView } from "./analysis.js";

/** Stands for any text at all, in a pattern. */
export const ANYTHING = "\0";
const MAX_PATTERNS = 256;
const MAX_STEPS = 2000;

/**
 * Patterns that cover every word that the argument may expand to. `*` and `?` in them are shell wildcards. A variable may hold
 * its inherited value, or any value that the command assigns to it anywhere.
 */
export function possibleWords(
  argument: Argument,
  { assignments }: Analysis,
  systemView: SystemView,
  cwd: string | undefined,
): string[] {
  let steps = 0;

  function ofVariable(name: string, open: readonly string[]): string[] {
    if (name === "PWD") return open.length === 0 && cwd !== undefined ? [cwd] : [ANYTHING];
    const given = assignments.filter((assignment) => assignment.name === name);
    // The shell sets many upper-case names by itself.
    const isShellsOwn = !/^[A-Za-z]\w*$/.test(name) || /^(BASH.*|OLDPWD|REPLY|DIRSTACK|MAPFILE|OPTARG)$/.test(name);
    if (isShellsOwn || open.includes(name)) return [ANYTHING];
    const assigned = given.flatMap(({ value, words }) =>
      value === undefined ? (words?.flatMap((word) => ofWord(word, [...open, name])) ?? [ANYTHING]) : [value],
    );
    return [systemView.env[name] ?? "", ...assigned];
  }

  function ofWord({ value, pieces, splits }: Argument, open: readonly string[]): string[] {
    if (value !== undefined) return [value];
    if (pieces === undefined || ++steps > MAX_STEPS) return [ANYTHING];
    let words = [""];
    for (const piece of pieces) {
      let endings: readonly string[] = [ANYTHING];
      if ("patterns" in piece) endings = piece.patterns;
      else if ("variable" in piece) endings = [...new Set(ofVariable(piece.variable, open))];
      if (words.length * endings.length > MAX_PATTERNS) return [ANYTHING];
      words = words.flatMap((start) => endings.map((ending) => start + ending));
    }
    if (!splits) return words;
    // An unquoted value is split into words, and wildcards in it are expanded.
    return words.flatMap((word) => (word.includes(ANYTHING) || word.includes("[") ? [ANYTHING] : [word, ...word.split(/\s+/)]));
  }

  return [...new Set(ofWord(argument, []))];
}
