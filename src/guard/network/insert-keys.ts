// Replaces placeholders with the real keys, in a request that is on its way to their host.

import { unescape as percentDecode } from "node:querystring";
import type { GuardedKey } from "../secrets/skill-access.js";

const isRestricted = ({ header, parameter }: GuardedKey): boolean => header !== undefined || parameter !== undefined;

function insert(text: string, keys: readonly GuardedKey[], encode: (value: string) => string): string {
  return keys.reduce((result, key) => result.replaceAll(key.placeholder, () => encode(key.value)), text);
}

/** Node represents a header as Latin-1 text: one character for each byte. */
const asHeaderText = (value: string): string => Buffer.from(value).toString("latin1");

export function headerWithKeys(name: string, value: string, keys: readonly GuardedKey[]): string {
  const usable = keys.filter((key) => !isRestricted(key) || key.header?.toLowerCase() === name.toLowerCase());
  const [, scheme, encoded] = /^(basic +)([\w+/=-]+)$/i.exec(value) ?? [];
  if (scheme === undefined || encoded === undefined) return insert(value, usable, asHeaderText);
  const login = Buffer.from(encoded, "base64").toString("latin1");
  const filled = insert(login, usable, asHeaderText);
  // If the key is a login that is already encoded, its placeholder follows "Basic" unencoded.
  return filled === login ? insert(value, usable, asHeaderText) : scheme + Buffer.from(filled, "latin1").toString("base64");
}

/** Only the query's values are filled in. A key in the path would name a page, which many servers log or create. */
export function targetWithKeys(target: string, keys: readonly GuardedKey[]): string {
  const start = target.indexOf("?") + 1;
  if (start === 0) return target;
  const fill = (pair: string): string => {
    const valueStart = pair.indexOf("=") + 1;
    if (valueStart === 0) return pair;
    const name = percentDecode(pair.slice(0, valueStart - 1));
    const usable = keys.filter((key) => !isRestricted(key) || key.parameter === name);
    return pair.slice(0, valueStart) + insert(pair.slice(valueStart), usable, encodeURIComponent);
  };
  return target.slice(0, start) + target.slice(start).split("&").map(fill).join("&");
}
