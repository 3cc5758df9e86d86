// Audit reasons, findings and warnings are stored as plain English. This recovers their message codes and values, so that they
// can be translated. The console bundles this file, so it must use no Node API.

import { asMessage, type Catalog, joined, type Message, type MessageValue, type Text } from "../base/message.js";

interface Wording {
  code: string;
  /** The text before, between and after the values. */
  parts: string[];
  /** The placeholders' numbers, in the order that they appear in the code. */
  slots: number[];
  /** Made by `quantity`, as "{0} requests". Any sentence that ends in its noun would match, so its value must be a number. */
  isCount: boolean;
}

/** A message with fewer fixed letters than this would match unrelated text. */
const MIN_LETTERS = 6;
const MAX_TEXT_LENGTH = 4000;
/** Paths, commands and single words are user text, and are not translated. */
const OWN_TEXT = /^[`/~"']|^\S*$/;
const NUMBER = /^[\d,]+$/;

const lettersOf = ({ parts }: Wording): number => parts.join("").replace(/[^a-z]/gi, "").length;

function wordingOf(code: string, catalog: Catalog): Wording {
  const slots = [...code.matchAll(/\{(\d+)\}/g)].map(([, slot]) => Number(slot));
  const singular = code.replace(/s$/, "");
  const isCount = /^\{0\} [a-z ]+$/.test(code) && Object.hasOwn(catalog, singular) && Object.hasOwn(catalog, `${singular}s`);
  return { code, parts: code.split(/\{\d+\}/), slots, isCount };
}

function valuesIn(text: string, { parts, slots }: Wording): string[] | undefined {
  const first = parts[0] ?? "";
  const last = parts.at(-1) ?? "";
  if (!text.startsWith(first) || !text.slice(first.length).endsWith(last)) return undefined;
  const values: string[] = [];
  let rest = text.slice(first.length, text.length - last.length);
  for (const [index, slot] of slots.entries()) {
    const following = index === slots.length - 1 ? undefined : (parts[index + 1] ?? "");
    const end = following === undefined ? rest.length : rest.indexOf(following);
    if (end < 0) return undefined;
    values[slot] = rest.slice(0, end);
    rest = rest.slice(end + (following?.length ?? 0));
  }
  return values;
}

/** Returns a function that turns English text into a message that the catalog can translate. Unknown text is returned as is. */
export function recogniser(catalog: Catalog): (text: string) => MessageValue {
  const wordings = Object.keys(catalog)
    .map((code) => wordingOf(code, catalog))
    .filter((wording) => wording.slots.length > 0 && lettersOf(wording) >= MIN_LETTERS)
    .sort((a, b) => lettersOf(b) - lettersOf(a));

  function byWording(text: string): Message | undefined {
    for (const wording of wordings) {
      const values = valuesIn(text, wording);
      if (values === undefined || (wording.isCount && !NUMBER.test(values[0] ?? ""))) continue;
      return { code: wording.code, values: values.map((value) => (OWN_TEXT.test(value) ? value : recognise(value))) };
    }
    return undefined;
  }

  /** Policy's reasons, such as "`a > b` writes to a file; `c` is not on the allowlist". */
  function byClauses(text: string): Message | undefined {
    if (!text.startsWith("`")) return undefined;
    const clauses = text.split(/; (?=`)/);
    if (clauses.length > 1) return joined(clauses.map(recognise), "; ");
    const end = text.lastIndexOf("` ") + 1;
    const why = text.slice(end + 1);
    return end > 0 && Object.hasOwn(catalog, why) ? { code: "{0} {1}", values: [text.slice(0, end), asMessage(why)] } : undefined;
  }

  function recognise(text: string): MessageValue {
    if (Object.hasOwn(catalog, text)) return asMessage(text);
    if (text.length > MAX_TEXT_LENGTH) return text;
    const sentences = text.split(/(?<=\.) (?=[A-Z])/);
    const each = sentences.length > 1 ? sentences.map(recognise) : [];
    if (each.length > 0 && each.every((part) => typeof part === "object")) return joined(each, " ");
    const [, location, fault] = /^(\S+\.(?:md|ya?ml)(?: line \d+)?): (.*)/is.exec(text) ?? [];
    if (location && fault) return { code: "{0}: {1}", values: [recognise(location), recognise(fault)] };
    const whole = byClauses(text) ?? byWording(text);
    if (whole !== undefined) return whole;
    if (each.length > 0) return joined(each, " ");
    const clause = /[^.]\.$/.test(text) ? recognise(text.slice(0, -1)) : text;
    return typeof clause === "object" ? { code: "{0}.", values: [clause] } : text;
  }
  return recognise;
}

/** Recognises our plain English sentences in a message, at any depth. String values are user text, and stay as they are. */
export function withCodes(text: Text, recognise: (text: string) => MessageValue): Message {
  const { code, values } = asMessage(text);
  if (values.length > 0)
    return { code, values: values.map((value) => (typeof value === "object" ? withCodes(value, recognise) : value)) };
  const recognised = recognise(code);
  return typeof recognised === "object" ? recognised : { code, values };
}
