import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { DraftReview } from "../draft.js";
import { Literal, PlanFiles } from "../evidence.js";
import { useAction, useLoaded } from "../hooks.js";
import { Await, Badge, Button, Check, Facts, FaultNote, Note, When } from "../parts.js";
import { t, word } from "../texts.js";

type RunRecord = Answer<"runs/show">;

function Errors({ errors }: { errors: unknown }): JSX.Element[] {
  const listed = Array.isArray(errors) ? (errors as ({ file?: string; reason?: string; message?: string } | null)[]) : [];
  return listed
    .slice(0, 20)
    .map((error, index) => (
      <Note key={index} tone="bad">{`${error?.file ?? ""} ${error?.message ?? word(String(error?.reason ?? error))}`}</Note>
    ));
}

function Actions({ record, onDone }: { record: RunRecord; onDone(): void }): JSX.Element {
  const { id, agent, status, destructive, appliedAt, undo } = record;
  const action = useAction();
  const [allowDestructive, allow] = useState(false);
  const [undone, setUndone] = useState<Answer<"runs/undo">>();
  const canApply = appliedAt === null && (status === "previewed" || (status === "failed" && undo === "best_effort"));
  const canUndo = appliedAt !== null && ["applied", "partial", "partly_undone", "interrupted"].includes(status);
  return (
    <>
      <FaultNote fault={action.fault} />
      {undone && <Note tone={undone.left > 0 ? "warn" : "good"}>{t("Files restored: %", undone.restored)}</Note>}
      <Errors errors={undone?.errors} />
      {undo === "best_effort" && appliedAt !== null && (
        <p class="faint">{t("This skill makes its own changes, so undo is best effort.")}</p>
      )}
      <div class="row">
        {canApply && destructive && <Check label="Allow destructive changes" checked={allowDestructive} onChange={allow} />}
        {canApply && (
          <Button
            action={action}
            kind="primary"
            label="Apply"
            disabled={destructive && !allowDestructive}
            work={() => call("runs/apply", { id, allowDestructive }, agent).then(onDone)}
          />
        )}
        {status === "previewed" && (
          <Button action={action} label="Discard" work={() => call("runs/discard", { id }, agent).then(onDone)} />
        )}
        {canUndo && (
          <Button action={action} label="Undo" work={() => call("runs/undo", { id }, agent).then(setUndone).then(onDone)} />
        )}
      </div>
    </>
  );
}

function OpenDraft({ record: { id, planDigest } }: { record: RunRecord }): JSX.Element {
  const review = useLoaded(() => call("runs/diff", { id }), [], `${id} ${planDigest}`);
  return <Await loaded={review}>{(data) => <DraftReview review={data} />}</Await>;
}

function Result({ record }: { record: RunRecord }): JSX.Element | null {
  const { result, effects, status } = record;
  if (effects === "draft" && status === "previewed") return <OpenDraft record={record} />;
  return result && !Array.isArray(result.items) ? <pre>{JSON.stringify(result, null, 2)}</pre> : null;
}

export function Run({ id }: { id: string }): JSX.Element {
  const loaded = useLoaded(() => call("runs/show", { id }), ["runs"], id);
  return (
    <Await loaded={loaded}>
      {(record) => (
        <>
          <div class="row">
            <h1>{record.skill || word("draft")}</h1>
            <Badge id={record.status} />
          </div>
          <section class="card">
            <Facts
              facts={[
                ["Time", <When key="at" at={record.startedAt} />],
                ["By", record.actor],
                ["Sandbox", record.sandbox],
                ["Inputs", <Literal key="inputs" text={JSON.stringify(record.inputs)} />],
              ]}
            />
            <Errors errors={record.result?.errors} />
            <PlanFiles result={record.result} paths={record.paths} />
            {record.result?.processed === 0 && record.result.status === "success" && (
              <p class="empty">{t("There is nothing to do.")}</p>
            )}
            <Result record={record} />
            <Actions record={record} onDone={loaded.reload} />
          </section>
          {record.stderr && (
            <section class="card">
              <h2>{t("Log")}</h2>
              <pre>{record.stderr}</pre>
            </section>
          )}
        </>
      )}
    </Await>
  );
}
