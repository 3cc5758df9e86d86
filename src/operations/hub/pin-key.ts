import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { openRegistry } from "../../supply/registry/connection.js";
import { pinKey, pinnedKey } from "../../supply/registry/pinned-keys.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsPinKey } from "./operations.js";

export function pinRegistryKey(
  context: Context,
  { key, forget, registry }: InputOf<typeof skillsPinKey>,
): ResultOf<typeof skillsPinKey> {
  if (key !== undefined && forget)
    throw invalid("invalid_input", "A key can't be both pinned and forgotten.", "Give KEY or --forget.");
  const { url } = openRegistry(context, { flag: registry });
  if (key !== undefined || forget) {
    pinKey(context, url, key);
    appendEvent(context, { action: "skills.pin-key", outcome: "done", subject: url, details: { key: key ?? null } });
  }
  return { registry: url, key: pinnedKey(context, url) ?? null };
}
