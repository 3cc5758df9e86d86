import { posix } from "node:path";
import { bundledStatements, isBundled } from "./bundled-code.js";
import type { Source } from "./source.js";
import type { Routine, Statement } from "./statement-types.js";
import { CELL_BREAK, type Cell, csvCells, markdownRows } from "./tables.js";

const MAX_LINES = 30;
const MAX_LENGTH = 2000;
const OPENS_BLOCK =
  /(?:\)|=>|\belse|\btry|\bdo|\bfinally|\bcatch|\): ?[\w<>[\]| ]{1,60}|^\s{0,40}(?:export )?(?:class|function) [\w -]{1,80}) ?\{$/;
const DEFINITION =
  /^\s{0,80}(?:export |default |async |static |private ){0,3}(?:(?:def|function) (\w{1,80}) ?\(?|(?:const|let|var) (\w{1,80}) ?= ?(?:async ?)?(?:function ?)?\((?=[^)]{0,200}\) ?(?:=>|\{))|(?!if|for|while|switch|catch)(\w{1,80}) ?\((?=[^()]{0,200}\) ?\{$))([^)]{0,400})/;

function depthChange(text: string): number {
  let change = 0;
  for (const character of text) {
    if ("([{".includes(character)) change++;
    else if (")]}".includes(character)) change--;
  }
  return change;
}

export const STRING = /"(?:[^"\\]|\\.){0,2000}"|'(?:[^'\\]|\\.){0,2000}'|`[^`]{0,2000}`/g;
const STRING_OR_BREAK = new RegExp(`${STRING.source}|\\([^()]{0,400}\\)|(; | && | \\|\\| (?=[\\w-]{1,80} ["']))`, "g");

/** Splits a minified line, or a list of shell commands, into statements. */
function piecesOf(line: string): string[] {
  if (line.length > MAX_LENGTH) return line.match(/[^;]{1,2000}/g) ?? [];
  return line.replace(STRING_OR_BREAK, (text, isBreak?: string) => (isBreak ? "\n" : text)).split("\n");
}

export function defaultExportName(file: string): string {
  return `default_${posix.parse(file).name.replace(/\W/g, "_")}`;
}

function withImportsNamed(text: string): string {
  return text
    .replace(/^import (\w{1,80}) from ("\.[\w./-]{1,80}"|'\.[\w./-]{1,80}')/, "$1 = require($2)")
    .replace(/\brequire\(["'](\.[\w./-]{1,80})["']\)/, (_all, file: string) => defaultExportName(file));
}

/** Gives a module's default export a name, and uses that name at each import, so that it can be traced like a function. */
function withModulesNamed(text: string, path: string): string {
  if (!text.includes("export") && !text.includes("./")) return text;
  return withImportsNamed(text)
    .replace(/^(?:module\.exports ?=|export default) ?(?:async ?)?(?:function ?)?(?=\()/, `function ${defaultExportName(path)}`)
    .replace(/^(?:module\.exports ?=|export default) ?(?=\w{1,80};?$)/, `exports.${defaultExportName(path)} = `);
}

function routineOf(text: string): Routine | undefined {
  const match = DEFINITION.exec(text);
  if (match === null) return undefined;
  const parameters = (match[4] ?? "").split(",").map((parameter) => /\w+/.exec(parameter)?.[0] ?? "");
  return { name: match[1] ?? match[2] ?? match[3] ?? "", parameters: parameters.filter((name) => name !== "self") };
}

/** Each cell is traced as a separate function. Only shell variables carry over, since the steps in a table share one shell. */
function cellStatements(source: Source, { line, text, isStray }: Cell, index: number): Statement[] {
  const routine = isStray ? undefined : { name: `cell ${line}:${index}`, parameters: [] };
  return text
    .split("\n")
    .flatMap(piecesOf)
    .map((piece) => piece.trim())
    .map((piece) => ({ source, line, text: piece, routine: /^(?:export )?\w+=["$`~/]/.test(piece) ? undefined : routine }));
}

export function statementsOf(source: Source): Statement[] {
  const cells = csvCells(source);
  if (cells !== undefined) return cells.flatMap((cell, index) => cellStatements(source, cell, index));
  const bundled = isBundled(source) ? bundledStatements(source) : undefined;
  if (bundled === undefined) return statementsByLine(source);
  for (const statement of bundled) statement.text = withImportsNamed(statement.text);
  // A page has code outside its script elements too.
  const markup = (): string =>
    source.code.replace(/<script\b[\s\S]*?(?:<\/script|$)/gi, (script) => script.replace(/[^\n]/g, ""));
  return source.format === "html" ? [...bundled, ...statementsByLine(source, markup())] : bundled;
}

/** Splits code of any common language into rough statements, by brackets and indentation alone. */
function statementsByLine(source: Source, code = source.code): Statement[] {
  const statements: Statement[] = [];
  const open: { routine: Routine; indent: number }[] = [];
  const lines = code.split("\n");
  const rows = source.format === "instructions" ? markdownRows(source.lines()) : undefined;
  for (let at = 0; at < lines.length; at++) {
    const line = at + 1;
    if (rows?.has(at) && !source.fences[at]) {
      for (const [index, text] of (lines[at] ?? "").split(CELL_BREAK).entries())
        for (const statement of cellStatements(source, { line, text }, index)) statements.push(statement);
      continue;
    }
    let text = withModulesNamed((lines[at] ?? "").trimEnd(), source.path);
    const indent = text.search(/\S/);
    if (indent < 0 || /^(?:#|\/\/|\* )/.test(text.slice(indent, indent + 2))) continue;
    const docstring = /^\s{0,80}("""|''')(?!.*\1)/.exec(text)?.[1];
    if (docstring !== undefined && /(?:^|:)$/.test(lines[at - 1]?.trim() ?? "")) {
      do at++;
      while (at < lines.length && !lines[at]?.includes(docstring));
      continue;
    }
    let depth = depthChange(text);
    const continues = (): boolean => depth > 0 || /^\s{1,80}\.[a-z]/.test(lines[at + 1] ?? "");
    while (continues() && at + 1 - line < MAX_LINES && text.length < MAX_LENGTH && !OPENS_BLOCK.test(text.slice(-120))) {
      const next = (lines[++at] ?? "").trim();
      text += ` ${next}`;
      depth += depthChange(next);
    }
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    const opened = routineOf(text);
    if (opened !== undefined) open.push({ routine: opened, indent });
    for (const piece of piecesOf(text)) statements.push({ source, line, text: piece.trim(), routine: open.at(-1)?.routine });
  }
  return statements;
}

/** The arguments of the call whose bracket opens at `start`, and where it ends. */
export function argumentsAt(text: string, start: number): { values: string[]; end: number } {
  const values: string[] = [];
  let depth = 0;
  let from = start + 1;
  let at = start;
  for (; at < text.length; at++) {
    const character = text[at] ?? "";
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character) && --depth === 0) break;
    else if (character === "," && depth === 1) {
      values.push(text.slice(from, at));
      from = at + 1;
    }
  }
  return { values: [...values, text.slice(from, at)], end: at };
}
