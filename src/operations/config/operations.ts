import * as v from "valibot";
import { defineOperation, described, flag, ShortText, Strings } from "../operation.js";

const Key = described("A key such as skills.load.watch", ShortText);
const Edit = v.object({ key: v.string(), file: v.string(), changed: v.boolean() });

export const configGet = defineOperation({
  id: "config.get",
  authority: "read",
  summary: "Show a setting, or all of them, with secrets hidden",
  input: v.strictObject({ key: v.optional(Key) }),
  output: v.object({ key: v.string(), value: v.unknown() }),
});

export const configValidate = defineOperation({
  id: "config.validate",
  authority: "read",
  summary: "Check both config files",
  input: v.strictObject({}),
  output: v.object({
    ok: v.boolean(),
    files: Strings,
    warnings: v.array(v.object({ file: v.string(), key: v.string(), message: v.string() })),
  }),
});

export const configSet = defineOperation({
  id: "config.set",
  authority: "grant",
  summary: "Change a setting in config.json5, keeping its comments",
  input: v.strictObject({ key: Key, value: described("JSON5, or plain text", v.unknown()) }),
  output: Edit,
});

export const configUnset = defineOperation({
  id: "config.unset",
  authority: "grant",
  summary: "Remove a setting from config.json5",
  input: v.strictObject({ key: Key }),
  output: Edit,
});

export const trust = defineOperation({
  id: "trust",
  authority: "grant",
  summary: "Trust a folder as a workspace, so that its skills load when you work in it",
  input: v.strictObject({
    dir: v.optional(described("The folder (default: the current one)", ShortText)),
    remove: flag("Stop trusting it"),
  }),
  output: v.object({ path: v.string(), trusted: v.boolean(), folders: Strings }),
});
