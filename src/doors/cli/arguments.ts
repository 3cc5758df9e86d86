import { invalid, type SkillmoatError } from "../../core/base/errors.js";
import { readBoolean } from "../../core/base/loose-values.js";
import { asMessage, msg, type Text } from "../../core/base/message.js";
import { suggestion } from "../../core/base/suggest.js";

export interface Flag {
  /** The input field that it fills. `targetDir` and `target_dir` are both typed `--target-dir`. */
  key: string;
  type: "boolean" | "string" | "number" | "list";
  help: string;
  /** How help spells it, where that is not with hyphens. */
  label?: string;
  short?: string;
  choices?: readonly string[];
}

export type FlagValue = string | number | boolean | string[];

export interface ParsedArguments {
  flags: Record<string, FlagValue>;
  /** Everything that is not a flag, with all that follows `--`. */
  positionals: string[];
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
  const parsed: ParsedArguments = { flags: {}, positionals: [] };
  const named = (name: string): Flag | undefined => known.find(({ key }) => flagName(key) === name);
  const queue = [...words];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === "--") parsed.positionals.push(...queue.splice(0));
    else if (!isFlagWord(word)) parsed.positionals.push(word);
    else {
      const [, dashes, typed = "", attached] = /^(--?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
      const name = flagName(typed);
      const flag = dashes === "-" ? known.find(({ short }) => short === typed) : named(name);
      const negated = name.startsWith("no-") && attached === undefined ? named(name.slice(3)) : undefined;
      if (flag !== undefined) parsed.flags[flag.key] = takeValue(flag, attached, queue, parsed.flags[flag.key]);
      else if (negated?.type === "boolean") parsed.flags[negated.key] = false;
      else {
        const meant = suggestion(
          `--${name}`,
          known.map(({ key }) => `--${flagName(key)}`),
        );
        throw usageError(msg`${dashes}${typed} is not an option here.`, msg`${meant}${asMessage(helpHint)}`);
      }
    }
  }
  return parsed;
}

function takeValue(flag: Flag, attached: string | undefined, queue: string[], earlier: FlagValue | undefined): FlagValue {
  const name = `--${flagName(flag.key)}`;
  if (flag.type === "boolean") {
    const text = attached ?? (/^(true|false)$/i.test(queue[0] ?? "") ? queue.shift() : undefined);
    const value = text === undefined || readBoolean(text);
    if (value === undefined)
      throw usageError(msg`${name} takes true or false, not "${text}".`, msg`Write ${name} or ${name}=false.`);
    return value;
  }
  const text = attached ?? (/^--(\S*)$/.test(queue[0] ?? "") ? undefined : queue.shift());
  if (text === undefined)
    throw usageError(msg`${name} needs a value.`, msg`Write ${name} VALUE, or ${name}=VALUE if it starts with --.`);
  if (flag.type === "list") return [...(Array.isArray(earlier) ? earlier : []), text];
  if (flag.type === "string") return text;
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  throw usageError(msg`${name} takes a number, not "${text}".`, msg`Write ${name} 10, for example.`);
}

/** The words that may name a command, with their places. Global flags may stand before and between them. */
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
