import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api.js";
import { DraftReview } from "../drafts/review.js";
import { countsText } from "../drafts/risks.js";
import { useAction, useLoaded } from "../hooks.js";
import { Button, ConfirmButton } from "../parts/buttons.js";
import { Check, Section } from "../parts/controls.js";
import { Await, FaultNote, Note } from "../parts/notes.js";
import { actorText, Badge, Facts, Literal, Paths, SkillLink, When } from "../parts/values.js";
import { sentence, t, word } from "../texts.js";
import { RunFiles } from "./files.js";
import { Outcome, RunErrors, type RunState, useRun } from "./outcome.js";
import { PlanRisks } from "./plan-risks.js";

interface RunProps {
  run: RunState;
  reload(): void;
}

interface DecisionProps extends RunProps {
  canApply: boolean;
  label?: string;
  only?: string[] | undefined;
}

function Decision({ run: { record, request }, reload, canApply, label = t("Apply"), only }: DecisionProps): JSX.Element {
  const { id, agent, status, destructive, effects } = record;
  const action = useAction();
  const [allowDestructive, allow] = useState(false);
  const needsTick = destructive && effects !== "draft";
  const isDenied = request?.status === "denied";
  const isWaiting = request?.status === "pending";
  async function apply(): Promise<void> {
    await call("runs/apply", { id, allowDestructive, only }, agent).finally(reload);
  }
  return (
    <>
      {isDenied && <Note tone="faint">{t("You denied this, so it is not applied.")}</Note>}
      {isWaiting && (
        <p class="faint">{t("Agent {agent} waits for this. If you apply it, the agent gets the result.", { agent })}</p>
      )}
      <FaultNote fault={action.fault} />
      <div class="row">
        {canApply && !isDenied && needsTick && (
          <Check label={t("Allow destructive changes")} value={allowDestructive} onChange={allow} />
        )}
        {canApply && !isDenied && (
          <Button
            action={action}
            kind="primary"
            label={label}
            disabled={only?.length === 0 || (needsTick && !allowDestructive)}
            work={apply}
          />
        )}
        {status === "previewed" && (
          <ConfirmButton
            action={action}
            label={t("Discard")}
            question={t("Discard it? Your files stay as they are, and this work is lost.")}
            work={() => call("runs/discard", { id }, agent).finally(reload)}
          />
        )}
      </div>
    </>
  );
}

/** The view never refreshes by itself, so what is applied is what was read. */
function OpenDraft({ run, reload }: RunProps): JSX.Element {
  const { id, planDigest, paths } = run.record;
  const [seenDigest, setSeenDigest] = useState(planDigest);
  const loaded = useLoaded(() => call("runs/diff", { id, stat: true }), [], `${seenDigest}`);
  const isCurrent = seenDigest === planDigest;
  return (
    <Await loaded={loaded}>
      {(review) => (
        <>
          <h2 class="headline">
            {sentence("Applying it will change {folder}: {changes}. You can undo it.", {
              folder: <Paths paths={paths} />,
              changes: countsText(review.counts),
            })}
          </h2>
          {!isCurrent && (
            <Note tone="warn">
              {t("The draft has changed since you opened it.")}{" "}
              <button type="button" onClick={() => setSeenDigest(planDigest)}>
                {t("Show it as it is now")}
              </button>
            </Note>
          )}
          <DraftReview review={review}>
            {({ only, chosen, total }) => (
              <Decision
                run={run}
                reload={reload}
                only={only}
                label={only ? t("Apply {chosen} of {total}", { chosen, total }) : t("Apply")}
                canApply={isCurrent && total + review.folderModes.length > 0}
              />
            )}
          </DraftReview>
        </>
      )}
    </Await>
  );
}

function OpenPlan({ run, reload }: RunProps): JSX.Element {
  const { effects, destructive, status } = run.record;
  const isSelf = effects === "self";
  // A skill that makes its own changes can be applied even after a failed preview: it may have failed only because a preview
  // can't write.
  const canApply = isSelf || (status === "previewed" && run.files.some(({ state }) => state === "planned"));
  return (
    <>
      {status === "previewed" && (
        <h2 class="headline">{t(canApply ? "This is a preview. Nothing has changed yet." : "There is nothing to do.")}</h2>
      )}
      <PlanRisks files={run.files} isDestructive={destructive} isSelf={isSelf} />
      <RunErrors run={run} />
      <Decision run={run} reload={reload} canApply={canApply} />
    </>
  );
}

function Summary({ run, reload }: RunProps): ComponentChildren {
  const { appliedAt, status, effects } = run.record;
  if (appliedAt !== null) return <Outcome run={run} reload={reload} />;
  if (status === "previewed" && effects === "draft") return <OpenDraft run={run} reload={reload} />;
  if (status === "previewed" || (status === "failed" && effects === "self")) return <OpenPlan run={run} reload={reload} />;
  return (
    <>
      <Note tone="faint">{t("It has changed none of your files.")}</Note>
      <RunErrors run={run} />
    </>
  );
}

function Page({ run, reload }: RunProps): JSX.Element {
  const { skill, agent, status, effects, paths, result, inputs, stderr, startedAt, actor, sandbox } = run.record;
  const isDraft = effects === "draft";
  const listsFiles = status !== "discarded" && !(isDraft && status === "previewed");
  return (
    <>
      <div class="row">
        <h1>{skill || word("draft")}</h1>
        <Badge id={status} />
      </div>
      <Section>
        <Summary run={run} reload={reload} />
        {listsFiles && <RunFiles files={run.files} roots={paths} />}
        {!isDraft && result && run.files.length === 0 && !Array.isArray(result.items) && (
          <pre>{JSON.stringify(result, null, 2)}</pre>
        )}
      </Section>
      <Section>
        <Facts
          facts={[
            ["Folder", paths.length > 0 && <Paths paths={paths} />],
            ["Skill", skill && <SkillLink name={skill} agent={agent} />],
            ["Time", <When key="at" at={startedAt} />],
            ["By", actorText(actor)],
            ["Sandbox", word(sandbox)],
            ["Inputs", !isDraft && <Literal text={JSON.stringify(inputs)} />],
            ["Log", stderr && <pre>{stderr}</pre>],
          ]}
        />
      </Section>
    </>
  );
}

export function Run({ id }: { id: string }): JSX.Element {
  const loaded = useRun(id);
  return <Await loaded={loaded}>{(run) => <Page run={run} reload={loaded.reload} />}</Await>;
}
