// A table of sample code is not a program: what one cell names means nothing in the next.
import type { Source } from "./source.js";

/** Between the code of two cells. To the command rules it is the end of a command. */
export const CELL_BREAK = " ; \v ; ";

const RULE_ROW = /^\s{0,8}\|?(?: ?:?-{2,200}:? ?\|){1,60}(?: ?:?-{2,200}:? ?)?\s{0,8}$|^\s{0,8}\|(?: ?:?-:? ?\|){1,60}\s{0,8}$/;
const LABEL = /^[\p{L}\p{N} _'/#.?%-]{0,60}(?: \([^()]{1,30}\))?$/u;

/** A Markdown row's cells. A pipe that is escaped or within backticks belongs to its cell. */
export function markdownCells(row: string): string[] {
  const inner = row.trim().replace(/^\||(?<!\\)\|$/g, "");
  return inner.replace(/`[^`]{0,4000}`|\\\||(\|)/g, (text, isBorder?: string) => (isBorder ? "\n" : text)).split("\n");
}

/** The indexes of the lines that are rows of a Markdown table, with as many cells as its head. */
export function markdownRows(lines: string[]): Set<number> {
  const rows = new Set<number>();
  let columns = 0;
  lines.forEach((line, index) => {
    if (!line.includes("|")) columns = 0;
    else if (RULE_ROW.test(line)) columns = markdownCells(line).length;
    else if (columns > 0 && markdownCells(line).length === columns) rows.add(index);
  });
  return rows;
}

export interface Cell {
  line: number;
  text: string;
}

/** The cells of a CSV or TSV file. Undefined unless it has a head of labels, and rows that agree with it. */
export function csvCells({ path, code, codeLine }: Source): Cell[] | undefined {
  if (!/\.[ct]sv$/i.test(path)) return undefined;
  const delimiter = /[\t;,]/.exec(code)?.[0] ?? ",";
  const field = new RegExp(`(?:"((?:[^"]|""){0,20000})"|([^${delimiter}\\n]*))(${delimiter}|\\r?\\n|$)`, "g");
  const rows: Cell[][] = [[]];
  for (const { 1: quoted, 2: plain = "", 3: end, index } of code.matchAll(field)) {
    rows.at(-1)?.push({ line: codeLine(index), text: (quoted?.replaceAll('""', '"') ?? plain).trim() });
    if (end !== delimiter) rows.push([]);
  }
  const [head = [], ...body] = rows.filter((row) => row.some(({ text }) => text !== ""));
  const regular = body.filter((row) => row.length === head.length);
  if (head.length < 2 || !head.every(({ text }) => LABEL.test(text)) || regular.length * 2 < body.length) return undefined;
  // A delimiter that was not quoted has cut some cell in two, and it is not known which.
  const rejoined = (row: Cell[]): Cell => ({ line: row[0]?.line ?? 1, text: row.map(({ text }) => text).join(delimiter) });
  const isCut = ({ text }: Cell): boolean => text.split("(").length > text.split(")").length;
  return [head, ...body].flatMap((row) => (row.length > head.length || row.some(isCut) ? [rejoined(row)] : row));
}
