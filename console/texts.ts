import type { ComponentChildren } from "preact";
import { inertLine } from "../src/core/base/inert-text.js";
import { english, type Text as GatewayText, type Message, translate } from "../src/core/base/message.js";
import { CHINESE as SHARED } from "../src/core/messages/chinese.js";
import { recogniser, withCodes } from "../src/core/messages/recognise.js";
import { PAGES_IN_CHINESE } from "../src/hub/pages/chinese.js";
import { phraseMessage } from "../src/supply/install/phrases.js";
import { CHINESE } from "./chinese/texts.js";
import { WORDS } from "./words.js";

/** An interface text. The English is its own key. `{name}` stands for a value, and `{n|file|files}` for a count with its noun. */
export type Text = keyof typeof CHINESE;

const LANGUAGE_KEY = "skillmoat-language";
const PLACEHOLDER = /(\{\w+(?:\|[^{}]+)?\})/;
const GATEWAY_CHINESE = { ...PAGES_IN_CHINESE, ...SHARED };
const recognise = recogniser(GATEWAY_CHINESE);

export function isChinese(): boolean {
  return (localStorage.getItem(LANGUAGE_KEY) ?? navigator.language).startsWith("zh");
}

export function switchLanguage(): void {
  localStorage.setItem(LANGUAGE_KEY, isChinese() ? "en" : "zh");
}

/** A text in the person's language, with values that may be elements. */
export function sentence(text: Text, values: Record<string, ComponentChildren> = {}): ComponentChildren[] {
  return (isChinese() ? CHINESE[text] : text).split(PLACEHOLDER).map((part, index) => {
    if (index % 2 === 0) return part;
    const [name = "", one, many] = part.slice(1, -1).split("|");
    const value = values[name];
    if (typeof value === "string") return inertLine(value);
    if (typeof value !== "number") return value;
    const count = value.toLocaleString("en");
    return one === undefined ? count : `${count} ${value === 1 ? one : many}`;
  });
}

export function t(text: Text, values: Record<string, string | number> = {}): string {
  return sentence(text, values).join("");
}

export function listOf(items: readonly string[]): string {
  return items.join(isChinese() ? "、" : ", ");
}

/** A status, reason or action that the API gave. One that is not known is shown as it came. */
export function word(id: string): string {
  const [english, chinese] = (Object.hasOwn(WORDS, id) && WORDS[id]) || [];
  return (isChinese() ? chinese : english) || id.replaceAll("_", " ");
}

/** Translates a message from the gateway. */
export function messageText(message: GatewayText): string {
  return isChinese() ? translate(withCodes(message, recognise), GATEWAY_CHINESE) : english(message);
}

/** Translates a sentence that the gateway sent as plain English. */
export function translated(text: string): string {
  return messageText(text);
}

/** Translates `message`, or else the English `text`: records of earlier releases, and some sentences, have no message. */
export function translatedMessage(text: string, message: Message | undefined): string {
  const fromCode = message && messageText(message);
  return fromCode && fromCode !== text ? fromCode : translated(text);
}

/** Translates and joins the phrases that say what a skill asks for or needs. */
export function phrasesText(phrases: readonly string[]): string {
  return listOf(phrases.map((phrase) => messageText(phraseMessage(phrase))));
}
