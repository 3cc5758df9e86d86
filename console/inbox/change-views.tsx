// The requests whose approval changes files at once: a plan and a draft.

import type { ComponentChildren, JSX } from "preact";
import type { DraftDetails } from "../../src/runs/drafts/requests.js";
import type { PlanDetails } from "../../src/runs/typed/requests.js";
import { call } from "../api.js";
import { DraftReview } from "../drafts/review.js";
import type { Review } from "../drafts/tree.js";
import { useLoaded } from "../hooks.js";
import { Button } from "../parts/buttons.js";
import { Await, FaultNote } from "../parts/notes.js";
import { Facts, Literal, Paths } from "../parts/values.js";
import { linkTo } from "../route.js";
import { RunFiles } from "../runs/files.js";
import { PlanRisks } from "../runs/plan-risks.js";
import { t } from "../texts.js";
import type { BodyProps } from "./waiting.js";

export function PlanBody({ request, action, answer, buttons }: BodyProps): ComponentChildren {
  const { runId, roots, inputs, effects, destructive, baseDir } = request.details as PlanDetails;
  const loaded = useLoaded(() => call("runs/files", { id: runId }), [], runId);
  const isSelf = effects === "self";
  const approve = (): Promise<void> => answer("allow-once", { apply: true });
  return (
    <>
      <PlanRisks files={loaded.data?.files ?? []} isDestructive={destructive} isSelf={isSelf} />
      {buttons(<Button action={action} kind="primary" label={t("Approve and apply")} disabled={!loaded.data} work={approve} />)}
      {isSelf && (
        <Facts
          facts={[
            ["Inputs", <Literal key="inputs" text={JSON.stringify(inputs)} />],
            ["Code", <Paths key="code" paths={[baseDir]} />],
          ]}
        />
      )}
      <Await loaded={loaded}>{({ files }) => <RunFiles files={files} roots={roots} size={10} />}</Await>
      <a href={linkTo("runs", runId)}>{t("Open the run")}</a>
    </>
  );
}

/**
 * A request holds only the first page of its changes. The rest are loaded from the draft, limited to the paths that the agent
 * asked for.
 */
async function wholeReview({ runId, review, only = [] }: DraftDetails): Promise<Review> {
  if (review.nextOffset === null) return review;
  const { changes, nextOffset } = await call("runs/diff", { id: runId, stat: true });
  const isAsked = (file: string): boolean => only.some((outer) => `${file}/`.startsWith(`${outer}/`));
  const asked = changes.filter(({ path, from = path }) => only.length === 0 || isAsked(path) || isAsked(from));
  const withDiffs = new Map(review.changes.map((change) => [change.path, change]));
  return { ...review, changes: asked.map((change) => withDiffs.get(change.path) ?? change), nextOffset };
}

export function DraftBody({ request, action, answer, buttons }: BodyProps): JSX.Element {
  const details = request.details as DraftDetails;
  const whole = useLoaded(() => wholeReview(details), [], request.id);
  const isLoading = whole.data === undefined && details.review.nextOffset !== null;
  return (
    <>
      <DraftReview review={whole.data ?? details.review} isLoading={isLoading}>
        {({ only, chosen, total }) =>
          buttons(
            <Button
              action={action}
              kind="primary"
              label={only ? t("Apply {chosen} of {total}", { chosen, total }) : t("Approve and apply")}
              disabled={only?.length === 0}
              work={() => answer("allow-once", { apply: true, only })}
            />,
          )
        }
      </DraftReview>
      <FaultNote fault={whole.fault} />
    </>
  );
}
