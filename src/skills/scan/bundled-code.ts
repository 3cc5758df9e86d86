// A bundler puts many modules in one file, and a minifier reuses the same few variable names. Read line by line, every value
// would seem to reach every other, so such a file is read with JavaScript's scoping rules.
import { NAME, type Token, tokensOf } from "./javascript-tokens.js";
import type { Source } from "./source.js";
import type { Routine, Statement } from "./statement-types.js";

const BUNDLER = /\b(?:__commonJS(?:Min)?|__webpack_require__|__nccwpck_require__)\b|\btypeof define\b[^\n]{0,40}\bdefine\.amd\b/;
const MINIFIED = /[,;{(][\w$]{1,2}=[\w$!{["]|\bfunction ?[\w$]{0,2}\([\w$](?:,[\w$])*\)\{/g;
const MIN_MINIFIED_SIGNS = 8;
const MIN_MINIFIED_LINE = /^[^\n]{300}/m;
const MIN_BUNDLE_LENGTH = 50_000;
const MAX_DEPTH = 200;
const MAX_LENGTH = 2000;

const BEFORE_BLOCK = /^(?:[);{}]|else|try|catch|do|finally|)$/;
const CONTROL = /^(?:if|for|while|switch|catch|with|await)$/;

export function isBundled({ path, format, code }: Source): boolean {
  if (format !== "script" && format !== "html") return false;
  // Some bundlers leave no marker, so a very large file counts as bundled.
  if (code.length >= MIN_BUNDLE_LENGTH && /\.[cm]?js$/i.test(path)) return true;
  return BUNDLER.test(code) || (MIN_MINIFIED_LINE.test(code) && (code.match(MINIFIED)?.length ?? 0) >= MIN_MINIFIED_SIGNS);
}

/** The parts of a function, as token indexes. */
interface FunctionSpan {
  name: string | undefined;
  parameters: [from: number, to: number];
  body: [from: number, to: number];
  kind: "function" | "method" | "arrow" | "expression";
}

function functionAt(tokens: Token[], at: number, end: number): FunctionSpan | undefined {
  const textAt = (index: number): string => tokens[index]?.text ?? "";
  const after = (index: number): number => (tokens[index]?.close ?? index) + 1;
  if (textAt(after(at)) === "=>") {
    const from = after(at) + 1;
    const parameters: [number, number] = [at, after(at)];
    if (textAt(from) === "{") return { name: undefined, parameters, body: [from + 1, after(from) - 1], kind: "arrow" };
    let to = after(from);
    while (to < end && !/^[,;)\]}]$/.test(textAt(to)) && !startsStatement(tokens, to)) to = after(to);
    return { name: undefined, parameters, body: [from, to], kind: "expression" };
  }
  if (!/^[A-Za-z_$"']/.test(textAt(at)) || CONTROL.test(textAt(at))) return undefined;
  const kind = textAt(at) === "function" ? "function" : "method";
  let bracket = at + 1;
  if (kind === "function") while (bracket < at + 3 && textAt(bracket) !== "(") bracket++;
  const brace = after(bracket);
  if (textAt(bracket) !== "(" || textAt(brace) !== "{") return undefined;
  const name = /^(?:function|\*)$/.test(textAt(bracket - 1)) ? undefined : textAt(bracket - 1);
  return { name, parameters: [bracket, brace], body: [brace + 1, after(brace) - 1], kind };
}

function startsStatement(tokens: Token[], at: number): boolean {
  const { gap, text } = tokens[at] as Token;
  return gap === "\n" && NAME.test(text) && /[\w$)\]}"'`]$/.test(tokens[at - 1]?.text ?? "");
}

/**
 * Splits bundled JavaScript into statements. Each function is replaced by a generated name in its enclosing statement, and its
 * body becomes separate statements.
 */
export function bundledStatements(source: Source): Statement[] | undefined {
  // Markup is replaced by spaces, so that the scripts keep their offsets.
  const blank = (markup: string): string => markup.replace(/[^\n]/g, " ");
  const code =
    source.format === "html" ? source.code.replace(/(?:^|<\/script)[\s\S]*?(?:<script\b[^>]{0,500}>|$)/gi, blank) : source.code;
  const read = tokensOf(code);
  if (read === undefined) return undefined;
  const tokens = read;
  const textAt = (index: number): string => tokens[index]?.text ?? "";
  const statements: (Statement & { start: number })[] = [];
  const isCondition = (start: number): boolean => /^(?:if|while)$/.test(textAt(textAt(start) === "else" ? start + 1 : start));
  let isTooDeep = false;

  function readFunction(span: FunctionSpan, at: number, parent: Routine, depth: number): Routine {
    const written = tokens.slice(...span.parameters).map(({ text }) => text);
    const parameters = written.filter((text, index) => NAME.test(text) && written[index - 1] !== "=");
    const isAssigned = textAt(at - 1) === "=" || textAt(at - 1) === ":" || textAt(at - 1) === "async";
    const target = textAt(at - 1) === "async" ? at - 3 : at - 2;
    const alias = span.name ?? (isAssigned ? textAt(target) : undefined);
    const isMethod =
      span.kind === "method" || (span.name === undefined && (textAt(target + 1) === ":" || textAt(target - 1) === "."));
    const routine: Routine = {
      name: `function_${at}`,
      parameters,
      scope: { parent, names: new Set(parameters), alias, isMethod },
    };
    if (span.kind === "function" && span.name) parent.scope?.names.add(span.name);
    statements.push({ source, line: source.codeLine(tokens[at]?.start ?? 0), text: "", routine, start: at });
    readBody(span.body, routine, depth + 1, span.kind === "expression" ? "return " : "");
    return routine;
  }

  function readBody([from, to]: [number, number], routine: Routine, depth: number, opening: string): void {
    isTooDeep ||= depth > MAX_DEPTH;
    let text = opening;
    let start = from;
    let callbacks: Routine[] = [];
    let isDeclaring = false;
    const brackets: string[] = [];
    function finish(next: number): void {
      const line = source.codeLine(tokens[start]?.start ?? 0);
      for (let cut = 0; cut < text.length; cut += MAX_LENGTH)
        statements.push({ source, line, text: text.slice(cut, cut + MAX_LENGTH).trim(), routine, callbacks, start });
      text = "";
      start = next;
      callbacks = [];
    }
    for (let at = from; at < to && !isTooDeep; at++) {
      const token = tokens[at] as Token;
      const previous = at === from ? "" : textAt(at - 1);
      if (brackets.length === 0 && at > from && startsStatement(tokens, at)) finish(at);
      const span = previous === "." ? undefined : functionAt(tokens, at, to);
      if (span !== undefined) {
        const inner = readFunction(span, at, routine, depth);
        if (brackets.at(-1) === "(") callbacks.push(inner);
        text += ` ${inner.name}`;
        at = span.kind === "expression" ? span.body[1] - 1 : span.body[1];
        if (span.kind === "function" && brackets.length === 0 && /^(?:[;{}]|async|)$/.test(previous)) finish(at + 1);
        continue;
      }
      const declares = /^(?:var|let|const)$/.test(previous) || (isDeclaring && previous === "," && brackets.length === 0);
      if (declares) {
        isDeclaring = true;
        for (const { text: name } of tokens.slice(at, (token.close ?? at) + 1)) routine.scope?.names.add(name);
      }
      const isBlock = token.text === "{" && BEFORE_BLOCK.test(previous) && !(at === from && opening);
      if (brackets.length === 0 && (isBlock || /^[,;}]$/.test(token.text))) {
        // `return a(), b` returns `b`, so the `return` is repeated after each comma.
        const returns = token.text === "," && /^ ?return\b/.test(text);
        isDeclaring &&= token.text === ",";
        finish(at + 1);
        if (returns) text = "return ";
        continue;
      }
      if (token.close !== undefined) brackets.push(token.text);
      else if (")]}".includes(token.text)) brackets.pop();
      text += token.gap ? ` ${token.text}` : token.text;
      // End the statement after a condition, so that the values it tests don't taint the body.
      if (brackets.length === 0 && token.text === ")" && isCondition(start)) finish(at + 1);
    }
    finish(to);
  }

  readBody([0, tokens.length], { name: "", parameters: [], scope: { names: new Set() } }, 0, "");
  return isTooDeep ? undefined : statements.sort((a, b) => a.start - b.start);
}
