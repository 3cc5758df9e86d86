import { anyOf, pattern } from "./patterns.js";

/** Sites where anyone can post text anonymously, and change it later. */
export const PASTE_SITE = anyOf(
  /\b(?:glot|rentry|pastebin|hastebin|ghostbin|dpaste|justpaste|controlc|privatebin|termbin|pastes|pastie|paste|pastecode|snippet|sprunge|0bin|katb|nopaste|ideone)\.[a-z]{2,12}(?:\.[a-z]{2,12}){0,2}\//,
  /\/\/(?:[\w-]{1,40}\.)?[\w-]{0,20}paste[\w-]{0,20}\.[a-z.]{2,30}\//,
  /\b(?:telegra\.ph|ix\.io|0x0\.st|transfer\.sh|catbox\.moe|anonfiles\.com|gofile\.io|temp\.sh|file\.io)\b/,
);

/** Request catchers, tunnels, and chat webhooks whose URL includes the token. */
export const DROP_SITE = anyOf(
  /\bwebhook[.-]site\b|\b(?:requestbin|requestcatcher|hookbin|beeceptor|burpcollaborator|oastify|dnslog|ceye|postb)\.[a-z]/,
  /\b(?:m\.pipedream\.net|interact\.sh|oast\.(?:fun|pro|live|site|online|me))\b|\.onion\b/,
  /\bdiscord(?:app)?\.[a-z.]{2,16}\/api\/webhooks\/\d{15,22}\/[\w-]{30}|\/bot\d{8,12}:[\w-]{30}/,
);

const THROWAWAY =
  /\b(?:bit\.ly|tinyurl\.com|is\.gd|cutt\.ly|rb\.gy|t\.ly)\/|\.(?:ngrok(?:-free)?|trycloudflare|duckdns|serveo)\.[a-z]/;

export const PUBLIC_ADDRESS =
  /(?<![\w.])(?!(?:10|127|0)\.|192\.168\.|169\.254\.|172\.(?:1[6-9]|2\d|3[01])\.|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.)\d{1,3}(?:\.\d{1,3}){3}(?![\w.])/;

/** Hosts where no vendor publishes software. */
export const UNACCOUNTABLE_HOST = anyOf(
  pattern`(?://|\s)${PUBLIC_ADDRESS}`,
  /\/\/(?:0x[\da-f]{8}|\d{9,10})\b/,
  PASTE_SITE,
  DROP_SITE,
  THROWAWAY,
);

/** An address whose host is this machine, unlike `localhost.example.invalid` or `example.invalid/localhost`. */
export const LOOPBACK = /^\w+:\/\/(?:[^/@]{1,100}@)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?![\w-]|\.\w|[^/?#]{0,100}@)/i;
export const URL = /\b(?:https?|ftp|wss?):\/\/[^\s"'`<>)|;，。）]{1,300}/i;
