import { invalid } from "../../core/base/errors.js";
import { parseKeyPath, valueAt } from "../../core/config/key-path.js";
import { loadSettings } from "../../core/config/settings.js";
import type { Context } from "../../core/context/context.js";
import { editConfig } from "../../core/context/edit-config.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { configSet, configUnset } from "./operations.js";

export async function setSetting(
  context: Context,
  { key, value }: InputOf<typeof configSet>,
): Promise<ResultOf<typeof configSet>> {
  if (value === undefined) throw invalid("invalid_input", "value is required.", "To remove a key, use `config unset`.");
  return { key, file: context.locations.configFile, changed: await editConfig(context, parseKeyPath(key), value) };
}

export async function unsetSetting(
  context: Context,
  { key }: InputOf<typeof configUnset>,
): Promise<ResultOf<typeof configUnset>> {
  const steps = parseKeyPath(key);
  const changed = await editConfig(context, steps, undefined);
  const { document } = await loadSettings(context.host, context.locations);
  if (valueAt(document, steps) !== undefined && !Array.isArray(valueAt(document, steps.slice(0, -1)))) {
    const elsewhere = `${context.locations.openclaw.configFile} or an included file`;
    context.interaction.notice(
      `${key} is still set in ${elsewhere}, which skillmoat does not edit. \`config set\` overrides it.`,
    );
  }
  return { key, file: context.locations.configFile, changed };
}
