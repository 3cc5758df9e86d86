import { repeatedKeys } from "../../core/base/json-edit.js";
import { isRecord } from "../../core/base/records.js";
import { holdsNoValue } from "../../core/config/config-file.js";
import { formatKeyPath, parseKeyPath, valueAt } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import { loadSkills } from "../../skills/loading/load.js";
import { misspeltSkillSettings } from "../../skills/loading/near-names.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { configGet, configValidate } from "./operations.js";

const SECRET_KEY = /^(env|headers)$|(key|token|secret|password|passwd|credentials?|authorization|cookie)$/i;

function withoutSecrets(value: unknown, isSecret: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, isSecret));
  if (typeof value === "string")
    return isSecret ? "[redacted]" : value.replace(/(?<=:\/\/[^/:@\s]{0,200}:)[^/@\s]+(?=@)/, "[redacted]");
  if (!isRecord(value)) return value;
  const isReference = typeof value.source === "string" && typeof value.id === "string";
  const hide = (key: string, item: unknown): boolean =>
    isSecret || (SECRET_KEY.test(key) && (!isRecord(item) || /^(env|headers)$/.test(key)));
  const entries = Object.entries(value).map(([key, item]) => [key, withoutSecrets(item, !isReference && hide(key, item))]);
  return Object.fromEntries(entries);
}

export function getSetting(context: Context, { key }: InputOf<typeof configGet>): ResultOf<typeof configGet> {
  const steps = key === undefined ? [] : parseKeyPath(key);
  return { key: key ?? "", value: valueAt(withoutSecrets(context.settings.document, false), steps) ?? null };
}

/** There are only warnings left to report: an invalid config has already thrown while the context was built. */
export async function validateSettings(context: Context): Promise<ResultOf<typeof configValidate>> {
  const { settings, locations } = context;
  const present = [...settings.sources].flatMap(([file, text]) =>
    text === undefined || file === locations.trustFile ? [] : [{ file, text }],
  );
  const repeats = present
    .filter(({ file, text }) => !file.endsWith(".env") && !holdsNoValue(text))
    .flatMap(({ file, text }) =>
      repeatedKeys(text).map(({ steps, line }) => {
        const key = formatKeyPath(steps);
        return { file, key, message: `${key} is given again at line ${line}, and only the last counts. Keep one.` };
      }),
    );
  const misspelt = misspeltSkillSettings(context, (await loadSkills(context)).skills);
  return { ok: true, files: present.map(({ file }) => file), warnings: [...settings.warnings, ...repeats, ...misspelt] };
}
