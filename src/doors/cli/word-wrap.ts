// Wraps lines at word boundaries, measuring text by its display width.
import { displayWidth } from "./display-width.js";

/** Inert text in one style. */
export interface Piece<Style = never> {
  text: string;
  style?: Style | undefined;
  /** A command to paste. It moves to the next line whole or, if it is too long for that, is continued with a backslash. */
  isCommand?: boolean | undefined;
}

const CJK = "\\u2E80-\\u9FFF\\uAC00-\\uD7AF\\uF900-\\uFAFF\\uFF00-\\uFFEF";
const CLOSING = "，。、；：！？）”’》…";
const OPENING = "（“‘《";
/** Chinese may break between any two characters, but punctuation stays with its word. Code in backticks counts as one word. */
const WORD = new RegExp(` +|[${OPENING}]{0,3}(?:\`[^\`]+\`[.,;:]?|[${CJK}]|[^ ${CJK}${OPENING}]+)[${CLOSING}]*|.`, "gsu");
const STARTS_WORD = new RegExp(`^(?![${CLOSING}])[${CJK}]`, "u");
/** The fewest columns that an indent must leave for text, on a terminal of the usual width. */
export const MIN_TEXT_COLUMNS = 28;
const CONTINUED = " \\";
/** A word that has to be cut starts on the present line only if this many columns are left. */
const MIN_CUT_START = 10;

/** The start of `text` that fits `width` columns, but at least one character. */
export function startWithin(text: string, width: number): string {
  let kept = "";
  let used = 0;
  for (const character of text) {
    used += displayWidth(character);
    if (used > width && kept !== "") break;
    kept += character;
  }
  return kept;
}

/** A path is cut after a slash, unless that would waste half the room. */
function startOfCut(word: string, width: number): string {
  const start = startWithin(word, width);
  const folders = start.slice(0, start.lastIndexOf("/") + 1);
  return folders.length * 2 > start.length ? folders : start;
}

function endsInQuotes(shellText: string): boolean {
  return shellText.replace(/'[^']*'|\\./g, "").includes("'");
}

/**
 * The indent for a line's continuation lines. In a row such as "  folder    ~/p" they align with the value. Otherwise they are
 * indented two columns more than the line, if it is indented at all.
 */
export function hangingIndent(line: string): number {
  const label = /^ +\S+(?: \S+)? {2,}(?=\S)/.exec(line)?.[0];
  if (label !== undefined && displayWidth(label) <= 24) return displayWidth(label);
  const leading = /^ */.exec(line)?.[0].length ?? 0;
  return leading === 0 ? 0 : leading + 2;
}

/** What stays together on a line, with the spaces before it. */
interface Word<Style> {
  gap: string;
  pieces: Piece<Style>[];
  /** Set if the word is part of a command that is too long for one line. A break before the `first` word needs no backslash. */
  inCommand?: "first" | "later" | undefined;
}

const widthOf = (pieces: readonly Piece<unknown>[]): number => displayWidth(pieces.map(({ text }) => text).join(""));

/** Splits out the commands in a hint, so that they too stay pasteable. */
function withCommandsApart<Style>(piece: Piece<Style>): Piece<Style>[] {
  if (piece.isCommand) return [piece];
  return piece.text.split(/(`skillmoat [^`]+`[.,;:]?)/).map((text, index) => ({ ...piece, text, isCommand: index % 2 === 1 }));
}

function partsOf({ text, isCommand }: Piece<unknown>, room: number): string[] {
  if (isCommand && displayWidth(text) <= room) return [text];
  // Never split inside quotes, where a shell would take the backslash and the line break literally.
  if (isCommand) return text.match(/ +|(?:'[^']*'|\\.|[^ ])+/g) ?? [];
  const parts = text.match(WORD) ?? [];
  return parts.flatMap((part) => (part.includes("`") && displayWidth(part) > room ? part.split(/( +)/) : [part]));
}

function wordsOf<Style>(pieces: readonly Piece<Style>[], room: number): Word<Style>[] {
  const words: Word<Style>[] = [];
  let gap = "";
  for (const piece of pieces.flatMap(withCommandsApart)) {
    const parts = partsOf(piece, room);
    const firstWord = parts.findIndex((text) => !/^ *$/.test(text));
    const isSplit = piece.isCommand === true && displayWidth(piece.text) > room;
    for (const [index, text] of parts.entries()) {
      if (/^ *$/.test(text)) {
        gap += text;
        continue;
      }
      const last = words.at(-1);
      const part = { text, style: piece.style };
      // Don't break a line where only the colour changes.
      const goesOn = index === 0 && gap === "" && !piece.isCommand && !STARTS_WORD.test(text);
      const position = index === firstWord ? "first" : "later";
      if (goesOn && last !== undefined) last.pieces.push(part);
      else words.push({ gap, pieces: [part], inCommand: isSplit ? position : undefined });
      gap = "";
    }
  }
  return words;
}

/**
 * Lines of at most `width` columns, the later ones indented by `hang`. A word that is longer than a line is cut with a backslash,
 * so that the cut can't be taken for a space.
 */
export function wrap<Style>(pieces: readonly Piece<Style>[], width: number, hang: number): Piece<Style>[][] {
  if (width === Infinity || widthOf(pieces) <= width) return [[...pieces]];
  const indent = Math.min(hang, Math.max(Math.floor(width / 2), width - MIN_TEXT_COLUMNS));
  const lines: Piece<Style>[][] = [];
  let line: Piece<Style>[] = [];
  let used = 0;
  const put = (text: string, style?: Style): void => {
    const last = line.at(-1);
    if (last !== undefined && last.style === style) last.text += text;
    else line.push({ text, style });
    used += displayWidth(text);
  };
  const breakLine = (nextIndent: number): void => {
    lines.push(line);
    line = [{ text: " ".repeat(nextIndent) }];
    used = nextIndent;
  };

  for (const { gap, pieces: parts, inCommand } of wordsOf(pieces, width - indent)) {
    const limit = inCommand ? width - CONTINUED.length : width;
    const needed = widthOf(parts);
    const left = limit - used - gap.length;
    const willBeCut = !inCommand && indent + needed > limit;
    if (needed <= left || (willBeCut && left > MIN_CUT_START)) put(gap, parts[0]?.style);
    else if (used === 0) put(gap.slice(0, indent));
    else {
      if (inCommand === "later") put(CONTINUED, parts[0]?.style);
      breakLine(indent);
    }
    for (const [index, { text, style }] of parts.entries()) {
      // If the word continues in another colour, reserve a column for the backslash of a later cut.
      const end = index < parts.length - 1 ? limit - 1 : limit;
      let rest = text;
      for (let restWidth = displayWidth(text); used + restWidth > end; ) {
        const room = limit - used - (inCommand ? 2 : 1);
        const start = room > 1 ? startOfCut(rest, room) : "";
        // Inside quotes a shell would keep the backslash, so close the quote before it and reopen it on the next line.
        const quote = inCommand && endsInQuotes(start) ? "'" : "";
        put(`${start}${quote}\\`, style);
        rest = quote + rest.slice(start.length);
        restWidth += quote.length - displayWidth(start);
        breakLine(inCommand ? 0 : indent);
      }
      put(rest, style);
    }
  }
  return [...lines, line];
}

/** Text with its own line breaks, each line wrapped. */
export function wrapText(text: string, width: number): string {
  const lines = text.split("\n").flatMap((line) => wrap([{ text: line.replaceAll("\t", "    ") }], width, hangingIndent(line)));
  return lines.map((pieces) => pieces.map((piece) => piece.text).join("")).join("\n");
}
