import { displayWidth } from "./display-width.js";
import { MIN_TEXT_COLUMNS, type Piece, startWithin, wrap } from "./word-wrap.js";

export interface TableOptions {
  header?: string[];
  indent?: number;
  /** Wrap the last column and never cut it: for text that a person must see in full. */
  keepWhole?: boolean;
}

const GAP = 2;
/** On a terminal, a cell wider than this doesn't widen its column, and shifts only its own row. */
const MAX_ALIGNED = 32;
const STACKED_INDENT = 4;

export function cutToWidth(text: string, width: number): string {
  return text.length * 2 <= width || displayWidth(text) <= width ? text : `${startWithin(text, width - 1).trimEnd()}…`;
}

function columnWidths(rows: readonly Piece<unknown>[][], limit: number): number[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, { text }] of row.slice(0, -1).entries()) {
      const width = displayWidth(text);
      widths[column] = Math.max(widths[column] ?? 0, width > limit ? 0 : width);
    }
  }
  return widths;
}

/** A table's lines within `width`. Where too little is left for the last column, it goes below the others. */
export function layOutTable<Style>(
  rows: readonly Piece<Style>[][],
  width: number,
  { header, indent = 0, keepWhole = false }: TableOptions,
): Piece<Style>[][] {
  const widths = columnWidths(rows, width === Infinity ? Infinity : MAX_ALIGNED);
  const used = widths.reduce((sum, each) => sum + each + GAP, indent);
  const room = width - used;
  const isStacked = room < MIN_TEXT_COLUMNS && rows.some((row) => row.length > 1 && displayWidth(row.at(-1)?.text ?? "") > room);

  return rows.flatMap((row, index) => {
    const last = row.at(-1) ?? { text: "" };
    const lead: Piece<Style>[] = [{ text: " ".repeat(indent) }];
    for (const [column, cell] of row.slice(0, -1).entries()) {
      const padding = Math.max(0, (widths[column] ?? 0) - displayWidth(cell.text));
      lead.push(cell, { text: " ".repeat(padding + GAP) });
    }
    if (width === Infinity) return [[...lead, last]];
    const lastWithin = (columns: number): Piece<Style> => (keepWhole ? last : { ...last, text: cutToWidth(last.text, columns) });
    if (row.length === 1) return wrap([...lead, last], width, indent + GAP);
    const leadWidth = displayWidth(lead.map(({ text }) => text).join(""));
    const fitsBeside = leadWidth === used || leadWidth + displayWidth(last.text) <= width;
    if (!isStacked && fitsBeside) return wrap([...lead, lastWithin(width - leadWidth)], width, used);

    const upper = wrap(lead.slice(0, -1), width, indent + GAP);
    if (last.text === "" || (header !== undefined && index === 0)) return upper;
    const start = isStacked ? indent + STACKED_INDENT : used;
    return [...upper, ...wrap([{ text: " ".repeat(start) }, lastWithin(width - start)], width, start)];
  });
}
