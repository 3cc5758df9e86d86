import type { JSX } from "preact";
import { byteSize } from "../../src/core/base/amounts.js";
import { Note } from "../parts/notes.js";
import { ShowMore } from "../parts/table.js";
import { Literal, relativeTo } from "../parts/values.js";
import { listOf, sentence, t, translated, word } from "../texts.js";
import type { Review } from "./tree.js";

const NAMES_SHOWN = 3;
const COUNT_TEXTS = {
  added: "{n} added",
  modified: "{n} modified",
  deleted: "{n} deleted",
  renamed: "{n} moved",
} as const;

export function countsText(counts: Review["counts"]): string {
  const parts = Object.entries(COUNT_TEXTS).flatMap(([change, text]) => {
    const n = counts[change as keyof typeof counts];
    return n > 0 ? [t(text, { n })] : [];
  });
  const n = Object.values(counts).reduce((sum, count) => sum + count);
  return n === 0 ? t("no file") : t("{n|file|files} ({counts})", { n, counts: listOf(parts) });
}

function Deletions({ review: { folders, counts, changes } }: { review: Review }): JSX.Element | null {
  if (counts.deleted === 0) return null;
  const deleted = changes.filter(({ change }) => change === "deleted").slice(0, NAMES_SHOWN);
  const names = deleted.map(({ path }) => relativeTo(folders, path));
  if (counts.deleted > names.length) names.push("…");
  return (
    <Note tone="bad">
      {sentence("It deletes {n|file|files}: {names}", { n: counts.deleted, names: <Literal text={names.join(", ")} /> })}
    </Note>
  );
}

export function DraftRisks({ review }: { review: Review }): JSX.Element {
  const { folders, warnings, withheld, git } = review;
  const file = (path: string): JSX.Element => <Literal text={relativeTo(folders, path)} />;
  const lossy = git.filter(({ lostObjects, refs }) => lostObjects > 0 || refs.some(({ change }) => change === "deleted"));
  return (
    <>
      <Deletions review={review} />
      {lossy.map(({ path }) => (
        <Note key={path} tone="bad">
          {sentence("It removes branches or history from {file}.", { file: file(path) })}
        </Note>
      ))}
      <ShowMore items={warnings} first={NAMES_SHOWN} step={50}>
        {({ path, reason }) => (
          <Note key={path} tone="warn">
            {sentence("{file} can act outside the sandbox later: {reason}.", { file: file(path), reason: translated(reason) })}
          </Note>
        )}
      </ShowMore>
      <ShowMore items={withheld} first={NAMES_SHOWN} step={50}>
        {({ path, reason }) => (
          <Note key={path} tone="faint">
            {sentence("{file} will not be applied: {reason}.", { file: file(path), reason: translated(reason) })}
          </Note>
        )}
      </ShowMore>
    </>
  );
}

/** Changes that are summarised instead of listed file by file. */
export function SummedChanges({ review: { folders, git, generated, folderModes } }: { review: Review }): JSX.Element {
  const lines = [
    ...git.flatMap(({ path, commits, refs }) => [
      ...commits.map(({ id, subject }) => ({ path, text: t("commit {id}: {subject}", { id, subject }) })),
      ...refs.map(({ name, change, at }) => ({ path, text: `${name} ${word(change)} ${at ?? ""}` })),
    ]),
    ...generated.map(({ path, files, bytes }) => ({
      path,
      text: t("{n|new file|new files}, {size}", { n: files, size: byteSize(bytes) }),
    })),
    ...folderModes.map(({ path, mode }) => ({ path, text: t("Mode: {mode}", { mode }) })),
  ];
  return (
    <ShowMore items={lines} first={20} step={200}>
      {({ path, text }, index) => (
        <p key={index}>
          <Literal text={`${relativeTo(folders, path)}/`} /> {text}
        </p>
      )}
    </ShowMore>
  );
}
