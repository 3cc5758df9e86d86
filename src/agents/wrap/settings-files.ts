// Reads an agent host's settings, and writes a copy without the secrets.

import path from "node:path";
import { parse as parseDotEnv } from "dotenv";
import * as toml from "smol-toml";
import { invalid } from "../../core/base/errors.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import { withoutUrlSecrets } from "../../core/base/url-secrets.js";
import { looksSecret } from "../../core/base/variable-names.js";
import { MAX_CONFIG_BYTES } from "../hosts/config-file.js";
import { formatOf } from "../hosts/formats.js";

export const WITHHELD = "withheld-by-skillmoat";
/** Claude Code identifies an approved key by its last characters. */
const KEY_END_LENGTH = 20;
const MIN_SECRET_LENGTH = 8;

export interface SettingsFile {
  file: string;
  document: unknown;
}

const isDotEnv = (file: string): boolean => path.basename(file) === ".env";

/** Throws if the file can't be parsed, since its keys could then not be removed from the copy. */
export function readSettings(file: string): SettingsFile[] {
  const text = readTextIfPresent(file, MAX_CONFIG_BYTES);
  if (text === undefined) return [];
  const reading = isDotEnv(file) ? { value: { env: parseDotEnv(text) } } : formatOf(file).parse(text);
  if ("value" in reading) return [{ file, document: reading.value }];
  throw invalid(
    "invalid_host_config",
    `${file} can't be read (${reading.fault}).`,
    "Correct the file, then run the command again.",
  );
}

/** Whether a setting's name says that it holds a secret, and not where to find one. */
function namesSecret(name: string): boolean {
  const words = name.replace(/(?<=[a-z])[A-Z]/g, "_$&").replaceAll("-", "_");
  if (/^env_key$|_(env_var|env|file|path|helper|id|url)$/i.test(words)) return false;
  return (
    looksSecret(words) || /^(authorization|cookie|access|refresh)$|_(custom_headers|config_content|auth_content)$/i.test(words)
  );
}

/** `placeholders` maps each of the model's keys to what stands in for it. Any other secret is taken out. */
export function withoutSecrets(value: unknown, placeholders: ReadonlyMap<string, string>, name = ""): unknown {
  if (Array.isArray(value)) {
    // In a list of arguments, a value is named by the option before it, or as in `--name=`, `NAME=` and `Header:`.
    const namesAt = (index: number): (string | undefined)[] => [
      /^--([\w-]+)$/.exec(String(value[index - 1]))?.[1],
      /^(?:--)?([\w-]+)[=:](?!\s*(Bearer )?\$)/.exec(String(value[index]))?.[1],
    ];
    const nameAt = (index: number): string => namesAt(index).find((each) => namesSecret(each ?? "")) ?? name;
    return value.map((item, index) => withoutSecrets(item, placeholders, nameAt(index)));
  }
  if (isRecord(value) && !(value instanceof Date)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutSecrets(item, placeholders, key)]));
  }
  if (typeof value !== "string") return value;
  let text = value;
  for (const [key, placeholder] of placeholders) {
    if (value === key) return placeholder;
    if (value === key.slice(-KEY_END_LENGTH)) return placeholder.slice(-KEY_END_LENGTH);
    if (key.length >= MIN_SECRET_LENGTH) text = text.replaceAll(key, placeholder);
  }
  if (text !== value) return text;
  const isReference = /^(\$\{?\w+\}?|\{(env|file):.*\})$/.test(value);
  if (namesSecret(name) && !isReference && value.length >= MIN_SECRET_LENGTH) return WITHHELD;
  return value.includes("://") ? withoutUrlSecrets(value) : value;
}

export function formatSettings({ file, document }: SettingsFile): string {
  if (file.endsWith(".toml")) return toml.stringify(document);
  if (!isDotEnv(file)) return JSON.stringify(document, null, 2);
  const { env } = document as { env: Record<string, string> };
  return Object.entries(env)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}\n`)
    .join("");
}

export function passedVariables(env: Readonly<Record<string, string | undefined>>, names: RegExp): Record<string, string> {
  const passed = Object.entries(env).filter(([name, value]) => value !== undefined && names.test(name) && !namesSecret(name));
  return Object.fromEntries(passed.map(([name, value = ""]) => [name, withoutUrlSecrets(value)]));
}
