import type { Argument } from "./analysis.js";

/** A program's options, each list separated by spaces. */
export interface OptionSyntax {
  flags?: string;
  /** Options that take a value, attached or in the next argument. */
  valued?: string;
}

export interface Option {
  name: string;
  value?: string;
}

/**
 * Reads leading options as getopt does, and returns what follows them. Undefined if an option is unknown or abbreviated, or if an
 * expansion could become an option, because the start of the operands is then unknown.
 */
export function readOptions(
  args: readonly Argument[],
  syntax: OptionSyntax,
): { options: Option[]; operands: readonly Argument[] } | undefined {
  const flags = syntax.flags?.split(" ") ?? [];
  const valued = syntax.valued?.split(" ") ?? [];
  const options: Option[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at]?.value;
    if (word === undefined) return undefined;
    if (word === "--") return { options, operands: args.slice(at + 1) };
    if (!word.startsWith("-") || word === "-") return { options, operands: args.slice(at) };
    for (const { name, value: attached } of splitWord(word, valued)) {
      if (valued.includes(name)) {
        const value = attached ?? args[++at]?.value;
        if (value === undefined) return undefined;
        options.push({ name, value });
      } else if (flags.includes(name) && attached === undefined) options.push({ name });
      else return undefined;
    }
  }
  return { options, operands: [] };
}

/** Like `readOptions`, for programs that accept options after operands. */
export function readMixedOptions(
  args: readonly Argument[],
  syntax: OptionSyntax,
): { options: Option[]; operands: Argument[] } | undefined {
  const options: Option[] = [];
  const operands: Argument[] = [];
  for (let rest = args; rest.length > 0; ) {
    const read = operands.length < MAX_OPERANDS ? readOptions(rest, syntax) : undefined;
    if (read === undefined) return undefined;
    options.push(...read.options);
    operands.push(...read.operands.slice(0, 1));
    rest = read.operands.slice(1);
  }
  return { options, operands };
}

const MAX_OPERANDS = 256;

function splitWord(word: string, valued: readonly string[]): Option[] {
  if (word.startsWith("--")) {
    const equals = word.indexOf("=");
    return [equals < 0 ? { name: word } : { name: word.slice(0, equals), value: word.slice(equals + 1) }];
  }
  const options: Option[] = [];
  for (let at = 1; at < word.length; at++) {
    const name = `-${word[at]}`;
    if (valued.includes(name) && at + 1 < word.length) return [...options, { name, value: word.slice(at + 1) }];
    options.push({ name });
  }
  return options;
}
