import type { ParameterExpansionPart, ParsedScript, SyntaxNode, Word, WordPart } from "unbash";
import type { Argument } from "./analysis.js";

/** What reading a word needs from the pass over the script around it. */
export interface WordReader {
  homeDir: string;
  /** Judges the commands in a substitution. */
  script(script: ParsedScript | undefined, text: string): void;
  /** Records that something may run code unseen, and judges whatever commands can be found in it. */
  unfollowed(node: SyntaxNode, text: string, why: string): void;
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
  if (expands || read.value === undefined) return { source: word.text, value: undefined, splits: expands || read.splits };
  if (/^~(\/|$)/.test(unquoted)) return { source: word.text, value: reader.homeDir + read.value.slice(1), splits: false };
  return { source: word.text, value: /^~|[=:]~/.test(unquoted) ? undefined : read.value, splits: false };
}

function enclosesIn(text: string, open: string, close: string): boolean {
  return text.includes(open) && text.lastIndexOf(close) > text.indexOf(open);
}

export function readParts(parts: readonly WordPart[], inQuotes: boolean, reader: WordReader): Omit<Argument, "source"> {
  const pieces = parts.map((part) => readPart(part, inQuotes, reader));
  const known = pieces.every((piece) => piece.value !== undefined);
  return { value: known ? pieces.map((piece) => piece.value).join("") : undefined, splits: pieces.some((piece) => piece.splits) };
}

function readPart(part: WordPart, inQuotes: boolean, reader: WordReader): Omit<Argument, "source"> {
  const unknown = { value: undefined, splits: !inQuotes || /^\$(@|\{.*@)/s.test(part.text) };
  switch (part.type) {
    case "Literal":
      // A second opinion on the parser: what it calls plain text must hold nothing that a shell expands.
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
      return unknown;
    case "ParameterExpansion":
      if (!isPlainParameter(part)) reader.unfollowed(part, part.text, "is an expansion that can assign or run code");
      return unknown;
    case "CommandExpansion":
      if (part.text.startsWith("${") || (part.text.startsWith("`") && part.text.includes("\\"))) {
        reader.unfollowed(part, part.text, "is a substitution that shells read in different ways");
      } else reader.script(part.script, part.text);
      return unknown;
    case "ProcessSubstitution":
      reader.bashOnly(part.text);
      reader.script(part.script, part.text);
      return { value: undefined, splits: false };
    case "ArithmeticExpansion":
      if (!PLAIN_ARITHMETIC.test(part.text)) reader.unfollowed(part, part.text, "is arithmetic on variables, which can run code");
      return unknown;
    case "Glob":
    case "BraceExpansion":
      if (/[$`(]/.test(part.text)) reader.unfollowed(part, part.text, "has an expansion inside a pattern");
      return unknown;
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
