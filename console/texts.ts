import { CHINESE, CHINESE_WORDS } from "./chinese.js";

export type Text = keyof typeof CHINESE;

export function isChinese(): boolean {
  return (localStorage.getItem("skillmoat-language") ?? navigator.language).startsWith("zh");
}

export function switchLanguage(): void {
  localStorage.setItem("skillmoat-language", isChinese() ? "en" : "zh");
}

/** An interface text in the person's language. The English is its own key, and `%` stands for `value`. */
export function t(text: Text, value: string | number = ""): string {
  return (isChinese() ? CHINESE[text] : text).replace("%", () => `${value}`);
}

/** A status or reason that the API gave. One that has no translation is shown as it came. */
export function word(id: string): string {
  return (isChinese() && Object.hasOwn(CHINESE_WORDS, id) && CHINESE_WORDS[id]) || id.replaceAll("_", " ");
}
