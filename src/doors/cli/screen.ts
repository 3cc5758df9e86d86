import { inertLine, inertText, shellQuote } from "../../core/base/inert-text.js";
import { asMessage, type Catalog, english, type Message, type Text } from "../../core/base/message.js";
import { shortenHome } from "../../core/base/paths.js";
import type { Machine } from "../../core/config/machine.js";
import { forPerson } from "./language.js";
import { columnsOf, isTerminal } from "./stdio.js";
import { layOutTable, type TableOptions } from "./table.js";
import { hangingIndent, type Piece, startWithin, wrap, wrapText } from "./word-wrap.js";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Style = keyof typeof STYLES;

/** A message is translated and a string is not. Both are made inert before they are styled, so no renderer can forget to. */
export type Span = Text | { text: Text; style: Style; isCommand?: true };

/** Output for people. A terminal gets colour, their language and lines that fit; a pipe gets plain English, unwrapped. */
export interface Screen {
  isTerminal: boolean;
  /** Infinite in a pipe. */
  width: number;
  /** One line, wrapped at words; with no spans, a blank one. */
  line(...spans: Span[]): void;
  /** Prose with its own line breaks, wrapped at words. */
  paragraphs(text: Text): void;
  /** One line of a file or a diff, in which every space counts. */
  code(span: Span): void;
  /** A document, such as JSON, exactly as it is. */
  text(text: string): void;
  /** Columns aligned by display width. The header is translated. */
  table(rows: Span[][], options?: TableOptions): void;
  /** The lines that `table` would print, for a caller that prints them itself. */
  tableLines(rows: Span[][], options?: TableOptions): string[];
  /** A message in this screen's language. */
  say(message: Message): string;
  /** A path as people write it, with `~`. */
  path(file: string): string;
  /** A skillmoat command line that the person can paste. */
  command(...words: string[]): Span;
}

const CODE_GOES_ON = " ↪ ";

export function openScreen(
  machine: Machine,
  launcher: string,
  stream: "stdout" | "stderr" = "stdout",
  catalog: Catalog = {},
): Screen {
  const onTerminal = isTerminal(stream);
  const width = onTerminal ? columnsOf(stream) : Infinity;
  const inColour = onTerminal && !machine.env.NO_COLOR && machine.env.TERM !== "dumb";
  const say = (message: Message): string => (onTerminal ? forPerson(message, catalog, machine.homeDir) : english(message));
  const textOf = (text: Text): string => (typeof text === "string" ? text : say(text));

  function pieceOf(span: Span): Piece<Style> {
    if (typeof span === "string" || "code" in span) return { text: inertLine(textOf(span)) };
    return { ...span, text: inertLine(textOf(span.text)) };
  }

  function paint(pieces: readonly Piece<Style>[]): string {
    return pieces.map(({ text, style }) => (inColour && style ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text)).join("");
  }

  function print(lines: readonly string[]): void {
    process[stream].write(lines.map((text) => `${text}\n`).join(""));
  }

  function line(...spans: Span[]): void {
    const pieces = spans.map(pieceOf);
    const hang = pieces.some(({ isCommand }) => isCommand) ? 2 : 0;
    const lines = wrap(pieces, width, Math.max(hang, hangingIndent(pieces.map(({ text }) => text).join(""))));
    print(lines.map(paint));
  }

  function code(span: Span): void {
    const { text, style } = pieceOf(span);
    const lines = [onTerminal ? startWithin(text, width) : text];
    for (let rest = text.slice(lines[0]?.length); rest !== ""; ) {
      const part = startWithin(rest, width - CODE_GOES_ON.length);
      lines.push(CODE_GOES_ON + part);
      rest = rest.slice(part.length);
    }
    print(lines.map((part) => paint([{ text: part, style }])));
  }

  function tableLines(body: Span[][], options: TableOptions = {}): string[] {
    const header = options.header?.map((text): Span => ({ text: asMessage(text), style: "dim" }));
    const rows = (header ? [header, ...body] : body).map((row) => row.map(pieceOf));
    return layOutTable(rows, width, options).map((pieces) => paint(pieces).trimEnd());
  }

  return {
    isTerminal: onTerminal,
    width,
    line,
    paragraphs(text) {
      const inert = inertText(textOf(text)).replace(/\n$/, "");
      print([onTerminal ? wrapText(inert, width) : inert]);
    },
    code,
    text: (text) => process[stream].write(inertText(text.endsWith("\n") ? text : `${text}\n`)),
    table: (rows, options) => print(tableLines(rows, options)),
    tableLines,
    say,
    path: (file) => shortenHome(file, machine.homeDir),
    command: (...words) => ({ text: [launcher, ...words.map(shellQuote)].join(" "), style: "cyan", isCommand: true }),
  };
}
