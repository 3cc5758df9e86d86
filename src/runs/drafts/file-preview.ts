// Single files of a draft, for a reader who opens them one by one.

import { invalid } from "../../core/base/errors.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import { requireOpen } from "./decide.js";
import { loadDraft } from "./draft.js";
import type { TextDiff } from "./text-diff.js";
import { textDiff } from "./text-diff.js";
import { contentsOf } from "./work.js";

const MAX_PICTURE_BYTES = 20 * 1024 * 1024;

/** Pictures are recognised by their first bytes, not their name. SVG can hold scripts, so it is shown as text. */
const PICTURE_TYPES: [start: RegExp, mediaType: string][] = [
  [/^\x89PNG\r\n/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^.{4}ftypavif/s, "image/avif"],
];

/** Holds the draft's lock during the read, since a running command could swap a folder for a link. */
function whileLocked<T>(context: Context, id: string, read: () => T | Promise<T>): Promise<T> {
  const readIfOpen = (): T | Promise<T> => {
    requireOpen(context, id);
    return read();
  };
  return withPathLocks(context.store, [id], readIfOpen, { signal: context.signal });
}

/** Unlike a review of the whole draft, this does not mark the draft as seen. */
export function diffsOf(context: Context, id: string, paths: readonly string[]): Promise<(TextDiff & { path: string })[]> {
  return whileLocked(context, id, async () => {
    const wanted = new Set(paths);
    const { applied } = await contentsOf(context, loadDraft(context, id));
    const diffs = applied.filter(({ path }) => wanted.has(path)).map((each) => ({ path: each.path, ...textDiff(each) }));
    return redactorFor(context).value(diffs);
  });
}

/** The real file (`before`) or the draft's (`after`), at a path that the draft changes. */
export function pictureOf(
  context: Context,
  id: string,
  file: string,
  side: "before" | "after",
): Promise<{ mediaType: string; base64: string }> {
  return whileLocked(context, id, () => {
    const layer = loadDraft(context, id).layers.findLast(({ folder }) => isInside(folder, file));
    const below = file.slice(layer?.folder.length);
    if (layer?.records.get(below)?.[side]?.kind !== "file")
      throw invalid("not_in_draft", `The draft changes no file at ${file}.`, "`skillmoat runs diff` lists its paths.");
    const source = side === "before" ? file : realPathOf(layer.files) + below;
    const bytes = realPathOf(source) === source ? readBytes(source, MAX_PICTURE_BYTES) : Buffer.alloc(0);
    const mediaType = PICTURE_TYPES.find(([start]) => start.test(bytes.toString("latin1", 0, 12)))?.[1];
    if (mediaType === undefined)
      throw invalid("not_a_picture", `${file} is not a PNG, JPEG, GIF, WebP or AVIF picture.`, "Ask for its diff instead.");
    return { mediaType, base64: bytes.toString("base64") };
  });
}
