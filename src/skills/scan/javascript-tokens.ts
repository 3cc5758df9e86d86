const MAX_DEPTH = 200;
const MAX_TOKENS = 1_500_000;
const MAX_FAILED_REGEXES = 200;
const TOKEN = /\s+|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[\w$]+|=>|\.\.\.|[\s\S]/y;
const REGEX = /\/(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.){0,2000}\]){1,8000}\//y;
const TEMPLATE_TEXT = /(?:[^`\\$]|\\[\s\S]|\$(?!\{))*(?:`|\$\{|$)/y;
const BEFORE_VALUE = /^(?:[^\w$)\]"'`/]|=>|return|typeof|case|in|of|void|throw|else|yield|await|)$/;
export const NAME = /^[A-Za-z_$]/;

export interface Token {
  text: string;
  start: number;
  /** What separates it from the token before. */
  gap: "" | " " | "\n";
  /** For an opening bracket, the index of its closing one. */
  close?: number;
}

/**
 * Undefined if the code is over the limit, or if its brackets don't pair, which means that it was misread. A template literal is
 * one token.
 */
export function tokensOf(code: string): Token[] | undefined {
  const tokens: Token[] = [];
  const open: { index: number; isHole: boolean }[] = [];
  const read = (sticky: RegExp, from: number): string | undefined => {
    sticky.lastIndex = from;
    return sticky.exec(code)?.[0];
  };
  let gap: Token["gap"] = "";
  let failedRegexes = 0;
  for (let at = code.startsWith("#!") ? code.search(/\n|$/) : 0; at < code.length; ) {
    if (tokens.length > MAX_TOKENS) return undefined;
    const start = at;
    let text = read(TOKEN, at) ?? " ";
    if (text === "/" && BEFORE_VALUE.test(tokens.at(-1)?.text ?? "")) {
      text = read(REGEX, at) ?? text;
      if (text === "/" && ++failedRegexes > MAX_FAILED_REGEXES) return undefined;
    }
    at += text.length;
    if (/^(?:\s|\/[/*])/.test(text)) {
      gap = gap === "\n" || text.includes("\n") ? "\n" : " ";
      continue;
    }
    const closed = ")]}".includes(text) ? open.pop() : undefined;
    if (text === "`" || closed?.isHole) {
      const rest = read(TEMPLATE_TEXT, at) ?? "";
      at += rest.length;
      const index = closed?.index ?? tokens.push({ text, start, gap }) - 1;
      tokens.length = index + 1;
      const template = tokens[index] as Token;
      if (rest.endsWith("${")) {
        open.push({ index, isHole: true });
        tokens.push({ text: "{", start, gap: "" });
      } else template.text = code.slice(template.start, at);
    } else {
      const opening = tokens[closed?.index ?? -1];
      if (")]}".includes(text) && !["()", "[]", "{}"].includes(opening?.text + text)) return undefined;
      if (opening) opening.close = tokens.length;
      if ("([{".includes(text)) {
        open.push({ index: tokens.length, isHole: false });
        if (open.length > MAX_DEPTH) return undefined;
      }
      // Rename `$` in names, because the tracer would take it for a shell's variable sign.
      tokens.push({ text: NAME.test(text) && !code.startsWith("$.", start) ? text.replaceAll("$", "_S") : text, start, gap });
    }
    gap = "";
  }
  return open.length === 0 ? tokens : undefined;
}
