import { inertLine, inertText, shellQuote } from "../../core/base/inert-text.js";
import { shortenHome } from "../../core/base/paths.js";
import type { Host } from "../../core/config/host.js";
import { displayWidth } from "./display-width.js";
import { isTerminal, write } from "./streams.js";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Style = keyof typeof STYLES;

/** Text is always made inert before it is styled, so no renderer can forget to. */
export type Span = string | { text: string; style: Style };

export interface TableOptions {
  header?: string[];
  indent?: number;
  /** Never cut the last column: for text that a person must see in full. */
  keepWhole?: boolean;
}

/** Output for people: colour and fitted tables on a terminal, plain text in a pipe. */
export interface Screen {
  isTerminal: boolean;
  /** One line; with no spans, a blank one. */
  line(...spans: Span[]): void;
  /** Text with its own line breaks. */
  text(text: string): void;
  /** Columns aligned by display width. On a terminal the last column is cut to fit. */
  table(rows: Span[][], options?: TableOptions): void;
  /** A path as people write it, with `~`. */
  path(file: string): string;
  /** A skillmoat command line that the person can paste. */
  command(...words: string[]): Span;
}

const MIN_LAST_COLUMN = 24;

const textOf = (span: Span): string => inertLine(typeof span === "string" ? span : span.text);

function cutToWidth(text: string, width: number): string {
  if (text.length * 2 <= width || displayWidth(text) <= width) return text;
  let [kept, used] = ["", 0];
  for (const character of text) {
    used += displayWidth(character);
    if (used >= width) break;
    kept += character;
  }
  return `${kept}…`;
}

export function openScreen(host: Host, launcher: string, stream: "stdout" | "stderr" = "stdout"): Screen {
  const onTerminal = isTerminal(stream);
  const inColour = onTerminal && !host.env.NO_COLOR && host.env.TERM !== "dumb";
  const paint = (span: Span, text: string = textOf(span)): string =>
    inColour && typeof span !== "string" ? `\x1b[${STYLES[span.style]}m${text}\x1b[0m` : text;

  function table(body: Span[][], { header, indent = 0, keepWhole = false }: TableOptions = {}): void {
    const rows: Span[][] = header ? [header.map((text) => ({ text, style: "dim" })), ...body] : body;
    const widths: number[] = [];
    for (const row of rows) {
      for (const [column, cell] of row.slice(0, -1).entries())
        widths[column] = Math.max(widths[column] ?? 0, displayWidth(textOf(cell)));
    }
    const used = widths.reduce((sum, width) => sum + width + 2, indent);
    const room =
      onTerminal && !keepWhole && process.stdout.columns
        ? Math.max(MIN_LAST_COLUMN, process.stdout.columns - used - 1)
        : Infinity;
    const format = (cell: Span, column: number, row: Span[]): string =>
      column === row.length - 1
        ? paint(cell, cutToWidth(textOf(cell), room))
        : paint(cell) + " ".repeat((widths[column] ?? 0) - displayWidth(textOf(cell)) + 2);
    write(stream, rows.map((row) => `${" ".repeat(indent)}${row.map(format).join("").trimEnd()}\n`).join(""));
  }

  return {
    isTerminal: onTerminal,
    line: (...spans) => write(stream, `${spans.map((span) => paint(span)).join("")}\n`),
    text: (text) => write(stream, inertText(text.endsWith("\n") ? text : `${text}\n`)),
    table,
    path: (file) => shortenHome(file, host.homeDir),
    command: (...words) => ({ text: [launcher, ...words.map(shellQuote)].join(" "), style: "cyan" }),
  };
}
