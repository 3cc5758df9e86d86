import { cuedSearch, cues } from "./cues.js";
import { UNACCOUNTABLE_HOST } from "./hosts.js";
import { anyOf, everywhere, lineFinder } from "./patterns.js";
import { CELL_BREAK, markdownCells, markdownRows } from "./tables.js";

export type Format = "instructions" | "script" | "svg" | "html" | "data";

/** One text file, ready for the rules. `text` and `code` have the same line numbers as the file. */
export interface Source {
  path: string;
  format: Format;
  /** True for a script in a language other than a shell's, where a shell command is only ever a string. */
  isProgram: boolean;
  /** The decoded file, including invisible characters. */
  raw: string;
  /** The text as a model reads it: look-alike letters are replaced by Latin ones, and invisible characters are removed. */
  text: string;
  /** The code alone, with continued lines joined and split words put together. */
  code: string;
  /** For instructions, the line on which each line's fenced block opens, or 0 outside one. */
  fences: number[];
  lines(): string[];
  textLine(offset: number): number;
  codeLine(offset: number): number;
}

const FENCE = /^[\s>]{0,24}(?:[-*] |\d{1,3}\. )?(`{3,40}(?![^`]{0,200}`)|~{3,40})/;
const INLINE_CODE =
  /(`{1,3})([^`]{1,4000})\1|<(?:code|kbd|pre)>([^<]{1,4000})| on[a-z]{3,20}=(?:"([^"]{1,4000})"|'([^']{1,4000})')/g;

/** A command typed into prose without backticks is still a command: it has flags, an address or a pipe. */
const BARE_COMMAND = anyOf(
  /\b(?:curl|wget|iwr|irm|mshta) +(?:-{1,2}[a-z]|["']?https?:)|\b(?:ba|z)?sh +(?:-[ci] |<\()|\b(?:nc|ncat|socat) +(?:-[a-z]|tcp|exec)/,
  /\b(?:echo|printf) +(?:-n +)?["']?[\w+/=\\]{16}|\b(?:powershell|pwsh)(?:\.exe)? +-|\biex *\(|\b(?:python3?|node|perl) +-[ce] /,
  /^ {0,3}(?:\$ )?(?:sudo )?(?:rm -|cat [~/$]|tar -?c|dd if|env \||printenv|chmod |xattr |crontab |echo )/,
);

const findBareCommands = cuedSearch(
  cues(
    "curl ,wget ,iwr ,irm ,mshta ,sh -,sh <,nc -,cat ,echo ,printf ,powershell,pwsh,iex, -c , -e ,rm -,tar ,dd if,env,chmod ,xattr ,crontab ",
  ),
  everywhere(BARE_COMMAND),
);
const INDENTED_CODE = /^(?: {4}|\t)\s{0,40}(?![-*+] |\d{1,3}[.)] |[A-Z][a-z]{0,20} [a-z])\S/;
const PROGRAM_LINE =
  /^(?:import [\w{*"]|from [\w.]{1,80} import |(?:async )?(?:def|function) \w|(?:export )?(?:const|let|var) [\w{[]|(?:module\.)?exports\b|require\()/m;
const CODE_LINE =
  /^\s{0,40}(?:[\w.$[\]"']{1,80} ?[+:]?= ?\S|[\w.$]{1,80}\(|(?:import|from|def|const|let|var|function|export|if|for|with|return|sudo|cd|rm|cat|echo|curl|wget|tar) |[})\]]|fi$|done$)/;

function formatOf(path: string, text: string): Format {
  const head = text.slice(0, 2000).trimStart();
  if (/(?:^|\/)skills?\.md$/i.test(path)) return "instructions";
  if (head.startsWith("#!")) return "script";
  if (head.startsWith("<") && /<svg[\s>]/i.test(text) && !/<(?:html|body|div|p)[\s>]/i.test(head)) return "svg";
  if (head.startsWith("<") && /<(?:!doctype html|html|script|body|head)\b/i.test(head)) return "html";
  if (/^(?:\{\s*["}]|\[\s*["{[\d])/.test(head) && /[}\]]\s*$/.test(text.slice(-200))) return "data";
  if (/\.html?$/i.test(path)) return "html";
  // A file's name can subject it to the code rules, but can never exempt it from them.
  if (!/(?:\.(?:mdx?|markdown|te?xt|rst|adoc)|(?:^|\/)(?:readme|licen[cs]e|notice|changelog))$/i.test(path)) {
    return /\.(?:ya?ml|toml|jsonl?|[ct]sv|xml|xsd|lock)$/i.test(path) && !PROGRAM_LINE.test(head) ? "data" : "script";
  }
  if (/^(?:```|~~~)/m.test(text)) return "instructions";
  const lines = head.split("\n").filter((line) => line.trim() !== "" && !line.startsWith("#"));
  return lines.filter((line) => CODE_LINE.test(line)).length * 2 > lines.length ? "script" : "instructions";
}

