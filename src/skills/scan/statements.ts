import { posix } from "node:path";
import type { Source } from "./source.js";

export interface Routine {
  name: string;
  parameters: string[];
}

export interface Statement {
  source: Source;
  line: number;
  text: string;
  /** The innermost named function around it, or the one that it opens. */
  routine: Routine | undefined;
}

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
const STRING_OR_BREAK = new RegExp(`${STRING.source}|\\([^()]{0,400}\\)|(; | && )`, "g");

/** A minified line is many statements, and so is a list of commands. */
function piecesOf(line: string): string[] {
  if (line.length > MAX_LENGTH) return line.match(/[^;]{1,2000}/g) ?? [];
  return line.replace(STRING_OR_BREAK, (text, isBreak?: string) => (isBreak ? "\n" : text)).split("\n");
}

/** Gives a module's default export a name, and uses it where the module is imported, so that it can be followed like a function. */
function withModulesNamed(text: string, path: string): string {
  if (!text.includes("export") && !text.includes("./")) return text;
  const nameOf = (file: string): string => `default_${posix.parse(file).name.replace(/\W/g, "_")}`;
  return text
    .replace(/^(?:module\.exports ?=|export default) ?(?:async ?)?(?:function ?)?(?=\()/, `function ${nameOf(path)}`)
    .replace(/^(?:module\.exports ?=|export default) ?(?=\w{1,80};?$)/, `exports.${nameOf(path)} = `)
    .replace(/^import (\w{1,80}) from ("\.[\w./-]{1,80}"|'\.[\w./-]{1,80}')/, "$1 = require($2)")
    .replace(/\brequire\(["'](\.[\w./-]{1,80})["']\)/, (_all, file: string) => nameOf(file));
}

function routineOf(text: string): Routine | undefined {
  const match = DEFINITION.exec(text);
  if (match === null) return undefined;
  const parameters = (match[4] ?? "").split(",").map((parameter) => /\w+/.exec(parameter)?.[0] ?? "");
  return { name: match[1] ?? match[2] ?? match[3] ?? "", parameters: parameters.filter((name) => name !== "self") };
}

/** Splits code of any common language into rough statements, by brackets and indentation alone. */
export function statementsOf(source: Source): Statement[] {
  const statements: Statement[] = [];
  const open: { routine: Routine; indent: number }[] = [];
  const lines = source.code.split("\n");
  for (let at = 0; at < lines.length; at++) {
    const line = at + 1;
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
  let [depth, from, at] = [0, start + 1, start];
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
