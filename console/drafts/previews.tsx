// What each change does to its file: a diff, the pictures before and after, or the sizes.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { byteSize } from "../../src/core/base/amounts.js";
import { call } from "../api.js";
import { useLoaded } from "../hooks.js";
import { Diff } from "../parts/diff.js";
import { Await, faultText } from "../parts/notes.js";
import { ShowMore } from "../parts/table.js";
import { Badge, Literal, relativeTo } from "../parts/values.js";
import { t, translated } from "../texts.js";
import type { Review, ReviewedChange } from "./tree.js";

const PICTURE_NAME = /\.(png|jpe?g|gif|webp|avif)$/i;
/** One call fetches the diffs of this many files. */
const BATCH = 10;

function Thumbnail({ id, path, side }: { id: string; path: string; side: "before" | "after" }): JSX.Element {
  const { data, fault } = useLoaded(() => call("runs/picture", { id, path, side }), [], `${id} ${path} ${side}`);
  const caption = t(side === "before" ? "Before" : "After");
  return (
    <figure>
      <div class="thumbnail">
        {data && <img src={`data:${data.mediaType};base64,${data.base64}`} alt={caption} />}
        {fault && (
          <span class="faint">{fault.code === "not_a_picture" ? t("Not a picture, despite its name.") : faultText(fault)}</span>
        )}
      </div>
      <figcaption class="faint">{caption}</figcaption>
    </figure>
  );
}

function Preview({ review, change }: { review: Review; change: ReviewedChange }): JSX.Element {
  const { path, from, oldSize, size, mode, target, diff, note, summed } = change;
  const { id, folders } = review;
  const isPicture = PICTURE_NAME.test(path) && diff === undefined && !summed;
  const sizes = [...new Set([oldSize, size])].filter((bytes) => bytes !== undefined).map(byteSize);
  const names = [from, path].filter((file) => file !== undefined).map((file) => relativeTo(folders, file));
  return (
    <section class="file">
      <header class="row">
        <Badge id={change.change} />
        <span class="grow">
          <Literal text={names.join(" → ")} />
        </span>
        <span class="faint">{sizes.join(" → ")}</span>
      </header>
      {mode && <p>{t("Mode: {mode}", { mode })}</p>}
      {target !== undefined && <p>{t("A link to {target}", { target })}</p>}
      {note && !isPicture && <p class="faint">{translated(note)}</p>}
      {diff && <Diff text={diff} hasTitle />}
      {isPicture && (
        <div class="pictures">
          {oldSize !== undefined && <Thumbnail id={id} path={from ?? path} side="before" />}
          {size !== undefined && from === undefined && <Thumbnail id={id} path={path} side="after" />}
        </div>
      )}
    </section>
  );
}

function Batch({ review, changes }: { review: Review; changes: ReviewedChange[] }): JSX.Element {
  async function withDiffs(): Promise<ReviewedChange[]> {
    const paths = changes
      .filter((each) => each.kind === "file" && !(each.diff ?? each.note ?? each.from))
      .map(({ path }) => path);
    if (paths.length === 0) return changes;
    const { diffs } = await call("runs/file-diffs", { id: review.id, paths });
    return changes.map((change) => ({ ...change, ...diffs.find(({ path }) => path === change.path) }));
  }
  const loaded = useLoaded(withDiffs, []);
  return (
    <Await loaded={loaded}>{(all) => all.map((change) => <Preview key={change.path} review={review} change={change} />)}</Await>
  );
}

/** Sorts the changes that have warnings first. */
function byRisk({ warnings }: Review, changes: readonly ReviewedChange[]): ReviewedChange[] {
  const warned = new Set(warnings.map(({ path }) => path));
  const order = ["modified", "deleted", "renamed", "added"];
  const rank = ({ path, change }: ReviewedChange): number => (warned.has(path) ? -1 : order.indexOf(change));
  const own = changes.filter(({ summed }) => !summed);
  return (own.length > 0 ? own : changes).toSorted((a, b) => rank(a) - rank(b));
}

export function Previews({ review, changes }: { review: Review; changes: ReviewedChange[] }): JSX.Element {
  const ordered = useMemo(() => byRisk(review, changes), [changes]);
  return (
    <ShowMore items={ordered} first={BATCH}>
      {(change, index) =>
        index % BATCH === 0 && <Batch key={change.path} review={review} changes={ordered.slice(index, index + BATCH)} />
      }
    </ShowMore>
  );
}
