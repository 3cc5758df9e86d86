import fs from "node:fs";
import path from "node:path";
import { errnoOf, messageOf } from "../../core/base/errors.js";
import { isMangled } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { sizeOf } from "../changes/entry.js";
import { linkExclusively } from "../changes/transfer.js";
import type { Run } from "../records/records.js";
import { keptFolder } from "../records/run-folders.js";
import type { Difference } from "./draft.js";

/** An applied draft is removed. Its withheld files are kept with the run, for the person to read and put in place themselves. */
export async function keepWithheld(context: Context, run: Run, held: readonly Difference[]): Promise<{ withheldIn?: string }> {
  const files = held.filter(({ path: file, after }) => after?.kind === "file" && !isMangled(file));
  if (files.length === 0) return {};
  const folder = path.join(keptFolder(context, run.id), "withheld");
  try {
    for (const { path: file, content, after } of files) {
      const copy = path.join(folder, file);
      fs.mkdirSync(path.dirname(copy), { recursive: true, mode: 0o700 });
      await linkExclusively(content, copy, () => run.id);
      run.bytes = (run.bytes ?? 0) + sizeOf(after);
    }
    context.interaction.notice(`The files that were left out are in ${folder}.`);
  } catch (error) {
    // Don't throw: the apply is done, and must be recorded as done.
    if (errnoOf(error) === undefined) throw error;
    context.interaction.notice(`Not all of the files that were left out could be kept in ${folder}: ${messageOf(error)}`);
  }
  return { withheldIn: folder };
}
