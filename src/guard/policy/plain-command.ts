// cmd.exe's language is not parsed. But text that is only a program and its arguments needs no shell, and can run without one.

const BARE = String.raw`[\p{L}\p{N}_@+=:,./\\*?~-]`;
/** A backslash before the closing quote would escape it, for most programs. */
const QUOTED = String.raw`"[^"%!$\x60\p{Cc}]*(?<!\\)"`;
const WORD = new RegExp(String.raw`(?:${BARE}|(?<![\\"])${QUOTED})+`, "gu");

/** The words of text that has no operator, variable or escape in it. Undefined for all other text. */
export function plainWords(text: string): string[] | undefined {
  const line = text.trim();
  const between = line.replace(WORD, "");
  if (!/^[ \t]*$/.test(between)) return undefined;
  return line.match(WORD)?.map((word) => word.replaceAll('"', ""));
}
