import type { ParameterExpansionPart, ParsedScript, SyntaxNode, Word, WordPart } from "unbash";
import type { Argument, Piece } from "./analysis.js";

/** What reading a word needs from the pass over the script around it. */
export interface WordReader {
  homeDir: string;
  /** Judges the commands in a substitution. */
  script(script: ParsedScript | undefined, text: string): void;
  /** Records that something may run code unseen, and judges whatever commands can be found in it. */
  unfollowed(node: SyntaxNode, text: string, why: string): void;
  /** A command substitution's output, if it can be known without running it. */
  constantOutput(script: ParsedScript | undefined): string | undefined;
  /** Records syntax that a POSIX shell would read differently. */
  bashOnly(text: string): void;
}

const ESCAPE = /\\[\s\S]/g;
const PLAIN_ARITHMETIC = /^\$\(\([\d +*/%-]*\)\)$/;

/** Works out a word's value as far as the text tells it, and judges the commands inside it. */
export function readWord(word: Word, reader: WordReader): Argument {
  const parts = word.parts ?? [{ type: "Literal", text: word.text, value: word.value, pos: word.pos, end: word.end }];
  const read = readParts(parts, false, reader);
  const unquoted = parts.map((part) => (part.type === "Literal" ? part.text.replace(ESCAPE, "_") : "_")).join("");
  const expands =
    /[*?]/.test(unquoted) || enclosesIn(unquoted, "[", "]") || (enclosesIn(unquoted, "{", "}") && /,|\.\./.test(unquoted));
  const startsAtHome = /^~(\/|$)/.test(unquoted);
  const hasOtherTilde = /[=:]~/.test(unquoted) || (unquoted.startsWith("~") && !startsAtHome);
  if (!expands && read.value !== undefined && (startsAtHome || !hasOtherTilde)) {
    return { source: word.text, value: startsAtHome ? reader.homeDir + read.value.slice(1) : read.value, splits: false };
  }
  const isUnparsed = hasOtherTilde || enclosesIn(unquoted, "[", "]") || (expands && enclosesIn(unquoted, "{", "}"));
  const pieces = isUnparsed
    ? undefined
    : read.pieces?.map((piece, at) => (at === 0 && startsAtHome ? fromHome(piece, reader.homeDir) : piece));
  return { source: word.text, value: undefined, splits: expands || read.splits, pieces };
}

function fromHome(piece: Piece, homeDir: string): Piece {
  return "patterns" in piece ? { patterns: piece.patterns.map((pattern) => homeDir + pattern.slice(1)) } : piece;
}

function enclosesIn(text: string, open: string, close: string): boolean {
  return text.includes(open) && text.lastIndexOf(close) > text.indexOf(open);
}

export function readParts(parts: readonly WordPart[], inQuotes: boolean, reader: WordReader): Omit<Argument, "source"> {
  const read = parts.map((part) => readPart(part, inQuotes, reader));
  const isKnown = read.every(({ value }) => value !== undefined);
  return {
    value: isKnown ? read.map(({ value }) => value).join("") : undefined,
    splits: read.some(({ splits }) => splits),
    pieces: read.flatMap(({ value, pieces }) =>
      value === undefined ? (pieces ?? [{ unknown: true }]) : [{ patterns: [value] }],
    ),
  };
}

function readPart(part: WordPart, inQuotes: boolean, reader: WordReader): Omit<Argument, "source"> {
  const unknown = { value: undefined, splits: !inQuotes || /^\$(@|\{.*@)/s.test(part.text) };
  switch (part.type) {
    case "Literal":
      // Double-check the parser: what it calls plain text must hold nothing that a shell would expand.
      if (/`|\$[\w({[]/.test(part.text.replace(ESCAPE, " ")))
        reader.unfollowed(part, part.text, "holds an expansion that is not understood");
      return { value: part.value, splits: false };
    case "SingleQuoted":
      return { value: part.value, splits: false };
    case "AnsiCQuoted":
      reader.bashOnly(part.text);
      // Escapes by number give bytes, whose meaning depends on the locale.
      return { value: /\\[^ntr\\']/.test(part.text) ? undefined : part.value, splits: false };
    case "DoubleQuoted":
      return readParts(part.parts, true, reader);
    case "SimpleExpansion":
      return { ...unknown, pieces: [{ variable: part.text.slice(1) }] };
    case "ParameterExpansion":
      if (!isPlainParameter(part)) reader.unfollowed(part, part.text, "is an expansion that can assign or run code");
      return part.prefix === undefined && part.operation === undefined
        ? { ...unknown, pieces: [{ variable: part.parameter }] }
        : unknown;
    case "CommandExpansion":
      if (part.text.startsWith("${") || (part.text.startsWith("`") && part.text.includes("\\"))) {
        reader.unfollowed(part, part.text, "is a substitution that shells read in different ways");
        return unknown;
      }
      reader.script(part.script, part.text);
      return inQuotes && part.text.startsWith("$(") ? { ...unknown, value: reader.constantOutput(part.script) } : unknown;
    case "ProcessSubstitution":
      reader.bashOnly(part.text);
      reader.script(part.script, part.text);
      return { value: undefined, splits: false, pieces: [{ patterns: ["/dev/fd/*"] }] };
    case "ArithmeticExpansion":
      if (!PLAIN_ARITHMETIC.test(part.text)) reader.unfollowed(part, part.text, "is arithmetic on variables, which can run code");
      return { ...unknown, pieces: [{ patterns: ["0", "-1"] }] };
    case "Glob":
    case "BraceExpansion":
      if (/[$`(]/.test(part.text)) reader.unfollowed(part, part.text, "has an expansion inside a pattern");
      if (part.type === "Glob") return { ...unknown, pieces: [{ patterns: [part.text.startsWith("[") ? "?" : part.text] }] };
      // Only a plain list. Ranges, quotes and nesting would need a second parser.
      return /^\{[^{}'"\\~[]*\}$/.test(part.text) && !part.text.includes("..")
        ? { ...unknown, pieces: [{ patterns: part.text.slice(1, -1).split(",") }] }
        : unknown;
    default:
      reader.unfollowed(part, part.text, "is syntax that is not followed");
      return unknown;
  }
}

/** `${x}`, `${#x}`, `${x:-text}`, `${x%.txt}` and the like. Subscripts, slices, `!` and `@` all evaluate what they hold. */
function isPlainParameter({ text, prefix, index, operation }: ParameterExpansionPart): boolean {
  if (prefix === "!" || index !== undefined || /[`'"\\({}[]/.test(text.slice(2, -1))) return false;
  if (operation?.type === "Default") return !operation.operator.includes("=");
  return operation === undefined || ["Remove", "Replace", "CaseModification"].includes(operation.type);
}
