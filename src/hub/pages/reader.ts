import { accepts } from "hono/accepts";
import { getCookie, setCookie } from "hono/cookie";
import { type Text, translate } from "../../core/base/message.js";
import { CHINESE } from "../../core/messages/chinese.js";
import type { Exchange } from "../api/exchange.js";
import { PAGES_IN_CHINESE } from "./chinese.js";

export type Say = (text: Text) => string;

/** The language settings of a page's visitor. */
export interface Reader {
  language: "en" | "zh-CN";
  say: Say;
  /** The same page in the other language. */
  switchTo: { address: string; language: string; name: string };
}

const COOKIE = "skillmoat-language";
const YEAR_SECONDS = 365 * 86_400;
const CATALOG = { ...CHINESE, ...PAGES_IN_CHINESE };

function browserLanguage(exchange: Exchange): string {
  return accepts(exchange, {
    header: "Accept-Language",
    supports: ["en", "zh"],
    default: "en",
    match: (wanted) => wanted.toSorted((a, b) => b.q - a.q).find(({ type }) => /^(en|zh)\b/i.test(type))?.type ?? "en",
  });
}

/** The language comes from `?lang=`, which is saved in a cookie, then from that cookie, then from `Accept-Language`. */
export function readerOf(exchange: Exchange): Reader {
  const chosen = /^(en|zh)\b/i.exec(exchange.req.query("lang") ?? "")?.[0];
  if (chosen !== undefined) setCookie(exchange, COOKIE, chosen, { maxAge: YEAR_SECONDS, sameSite: "Lax", httpOnly: true });
  const isChinese = /^zh/i.test(chosen ?? getCookie(exchange, COOKIE) ?? browserLanguage(exchange));
  const other = isChinese ? { language: "en", name: "English" } : { language: "zh", name: "中文" };
  const query = new URL(exchange.req.url).searchParams;
  query.set("lang", other.language);
  return {
    language: isChinese ? "zh-CN" : "en",
    say: (text) => translate(text, isChinese ? CATALOG : {}),
    switchTo: { ...other, address: `?${query}` },
  };
}
