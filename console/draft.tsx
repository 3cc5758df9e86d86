// A draft as a person reads it before agreeing.
import type { JSX } from "preact";
import { inertText } from "../src/core/base/inert-text.js";
import type { Answer } from "./api.js";
import { Diff, Literal } from "./evidence.js";
import { Badge, Note, Table } from "./parts.js";
import { t, word } from "./texts.js";

type Review = Answer<"runs/diff">;

export function DraftReview({ review }: { review: Review }): JSX.Element {
  const { folders, counts, warnings, withheld, git, generated, folderModes } = review;
  const base = folders.length === 1 ? `${folders[0]}/` : "";
  const short = (file: string): string => (file.startsWith(base) ? file.slice(base.length) : file);
  const changes = review.changes.filter(({ summed }) => !summed);
  const tally = Object.entries(counts).flatMap(([change, count]) => (count > 0 ? [`${count} ${word(change)}`] : []));
  const summed = [
    ...folderModes.map(({ path, mode }) => `${short(path)}/  ${mode}`),
    ...generated.map(({ path, files }) => `${short(path)}/  ${t("New files: %", files)}`),
    ...git.flatMap(({ path, commits, refs }) => [
      ...commits.map(({ id, subject }) => `${short(path)}  ${id} ${subject}`),
      ...refs.map(({ name, change, at }) => `${short(path)}  ${name} ${word(change)} ${at ?? ""}`),
    ]),
  ];
  return (
    <>
      <p>
        <Literal text={folders.join(", ")} /> {tally.join(", ") || t("There is nothing to do.")}
      </p>
      {counts.deleted > 0 && <Note tone="bad">{t("Files that it deletes: %", counts.deleted)}</Note>}
      {warnings.map(({ path, reason }) => (
        <Note key={path} tone="warn">
          <Literal text={short(path)} /> {reason}
        </Note>
      ))}
      {withheld.map(({ path, reason }) => (
        <Note key={path} tone="warn">
          <Literal text={short(path)} /> {t("Will not be applied: %", reason)}
        </Note>
      ))}
      <Table
        rows={changes.toSorted((a, b) => Number(b.change === "deleted") - Number(a.change === "deleted"))}
        columns={[
          ["Action", ({ change }) => <Badge id={change} />],
          ["File", ({ path, from }) => <Literal text={[from ?? [], path].flat().map(short).join(" → ")} />],
          ["Bytes", ({ oldSize, size }) => [...new Set([oldSize, size])].filter((bytes) => bytes !== undefined).join(" → ")],
        ]}
      />
      {summed.length > 0 && <pre>{inertText(summed.join("\n"))}</pre>}
      {changes.map(({ path, diff }) => diff && <Diff key={path} text={diff} />)}
      {review.nextOffset !== null && (
        <Note tone="warn">{t("There is more. See all of it with: %", `skillmoat runs diff ${review.id}`)}</Note>
      )}
    </>
  );
}
