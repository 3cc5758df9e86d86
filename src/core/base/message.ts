// Text for people that can be translated. The console bundles this file, so it must use no Node API.
import { inertLine } from "./inert-text.js";

/** As in gettext, the code is the English wording, with `{0}`, `{1}`… where the values go. */
export interface Message {
  code: string;
  values: MessageValue[];
}

/** A string value is user text, such as a path, and is never translated. */
export type MessageValue = string | number | Message;

/** A string stands for a message without values. */
export type Text = string | Message;

/** Translations by code. */
export type Catalog = Readonly<Record<string, string>>;

/** Tags a template, so that its wording and its values stay apart: msg`There is no run ${id}.` */
export function msg(wording: TemplateStringsArray, ...values: (MessageValue | undefined)[]): Message {
  const code = wording.reduce((before, part, index) => `${before}{${index - 1}}${part}`);
  return { code, values: values.map((value) => value ?? "") };
}

/** Wraps one of our own words or sentences, such as a status, so that it is translated even as a value in another message. */
export function asMessage(text: Text): Message {
  return typeof text === "string" ? { code: text, values: [] } : text;
}

/** As "1 file" or "2 files". */
export function quantity(count: number, noun: string): Message {
  return { code: `{0} ${noun}${count === 1 ? "" : "s"}`, values: [count] };
}

/** Joins values into one message. The separator is translated too. */
export function joined(values: readonly MessageValue[], separator = ", "): Message {
  const between = asMessage(separator);
  const parts = values.flatMap((value, index) => (index === 0 ? [value] : [between, value]));
  return { code: parts.map((_part, index) => `{${index}}`).join(""), values: parts };
}

function withInertValues({ code, values }: Message): Message {
  const inert = (value: MessageValue): MessageValue =>
    typeof value === "object" ? withInertValues(value) : inertLine(`${value}`);
  return { code: inertLine(code), values: values.map(inert) };
}

/** Joins lines into one message. Line breaks inside values are escaped, so that no value can forge a line of its own. */
export function inertLines(lines: readonly MessageValue[]): Message {
  const safe = lines.map((line) => (typeof line === "object" ? withInertValues(line) : inertLine(`${line}`)));
  return joined(safe, "\n");
}

/** A message that the catalog lacks stays in English. */
export function translate(text: Text, catalog: Catalog): string {
  const { code, values } = asMessage(text);
  const wording = Object.hasOwn(catalog, code) ? (catalog[code] ?? code) : code;
  return wording.replace(/\{(\d+)\}/g, (gap, index) => {
    const value = values[Number(index)] ?? gap;
    return typeof value === "object" ? translate(value, catalog) : `${value}`;
  });
}

export function english(text: Text): string {
  return translate(text, {});
}
