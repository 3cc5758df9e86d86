// Splits tables into cells. A table of sample code is not one program: a name in one cell means nothing in the next.

/** The fields of `Source` that CSV parsing needs. */
interface CsvSource {
  path: string;
  code: string;
  codeLine(offset: number): number;
}

/** Separates the code of two cells. The command rules read it as the end of a command. */
export const CELL_BREAK = " ; \v ; ";

const RULE_ROW = /^\s{0,8}\|?(?: ?:?-{2,200}:? ?\|){1,60}(?: ?:?-{2,200}:? ?)?\s{0,8}$|^\s{0,8}\|(?: ?:?-:? ?\|){1,60}\s{0,8}$/;
const MAX_TITLE_ROWS = 10;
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
  /** A whole row that does not fit the table. It may be a line of a program. */
  isStray?: true;
}

function rowsOf({ code, codeLine }: CsvSource, delimiter: string): Cell[][] {
  const field = new RegExp(`(?:"((?:[^"]|""){0,20000})"|([^${delimiter}\\n]*))(${delimiter}|\\r?\\n|$)`, "g");
  const rows: Cell[][] = [[]];
  for (const match of code.matchAll(field)) {
    const [, quoted, plain = "", end] = match;
    rows.at(-1)?.push({ line: codeLine(match.index), text: (quoted?.replaceAll('""', '"') ?? plain).trim() });
    if (end !== delimiter) rows.push([]);
  }
  return rows.filter((row) => row.some(({ text }) => text !== ""));
}

function cellsOf(source: CsvSource, delimiter: string): Cell[] | undefined {
  const rows = rowsOf(source, delimiter);
  const heads = rows.slice(0, MAX_TITLE_ROWS).filter((row) => row.every(({ text }) => LABEL.test(text)));
  const columns = Math.max(...heads.map(({ length }) => length));
  if (columns < 2) return undefined;
  // An unquoted delimiter has split a function call across two cells.
  const isCut = ({ text }: Cell): boolean => text.split("(").length > text.split(")").length;
  return rows.flatMap((row) => {
    if (row.length === columns && !row.some(isCut)) return row;
    const text = row.map((cell) => cell.text).join(delimiter);
    return { line: row[0]?.line ?? 1, text, isStray: true };
  });
}

/** The cells of a CSV or TSV file. Undefined unless it has a header row. */
export function csvCells(source: CsvSource): Cell[] | undefined {
  if (!/\.[ct]sv$/i.test(source.path)) return undefined;
  return cellsOf(source, "\t") ?? cellsOf(source, ",") ?? cellsOf(source, ";");
}
