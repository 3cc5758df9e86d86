export type Frontmatter =
  | {
      kind: "present";
      header: string;
      body: string;
      /** The line number, in the file, of the header's first line. */
      firstLine: number;
    }
  | { kind: "absent" | "unterminated"; body: string };

/** The length of the blank lines and HTML comments at the start, where generators put their notices. */
function preambleLength(text: string): number {
  const item = /\s+|<!--.*?-->/sy;
  let length = 0;
  while (item.test(text)) length = item.lastIndex;
  return length;
}

/** Splits a SKILL.md with LF endings at its `---` lines. Blank lines and comments may come before the first. */
export function splitFrontmatter(text: string): Frontmatter {
  const start = preambleLength(text);
  const opening = /^---[ \t]*\n/.exec(text.slice(start));
  if (opening === null) return { kind: "absent", body: text };
  const headerStart = start + opening[0].length;
  const rest = text.slice(headerStart);
  const closing = /^---[ \t]*(?:\n|$)/m.exec(rest);
  if (closing === null) return { kind: "unterminated", body: text };
  const body = rest.slice(closing.index + closing[0].length);
  return {
    kind: "present",
    header: rest.slice(0, closing.index),
    body,
    firstLine: text.slice(0, headerStart).split("\n").length,
  };
}