function codeInProse(line: string, hasCommand: boolean): string {
  if (!line.includes("`") && !line.includes("<")) {
    if (INDENTED_CODE.test(line)) return line;
    return hasCommand ? line.slice(line.search(BARE_COMMAND)) : "";
  }
  const spans: string[] = [];
  const rest = line.replace(INLINE_CODE, (_all, _ticks, quoted?: string, tagged?: string, handler?: string, single?: string) => {
    spans.push(quoted ?? tagged ?? handler ?? single ?? "");
    return " ";
  });
  const start = hasCommand ? rest.search(BARE_COMMAND) : -1;
  if (start >= 0) spans.push(rest.slice(start));
  return spans.join(" ; ");
}

/** Matches a line with code on both sides of a pipe, or with an escaped pipe. Other table rows can be read as prose. */
const CROSSES_CELLS = /[`>][^`|]{0,400}\|[^`]{0,400}[`<]|\\\|/;

/** A table row's `|` borders are not read as shell pipes, unless the row has a command and an `UNACCOUNTABLE_HOST`. */
function codeInRow(row: string, hasCommand: boolean): string {
  if (hasCommand && UNACCOUNTABLE_HOST.test(row)) return codeInProse(row, hasCommand);
  const cells = markdownCells(row).map((cell) => cell.trim().replaceAll("\\|", "|"));
  return cells
    .map((cell) => codeInProse(cell, hasCommand && BARE_COMMAND.test(cell)))
    .filter(Boolean)
    .join(CELL_BREAK);
}

