import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, announce, call } from "../api.js";
import { Diff, Findings, Literal } from "../evidence.js";
import { useAction } from "../hooks.js";
import { Badge, Button, Facts, FaultNote, Note, When } from "../parts.js";
import { t, word } from "../texts.js";

type Summary = Answer<"workshop/list">["proposals"][number];

/** The diff loads only when asked for and never changes by itself, so what is applied is what was read. */
export function ProposalCard({ proposal, onDone }: { proposal: Summary; onDone(): void }): JSX.Element {
  const { id, kind, name, actor, createdAt } = proposal;
  const [review, setReview] = useState<Answer<"workshop/inspect">>();
  const action = useAction();
  const isCurrent = review !== undefined && review.revision >= proposal.revision;
  const decided = ({ error }: Answer<"workshop/apply">): void => {
    if (error) announce("notice", `${error.message} ${error.hint}`);
    onDone();
  };
  return (
    <article class="card">
      <div class="row">
        <Badge id="proposal" />
        <h2 class="grow">{t(kind === "create" ? "New skill %" : "Change to %", name)}</h2>
        <span class="faint">
          {actor} · <When at={createdAt} />
        </span>
      </div>
      {review && (
        <>
          <Diff text={review.diff} />
          <Facts
            facts={[
              ["Folder", <Literal key="path" text={review.path} />],
              ["Our scan", <Badge key="verdict" id={review.verdict} />],
              ["New permissions", review.newPermissions.join("; ")],
              ["History", review.history.map(({ event, revision }) => `${revision}. ${word(event)}`).join(", ")],
            ]}
          />
          <Findings findings={review.findings} />
          {review.warnings.map((warning) => (
            <Note key={warning} tone="warn">
              {warning}
            </Note>
          ))}
          {!isCurrent && <Note tone="warn">{t("It was revised since you opened it. Review it again.")}</Note>}
        </>
      )}
      <FaultNote fault={action.fault} />
      <div class="row">
        {!isCurrent && (
          <Button action={action} kind="primary" label="Review" work={() => call("workshop/inspect", { id }).then(setReview)} />
        )}
        {isCurrent && (
          <Button
            action={action}
            kind="primary"
            label="Approve"
            work={() => call("workshop/apply", { id, revision: review.revision }).then(decided)}
          />
        )}
        <Button action={action} kind="danger" label="Deny" work={() => call("workshop/reject", { id }).then(decided)} />
      </div>
    </article>
  );
}
