import type { Env } from "../../core/base/find-program.js";
import { type Catalog, type Message, type MessageValue, type Text, translate } from "../../core/base/message.js";
import { shortenHome } from "../../core/base/paths.js";
import type { Machine } from "../../core/config/machine.js";
import { recogniser, withCodes } from "../../core/messages/recognise.js";
import { isTerminal } from "./stdio.js";

/**
 * Reads the locale variables in gettext's order. A locale that is not UTF-8, such as GBK, gets English, since the terminal would
 * garble our Chinese.
 */
export function wantsChinese(env: Env, systemLocale?: string): boolean {
  if (env.SKILLMOAT_LANG) return /^zh/i.test(env.SKILLMOAT_LANG);
  const locale = env.LC_ALL || env.LC_MESSAGES || env.LANG || systemLocale || "C";
  if (/^(C|POSIX)$/.test(locale) || /\.(?!utf-?8)/i.test(locale)) return false;
  return /^zh/i.test(env.LANGUAGE || locale);
}

/** Empty for English. */
export async function loadCatalog({ env, platform }: Machine): Promise<Catalog> {
  const systemLocale = platform === "win32" ? Intl.DateTimeFormat().resolvedOptions().locale : undefined;
  if (!wantsChinese(env, systemLocale) || !(isTerminal("stdout") || isTerminal("stderr"))) return {};
  return (await import("./chinese/catalog.js")).TERMINAL_CHINESE;
}

const recognisers = new WeakMap<Catalog, (text: string) => MessageValue>();

function recogniserFor(catalog: Catalog): (text: string) => MessageValue {
  const recognise = recognisers.get(catalog) ?? recogniser(catalog);
  recognisers.set(catalog, recognise);
  return recognise;
}

/** Text as a person reads it on a terminal: in their language, with `~` for their home folder. */
export function forPerson(text: Text, catalog: Catalog, homeDir: string): string {
  const shortened = ({ code, values }: Message): Message => ({ code, values: values.map(shortValue) });
  const shortValue = (value: MessageValue): MessageValue => {
    if (typeof value === "object") return shortened(value);
    return `${value}`.startsWith(homeDir) ? shortenHome(`${value}`, homeDir) : value;
  };
  return translate(shortened(withCodes(text, recogniserFor(catalog))), catalog);
}
