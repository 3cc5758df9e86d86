// A draft as a person reviews it before approving: the risks, the buttons, and then its files.

import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Empty, Note } from "../parts/notes.js";
import { Literal, relativeTo } from "../parts/values.js";
import { sentence, t } from "../texts.js";
import { Previews } from "./previews.js";
import { DraftRisks, SummedChanges } from "./risks.js";
import type { Review, ReviewedChange } from "./tree.js";
import { blockedPaths, pathsToApply, type TreeNode, treeOf } from "./tree.js";
import { TreeView } from "./tree-view.js";

export interface Choice {
  /** The paths to apply, or undefined if every change is selected. */
  only: string[] | undefined;
  chosen: number;
  total: number;
}

interface ReviewProps {
  review: Review;
  /** True while more of its changes are still loading. */
  isLoading?: boolean;
  /** Draws the buttons. */
  children(choice: Choice): ComponentChildren;
}

export function DraftReview({ review, isLoading = false, children }: ReviewProps): JSX.Element {
  const { folders, changes } = review;
  const tree = useMemo(() => treeOf(folders, changes), [changes]);
  const [excluded, setExcluded] = useState<ReadonlySet<ReviewedChange>>(new Set());
  const [shown, setShown] = useState<TreeNode<ReviewedChange>>();
  const blocked = useMemo(() => blockedPaths(changes, excluded), [excluded]);
  const choice: Choice = {
    only: excluded.size === 0 ? undefined : pathsToApply(tree, blocked),
    chosen: changes.filter(({ path }) => !blocked.has(path)).length,
    total: changes.length,
  };
  const leftOutWhole = new Set([...excluded].flatMap(({ wholeMoves = [] }) => wholeMoves));
  function choose(some: readonly ReviewedChange[], isChosen: boolean): void {
    const next = new Set(excluded);
    // Ticking any file of a moved repository ticks all of it again.
    const moves = new Set(isChosen ? some.flatMap(({ wholeMoves = [] }) => wholeMoves) : []);
    for (const change of excluded) if (change.wholeMoves?.some((folder) => moves.has(folder))) next.delete(change);
    for (const change of some) {
      if (isChosen) next.delete(change);
      else next.add(change);
    }
    setExcluded(next);
  }
  return (
    <>
      <DraftRisks review={review} />
      {children(choice)}
      {choice.only && <p class="faint">{t("What you leave out stays in a draft of its own, under Runs.")}</p>}
      {[...leftOutWhole].map((folder) => (
        <Note key={folder} tone="warn">
          {sentence("{folder} can only be moved whole, so all of it is left out.", {
            folder: <Literal text={relativeTo(folders, folder)} />,
          })}
        </Note>
      ))}
      {isLoading && <Empty>{t("Loading…")}</Empty>}
      {!isLoading && changes.length > 0 && (
        <div class="split">
          <TreeView tree={tree} changes={changes} blocked={blocked} shown={shown} onChoose={choose} onShow={setShown} />
          <div class="stack">
            {shown && (
              <h3>
                <Literal text={relativeTo(folders, shown.path)} />
              </h3>
            )}
            <Previews key={shown?.path} review={review} changes={shown?.changes ?? changes} />
          </div>
        </div>
      )}
      <SummedChanges review={review} />
      {!isLoading && review.nextOffset !== null && (
        <Note tone="warn">
          {sentence("It has more changes than this page can list. See them all with {command}.", {
            command: <Literal text={`skillmoat runs diff ${review.id}`} />,
          })}
        </Note>
      )}
    </>
  );
}
