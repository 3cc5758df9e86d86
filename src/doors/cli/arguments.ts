import { Option, Command as Parser } from "commander";
import { invalid, type SkillmoatError } from "../../core/base/errors.js";
import { readBoolean } from "../../core/base/loose-values.js";
import { asMessage, msg, type Text } from "../../core/base/message.js";
import { suggestion } from "../../core/base/suggest.js";

export interface Flag {
  /** The input field that it fills. `targetDir` and `target_dir` are both typed `--target-dir`. */
  key: string;
  type: "boolean" | "string" | "number" | "list";
  help: string;
  /** The flag's spelling in help, if that differs from the hyphenated one. */
  label?: string;
  short?: string;
  choices?: readonly string[];
  /** A list that takes every word up to the next flag. */
  variadic?: boolean;
}

export type FlagValue = string | number | boolean | string[];

export interface ParsedArguments {
  flags: Record<string, FlagValue>;
  /** The words before any `--` that belong to no flag. */
  operands: string[];
  afterDashes: string[];
}

export const GLOBAL_FLAGS: readonly Flag[] = [
  { key: "json", type: "boolean", help: "Print one JSON value" },
  { key: "agent", type: "string", help: "Act as this agent (default: main)" },
  { key: "session", type: "string", help: "Act in this session (default: the agent's main session)" },
  { key: "workspace", type: "string", help: "Use this folder as the workspace" },
  { key: "gateway", type: "string", help: "Ask the gateway at this URL, with the token in SKILLMOAT_GATEWAY_TOKEN" },
  { key: "help", type: "boolean", short: "h", help: "Show help" },
];

export function flagName(key: string): string {
  return key.replace(/(?<=[a-z0-9])[A-Z]/g, (letter) => `-${letter.toLowerCase()}`).replaceAll("_", "-");
}

export function usageError(message: Text, hint: Text): SkillmoatError {
  return invalid("bad_usage", message, hint);
}

const isFlagWord = (word: string): boolean => /^--?[^\d.\s]/.test(word) || word === "--";

/** Reads `--name value`, `--name=value`, `--name` and `--no-name`. The first of two flags with one name wins. */
export function parseArguments(words: readonly string[], known: readonly Flag[], helpHint: Text): ParsedArguments {
  const flags: Record<string, FlagValue> = {};
  const parser = new Parser();
  for (const flag of known.filter((each) => findFlag(flagName(each.key), known) === each)) {
    const option = new Option(`${internalName(flag)} <value${flag.variadic ? "..." : ""}>`);
    parser.addOption(
      option.argParser((text) => {
        flags[flag.key] = readValue(flag, text, flags[flag.key]);
      }),
    );
  }
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  // Commander takes text such as "- an item" for an unknown flag. `respell` has already refused the real unknown flags.
  const { operands, unknown } = parser.parseOptions(respell(words.slice(0, end), known, helpHint));
  return { flags, operands: [...operands, ...unknown], afterDashes: words.slice(end + 1) };
}

/** The flag's name for commander. It avoids hyphens, or commander would take `--no-sandbox` for the negation of `--sandbox`. */
function internalName({ key }: Flag): string {
  return `--${flagName(key).replaceAll("-", "_")}`;
}

function findFlag(name: string, known: readonly Flag[]): Flag | undefined {
  return known.find(({ key }) => flagName(key) === name);
}

/** Rewrites each flag to its internal name, as `--name=value` or as `--name` with its value in the next word. */
function respell(words: readonly string[], known: readonly Flag[], helpHint: Text): string[] {
  let isValue = false;
  return words.map((word, index) => {
    if (isValue || !isFlagWord(word)) {
      isValue = false;
      return word;
    }
    const spelled = respellFlag(word, words[index + 1], known, helpHint);
    isValue = !spelled.includes("=");
    return spelled;
  });
}

function respellFlag(word: string, next: string | undefined, known: readonly Flag[], helpHint: Text): string {
  const [, dashes, typed = "", attached] = /^(--?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  const name = flagName(typed);
  const flag = dashes === "-" ? known.find(({ short }) => short === typed) : findFlag(name, known);
  if (flag === undefined) {
    const negated = name.startsWith("no-") && attached === undefined ? findFlag(name.slice(3), known) : undefined;
    if (negated?.type === "boolean") return `${internalName(negated)}=false`;
    const spellings = known.map(({ key }) => `--${flagName(key)}`);
    const meant = suggestion(`--${name}`, spellings);
    throw usageError(msg`${dashes}${typed} is not an option here.`, msg`${meant}${asMessage(helpHint)}`);
  }
  if (attached !== undefined) return `${internalName(flag)}=${attached}`;
  if (flag.type === "boolean") return /^(true|false)$/i.test(next ?? "") ? internalName(flag) : `${internalName(flag)}=true`;
  if (next !== undefined && !/^--\S*$/.test(next)) return internalName(flag);
  const shown = `--${flagName(flag.key)}`;
  throw usageError(msg`${shown} needs a value.`, msg`Write ${shown} VALUE, or ${shown}=VALUE if it starts with --.`);
}

function readValue(flag: Flag, text: string, earlier: FlagValue | undefined): FlagValue {
  const name = `--${flagName(flag.key)}`;
  if (flag.type === "string") return text;
  if (flag.type === "list") return Array.isArray(earlier) ? [...earlier, text] : [text];
  if (flag.type === "boolean") {
    const value = readBoolean(text);
    if (value !== undefined) return value;
    throw usageError(msg`${name} takes true or false, not "${text}".`, msg`Write ${name} or ${name}=false.`);
  }
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  throw usageError(msg`${name} takes a number, not "${text}".`, msg`Write ${name} 10, for example.`);
}

/** The words that may name a command, with their positions. Global flags may stand before and between them. */
export function leadingWords(words: readonly string[]): { word: string; index: number }[] {
  const found: { word: string; index: number }[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    const global = GLOBAL_FLAGS.find(({ key, short }) => word.split("=")[0] === `--${key}` || word === `-${short}`);
    if (global === undefined && isFlagWord(word)) break;
    if (global === undefined) found.push({ word, index });
    else if (global.type !== "boolean" && !word.includes("=")) index++;
  }
  return found;
}

/** The global flags, read before the command is known. The full parse reports any fault in them. */
export function globalFlagsIn(words: readonly string[]): Record<string, FlagValue> {
  const flags: Record<string, FlagValue> = {};
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  for (const [index, word] of words.slice(0, end).entries()) {
    const [, name, attached] = /^--([a-z]+)(?:=(.*))?$/s.exec(word) ?? [];
    const flag = GLOBAL_FLAGS.find(({ key }) => key === name);
    if (flag?.type === "boolean") flags[flag.key] = readBoolean(attached ?? "true") ?? true;
    else if (flag !== undefined) flags[flag.key] = attached ?? words[index + 1] ?? "";
  }
  return flags;
}
