import type { Counts } from "./changes.js";

/** As "2 added, 1 deleted". */
export function countsText(counts: Counts): string {
  const parts = Object.entries(counts).flatMap(([change, count]) => (count > 0 ? [`${count} ${change}`] : []));
  return parts.join(", ") || "no changed files";
}