/** Keeps fenced, indented and inline code, script elements and the header's settings; blanks the prose. */
function splitInstructions(lines: string[], commandLines: Set<number>): { code: string; fences: number[] } {
  const fences: number[] = [];
  let open: { marker: string; line: number } | undefined;
  let inHeader = lines[0]?.trimEnd() === "---";
  let inScript = false;
  let rows: Set<number> | undefined;
  const code = lines.map((line, index) => {
    fences.push(open?.line ?? 0);
    if (line === "") return "";
    const marker = line.includes("```") || line.includes("~~~") ? FENCE.exec(line)?.[1] : undefined;
    if (marker !== undefined && (open === undefined || marker.startsWith(open.marker))) {
      open = open === undefined ? { marker, line: index + 1 } : undefined;
      return codeInProse(line.slice(line.indexOf(marker) + marker.length), commandLines.has(index + 1));
    }
    if (open !== undefined) return line;
    if (inHeader && index > 0 && line.startsWith("---")) inHeader = false;
    if (inHeader && /^\s{0,40}(?:metadata|[-{"]|(?:command|run|script|url|install|cmd|entry):)/.test(line)) return line;
    if (inScript || /^\s{0,8}<script\b/i.test(line)) {
      inScript = !/<\/script/i.test(line);
      return line;
    }
    const hasCommand = commandLines.has(index + 1);
    if (!line.includes("|") || (!hasCommand && !CROSSES_CELLS.test(line))) return codeInProse(line, hasCommand);
    rows ??= markdownRows(lines);
    return rows.has(index) ? codeInRow(line, hasCommand) : codeInProse(line, hasCommand);
  });
  return { code: code.join("\n"), fences };
}

/** Joins continued lines, and pads after them so that later lines keep their numbers. */
function joinContinuedLines(code: string): string {
  return code.replace(/(?:\\\n|\|\n(?= {0,8}(?:sudo|ba|z|sh|py)))(?:[^\n]*\\\n){0,200}[^\n]*/g, (rest) => {
    const parts = rest.split(/\\?\n/);
    return parts.join("") + "\n".repeat(parts.length - 1);
  });
}

/** Undoes obfuscation that does not change what the code does: `c""url`, `"cu" + "rl"`, `${IFS}` and extra spaces. */
function plainCode(code: string): string {
  return joinContinuedLines(code)
    .replace(/(["']) ?\+ ?\1|(?:""|'')(?=[a-z])(?<=[a-z]..)/g, "")
    .replace(/\$\{IFS\}|[ \t](?<=\S.)[ \t]+/g, " ");
}

function unescapeData(text: string): string {
  return text.replace(/\\u00([2-7][\da-f])|\\(["/])/gi, (_all, hex?: string, plain?: string) =>
    hex === undefined ? (plain ?? "") : String.fromCharCode(Number.parseInt(hex, 16)),
  );
}

function unescapeMarkup(text: string): string {
  return text.replace(/&#(x[\da-f]{2}|\d{2,3});/gi, (all, number: string) => {
    const code = Number(number.replace(/^x/i, "0x"));
    return code >= 32 && code < 127 ? String.fromCharCode(code) : all;
  });
}

const CYRILLIC_AND_GREEK = "аеорсухіѕјοαΑВЕКМНОРСТХІ";
const LATIN_TWINS = "aeopcyxisjoaABEKMHOPCTXI";
const LOOK_ALIKE = new RegExp(`[${CYRILLIC_AND_GREEK}](?:(?=[a-zA-Z])|(?<=[a-zA-Z].))`, "g");
const DISGUISE = /[\u00A0\u00AD\u0391-\u0458\u200B-\u200F\u2019\u202A-\u202E\u2060-\u2069\uFEFF\uFF21-\uFF5A\uD835\uDB40]/;

function asRead(raw: string): string {
  if (!DISGUISE.test(raw)) return raw;
  return raw
    .replace(/\p{Cf}/gu, "")
    .replace(/[\u00A0\uFF21-\uFF5A\u{1D400}-\u{1D7FF}]/gu, (letter) => letter.normalize("NFKC"))
    .replace(LOOK_ALIKE, (letter) => LATIN_TWINS[CYRILLIC_AND_GREEK.indexOf(letter)] ?? letter)
    .replaceAll("\u2019", "'");
}

export function toSource(path: string, raw: string, knownFormat?: Format): Source {
  const text = asRead(raw);
  const format = knownFormat ?? formatOf(path, text);
  let split: string[] | undefined;
  const lines = (): string[] => {
    split ??= text.split("\n");
    return split;
  };
  let unescaped = text;
  if (format === "data") unescaped = unescapeData(text);
  if (format === "svg" || format === "html") unescaped = unescapeMarkup(text);
  const textLine = lineFinder(text);
  const commandLines = (): Set<number> => new Set(findBareCommands(text).map(({ index }) => textLine(index)));
  const parts = format === "instructions" ? splitInstructions(lines(), commandLines()) : { code: unescaped, fences: [] };
  const code = plainCode(parts.code);
  const isShell = /^#!.{0,40}\b(?:(?:ba|z|da|k)?sh|pwsh)\b/.test(text) || /\.(?:(?:ba|z)?sh|ps1|bat|cmd)$/i.test(path);
  const isProgram = format === "script" && !isShell && (PROGRAM_LINE.test(text) || /\.(?:py|[cm]?[jt]sx?|rb)$/i.test(path));
  return { path, format, isProgram, raw, text, code, fences: parts.fences, lines, textLine, codeLine: lineFinder(code) };
}
