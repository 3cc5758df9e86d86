export type Frontmatter =
  | {
      kind: "present";
      header: string;
      body: string /** The line of the file that holds the header's first line. */;
      firstLine: number;
    }
  | { kind: "absent" | "unterminated"; body: string };

/** Splits a SKILL.md with LF endings at its `---` lines. Blank lines may come before the first. */
export function splitFrontmatter(text: string): Frontmatter {
  const opening = /^\s*---[ \t]*\n/.exec(text);
  if (opening === null) return { kind: "absent", body: text };
  const rest = text.slice(opening[0].length);
  const closing = /^---[ \t]*(?:\n|$)/m.exec(rest);
  if (closing === null) return { kind: "unterminated", body: text };
  const body = rest.slice(closing.index + closing[0].length);
  return { kind: "present", header: rest.slice(0, closing.index), body, firstLine: opening[0].split("\n").length };
}
