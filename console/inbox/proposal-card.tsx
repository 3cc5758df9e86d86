import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { type Action, useAction, useLoaded } from "../hooks.js";
import { Button } from "../parts/buttons.js";
import { Diff } from "../parts/diff.js";
import { FaultNote, Note, pageText } from "../parts/notes.js";
import { Findings, VerdictNote } from "../parts/scans.js";
import { actorText, Facts, Literal, Paths, SkillLink } from "../parts/values.js";
import { phrasesText, sentence, type Text, t, translated } from "../texts.js";
import { Card } from "./card.js";
import type { Proposal } from "./waiting.js";

type Inspection = Answer<"workshop/inspect">;

const ENDINGS: Record<string, Text> = {
  rejected: "Denied. Nothing was done.",
  stale: "Not applied: the skill has changed since this was proposed, or its name was taken.",
  quarantined: "Not applied: it was set aside as dangerous.",
};

function Ending({ proposal: { status, note, name, actor } }: { proposal: Proposal }): JSX.Element {
  if (status === "applied") {
    const link = <SkillLink name={name} agent={/^agent:(.*)/.exec(actor)?.[1]} />;
    return <Note tone="good">{sentence("Applied. You can roll it back on the page of {link}.", { link })}</Note>;
  }
  return (
    <Note tone={status === "rejected" ? "faint" : "bad"}>
      {t(ENDINGS[status] ?? "It no longer waits.")} {note && translated(note)}
    </Note>
  );
}

function Risks({ review }: { review: Inspection }): JSX.Element {
  const { verdict, findings, newPermissions, warnings } = review;
  return (
    <>
      <VerdictNote verdict={verdict} />
      <Findings findings={findings} />
      {newPermissions.length > 0 && (
        <Note tone="warn">{t("It newly asks to: {permissions}.", { permissions: phrasesText(newPermissions) })}</Note>
      )}
      {warnings.map((warning) => (
        <Note key={warning} tone="warn">
          {pageText(warning)}
        </Note>
      ))}
    </>
  );
}

/** The diff loads only on request and never refreshes by itself, so what is applied is what was read. */
function Body({
  proposal,
  action,
  decide,
}: {
  proposal: Proposal;
  action: Action;
  decide(decision: Answer<"workshop/apply">): void;
}): JSX.Element {
  const { id } = proposal;
  const [review, setReview] = useState<Inspection>();
  const isCurrent = review !== undefined && review.revision >= proposal.revision;
  const inspect = (): Promise<void> => call("workshop/inspect", { id }).then(setReview);
  const approve = (): Promise<void> => call("workshop/apply", { id, revision: review?.revision }).then(decide);
  return (
    <>
      {review && <Risks review={review} />}
      {review && !isCurrent && <Note tone="warn">{t("It was revised since you opened it. Review it again.")}</Note>}
      <div class="row">
        <Button
          action={action}
          kind="primary"
          label={t(isCurrent ? "Approve and apply" : "Review")}
          work={isCurrent ? approve : inspect}
        />
        <Button action={action} kind="danger" label={t("Deny")} work={() => call("workshop/reject", { id }).then(decide)} />
      </div>
      {review && <Facts facts={[["Folder", <Paths key="path" paths={[review.path]} />]]} />}
      {review && <Diff text={review.diff} />}
    </>
  );
}

export function ProposalCard({ proposal, isOpen, onDone }: { proposal: Proposal; isOpen: boolean; onDone(): void }): JSX.Element {
  const { id, kind, name, actor, createdAt } = proposal;
  const action = useAction();
  const [decided, setDecided] = useState<Proposal>();
  const closed = useLoaded(async () => (isOpen ? null : call("workshop/list", { id })), [], `${isOpen}`);
  const ended = decided ?? closed.data?.proposals[0];
  function decide(decision: Answer<"workshop/apply">): void {
    onDone();
    if (decision.status === "pending") throw decision.error;
    setDecided(decision);
  }
  const text =
    kind === "create"
      ? "{who} wants to add the skill {skill}. You can roll it back."
      : "{who} wants to change the skill {skill}. You can roll it back.";
  const who = actor === "operator" ? t("Your terminal or console") : actorText(actor);
  return (
    <Card kind="proposal" createdAt={createdAt} headline={sentence(text, { who, skill: <Literal text={name} /> })}>
      <FaultNote fault={action.fault} />
      {ended ? <Ending proposal={ended} /> : <Body proposal={proposal} action={action} decide={decide} />}
    </Card>
  );
}
