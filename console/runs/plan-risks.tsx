import type { JSX } from "preact";
import { Note } from "../parts/notes.js";
import { listOf, t } from "../texts.js";
import { countOf, type RunFile } from "./files.js";

const TOTALS = {
  move: "{n} to move",
  copy: "{n} to copy",
  trash: "{n} to trash",
  skipped: "{n} left alone",
  failed: "{n} failed",
} as const;

export function PlanRisks({
  files,
  isDestructive,
  isSelf,
}: {
  files: RunFile[];
  isDestructive: boolean;
  isSelf: boolean;
}): JSX.Element {
  const totals = Object.entries(TOTALS).flatMap(([group, text]) => {
    const n = countOf(files, group);
    return n > 0 ? [t(text, { n })] : [];
  });
  return (
    <>
      {totals.length > 0 && <p>{listOf(totals)}</p>}
      {isDestructive && <Note tone="bad">{t("This is destructive: it trashes, deletes or overwrites files.")}</Note>}
      {isSelf && (
        <Note tone="warn">
          {t("This skill makes its own changes. You approve its code, its inputs and the files that it lists.")}
        </Note>
      )}
    </>
  );
}
