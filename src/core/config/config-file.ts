import path from "node:path";
import { errnoOf, invalid, type SkillmoatError } from "../base/errors.js";
import { parseJson5 } from "../base/json5.js";
import { asMessage, msg } from "../base/message.js";
import { isInside, realPathOf } from "../base/paths.js";
import { isRecord, mergeDeep } from "../base/records.js";

export const MAX_CONFIG_BYTES = 2 * 1024 * 1024;
const MAX_INCLUDE_DEPTH = 10;
const MAX_INCLUDES = 500;

/** A file's text, or undefined where it does not exist. */
export type ReadSource = (file: string) => string | undefined;

export function configError(file: string, complaint: string, hint: string): SkillmoatError {
  return invalid("invalid_config", msg`${file}: ${asMessage(complaint)}.`, hint);
}

export function holdsNoValue(text: string): boolean {
  return text.replace(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g, "").trim() === "";
}

function parseSource(file: string, text: string): unknown {
  const reading = parseJson5(text);
  if ("value" in reading) return reading.value;
  if (holdsNoValue(text)) return {};
  throw configError(file, `not valid JSON5: ${reading.fault}`, "Correct the file at that place.");
}

/** A config file with every `$include` filled in. A file that does not exist is empty. */
export function readConfigFile(file: string, read: ReadSource, includeRoots: string[]): Record<string, unknown> {
  const text = read(file);
  if (text === undefined) return {};
  let includeCount = 0;

  function include(named: unknown, chain: string[]): unknown {
    const from = chain.at(-1) ?? file;
    const refuse = (complaint: string, hint: string): SkillmoatError => configError(from, `$include ${complaint}`, hint);
    if (typeof named !== "string") throw refuse("must be a path or a list of paths", "Correct the value.");
    let target: string;
    try {
      target = realPathOf(path.resolve(path.dirname(from), named));
    } catch (error) {
      throw refuse(`"${named.slice(0, 100)}" is not a usable path (${errnoOf(error)})`, "Correct the path.");
    }
    if (![path.dirname(file), ...includeRoots].some((root) => isInside(realPathOf(root), target))) {
      throw refuse(`"${named}" leaves the config folder`, "Move the file there, or add its folder to OPENCLAW_INCLUDE_ROOTS.");
    }
    if (chain.some((link) => realPathOf(link) === target))
      throw refuse(`"${named}" forms a cycle`, "Remove one of the includes.");
    if (chain.length > MAX_INCLUDE_DEPTH || ++includeCount > MAX_INCLUDES) {
      throw refuse(`goes past the limit of ${MAX_INCLUDE_DEPTH} levels or ${MAX_INCLUDES} files`, "Use fewer includes.");
    }
    const included = read(target);
    if (included === undefined) throw refuse(`"${named}" does not exist`, "Create the file, or remove the include.");
    return expand(parseSource(target, included), [...chain, target]);
  }

  function expand(value: unknown, chain: string[]): unknown {
    if (Array.isArray(value)) return value.map((item) => expand(item, chain));
    if (!isRecord(value)) return value;
    const { $include: named, ...siblings } = value;
    const own = Object.fromEntries(Object.entries(siblings).map(([key, item]) => [key, expand(item, chain)]));
    if (named === undefined) return own;
    const included = [named].flat().reduce<unknown>((merged, name) => mergeDeep(merged, include(name, chain)), undefined);
    return Object.keys(own).length === 0 ? included : mergeDeep(included, own);
  }

  const parsed = parseSource(file, text);
  const document = text.includes("$include") ? expand(parsed, [file]) : parsed;
  if (!isRecord(document)) throw configError(file, "the config must be an object", "Put the settings between { and }.");
  return document;
}
