import fs from "node:fs";
import { writeAtomically } from "../base/atomic-write.js";
import { removeJsonValue, setJsonValue } from "../base/json-edit.js";
import { parseJson5 } from "../base/json5.js";
import { readTextIfPresent } from "../base/read-file.js";
import { holdsNoValue, MAX_CONFIG_BYTES } from "../config/config-file.js";
import { loadSettings, type Settings } from "../config/settings.js";
import { withPathLocks } from "../store/locks.js";
import type { Context } from "./context.js";

/**
 * Sets a key in our own config file, or removes it for `undefined`, and says whether the file changed. To build on the current
 * value, pass a function as `value`: it gets the settings as read under the lock. An edit that would leave the config invalid is
 * refused.
 */
export function editConfig(
  context: Context,
  steps: string[],
  value: unknown | ((current: Settings) => unknown),
): Promise<boolean> {
  const { machine, locations } = context;
  return withPathLocks(context.store, [locations.configFile], async () => {
    const saved = readTextIfPresent(locations.configFile, MAX_CONFIG_BYTES) ?? "";
    const text = holdsNoValue(saved) ? `${saved.trimEnd()}\n{\n}\n`.trimStart() : saved;
    // An edit can't fix a syntax error, so load the file to throw an error that names the line.
    if ("fault" in parseJson5(text)) await loadSettings(machine, locations, text);
    const wanted: unknown = typeof value === "function" ? value(await loadSettings(machine, locations)) : value;
    const edited = wanted === undefined ? removeJsonValue(text, steps) : setJsonValue(text, steps, wanted);
    if (edited === text) return false;
    // A removal is always allowed, so that a file with two bad keys can be mended one key at a time.
    if (wanted !== undefined) await loadSettings(machine, locations, edited);
    const usesCrlf = saved !== "" && fs.readFileSync(locations.configFile).includes("\r\n");
    writeAtomically(locations.configFile, usesCrlf ? edited.replaceAll("\n", "\r\n") : edited);
    return true;
  });
}
