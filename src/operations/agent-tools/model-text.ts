// Formats results for a model: they are cut to size, and say what was left out.

import { isRecord } from "../../core/base/records.js";
import type { Review } from "../../runs/drafts/review.js";
import { diffLines, listLines } from "../../runs/drafts/review-text.js";

const MAX_RESULT_LENGTH = 12_000;
/** Instructions are meant to be read whole, so they get more room. */
const MAX_CONTENT_LENGTH = 100_000;
/** Ever tighter limits on a list's items and a text's characters. */
const CUTS = [
  { items: 40, characters: 8000 },
  { items: 20, characters: 4000 },
  { items: 10, characters: 1000 },
  { items: 3, characters: 300 },
  { items: 1, characters: 100 },
];
/** The fields that a model always gets, however much else is cut. */
export const ESSENTIALS = [
  "status",
  "run",
  "draft",
  "approvalId",
  "command",
  "hint",
  "processed",
  "moved",
  "skipped",
  "failed",
  "error",
];

/** Keeps the start and the end, since errors tend to come last. */
export function cutText(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = text.slice(0, length / 2);
  const tail = text.slice(-length / 2);
  return `${head}\n[… cut: ${text.length - length} of ${text.length} characters left out …]\n${tail}`.replace(/\p{Cs}/gu, "");
}

function cutValue(value: unknown, cut: (typeof CUTS)[number]): unknown {
  if (typeof value === "string") return cutText(value, cut.characters);
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, cutValue(item, cut)]));
  if (!Array.isArray(value)) return value;
  const kept = value.slice(0, cut.items).map((item) => cutValue(item, cut));
  return value.length > kept.length ? [...kept, `… cut: ${value.length - kept.length} more, ${value.length} in all`] : kept;
}

/** Valid JSON of a bounded size. Counts are left unchanged, and each cut states the full size. */
export function jsonForModel(result: unknown): string {
  const whole = JSON.stringify(result);
  if (whole.length <= MAX_RESULT_LENGTH || !isRecord(result)) return whole;
  const runId = isRecord(result.run) ? result.run.id : undefined;
  const cutNote = `This result was cut from ${whole.length} characters.${runId ? ` All of it: skillmoat runs show ${runId}` : ""}`;
  const essentials = Object.fromEntries(ESSENTIALS.map((key) => [key, result[key]]));
  for (const kept of [result, essentials]) {
    for (const cut of CUTS) {
      const text = JSON.stringify({ ...(cutValue(kept, cut) as object), cutNote });
      if (text.length <= MAX_RESULT_LENGTH) return text;
    }
  }
  return JSON.stringify({ cutNote });
}

export function contentForModel(content: string): string {
  return cutText(content, MAX_CONTENT_LENGTH);
}

/** As many whole changes as fit, and the offset of the next page. */
export function reviewForModel(review: Review, offset: number): string {
  const changes: Review["changes"] = [];
  let room = MAX_RESULT_LENGTH;
  for (const change of review.changes) {
    const shown = change.diff === undefined ? change : { ...change, diff: cutText(change.diff, MAX_RESULT_LENGTH / 2) };
    room -= change.summed ? 0 : change.path.length + (shown.diff?.length ?? 0);
    if (room < 0 && changes.length > 0) break;
    changes.push(shown);
  }
  const page = { ...review, changes };
  const next = changes.length < review.changes.length ? offset + changes.length : review.nextOffset;
  const lines = [...listLines(page), ...diffLines(page)].map(({ text }) => text);
  const head = `Draft ${review.id} of ${review.folders.join(", ")}: ${review.summary}.`;
  const tail = next === null ? [] : [`There is more: call run_diff with offset ${next}.`];
  return [head, cutText(lines.join("\n"), MAX_RESULT_LENGTH * 2), ...tail].join("\n");
}
