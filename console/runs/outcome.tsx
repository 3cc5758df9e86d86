// How an applied run went, read from its record, so that it is the same after a reload and in every tab.

import type { ComponentChildren, JSX } from "preact";
import { type Answer, call } from "../api.js";
import { type Loaded, useAction, useLoaded, useNews } from "../hooks.js";
import { Button } from "../parts/buttons.js";
import { Await, FaultNote, Note, pageText } from "../parts/notes.js";
import { ShowMore } from "../parts/table.js";
import { Literal, type Tone } from "../parts/values.js";
import { linkTo } from "../route.js";
import { t, word } from "../texts.js";
import { countOf, type RunFile, RunFiles } from "./files.js";

export type RunState = Answer<"runs/files"> & { record: Answer<"runs/show"> };

export interface RunError {
  file?: string | undefined;
  reason: string;
  message: string;
}

export function useRun(id: string): Loaded<RunState> {
  async function load(): Promise<RunState> {
    const [record, files] = await Promise.all([call("runs/show", { id }), call("runs/files", { id })]);
    return { record, ...files };
  }
  const loaded = useLoaded(load, [], id);
  useNews(["runs", "approvals", "ready"], (detail, topic) => {
    const changed = (detail as { id?: string }).id;
    const isPreview = loaded.data?.record.status === "previewed";
    if (topic === "ready" || changed === id || (topic === "approvals" && isPreview)) loaded.reloadSoon();
  });
  return loaded;
}

/** A skill's errors can have any shape, so each field is converted to text. */
export function errorsOf(result: Record<string, unknown> | null): RunError[] {
  const errors: unknown[] = Array.isArray(result?.errors) ? result.errors : [];
  return errors.map((error) => {
    const { file, reason, message } = Object(error) as Record<string, unknown>;
    const text = typeof message === "string" ? pageText(message) : "";
    const why = typeof reason === "string" ? reason : JSON.stringify(error);
    return { file: typeof file === "string" ? file : undefined, reason: why, message: text || word(why) };
  });
}

/** The errors that are not already shown in a file's row. */
export function RunErrors({ run: { record, files } }: { run: RunState }): JSX.Element {
  const listed = new Set(files.filter(({ state }) => state === "failed").map(({ source }) => source));
  const errors = errorsOf(record.result).filter(({ file }) => !listed.has(file ?? ""));
  return (
    <ShowMore items={errors} first={5} step={100}>
      {({ file, message }, index) => (
        <Note key={index} tone="bad">
          {file && !message.includes(file) && <Literal text={file} />} {message}
        </Note>
      )}
    </ShowMore>
  );
}

function wasLost({ status, result }: RunState["record"]): boolean {
  return status === "interrupted" && errorsOf(result).some(({ reason }) => reason === "outcome_unknown");
}

function verdictOf({ record, files }: RunState): [Tone, string] {
  const { status, result } = record;
  const done = countOf(files, "done") + (typeof result?.omitted === "number" ? result.omitted : 0);
  const failed = countOf(files, "failed");
  const restored = countOf(files, "restored");
  if (status === "applying" || status === "undoing") return ["faint", `${word(status)}…`];
  if (status === "undone") return ["good", t("Undone. The files are as they were before.")];
  if (status === "partly_undone")
    return ["bad", t("Partly undone: {restored} restored, {left} could not be.", { restored, left: countOf(files, "left") })];
  if (wasLost(record)) return ["bad", t("It is not known what it did.")];
  if (status === "interrupted") return ["bad", t("It was cut off part way. Undo restores what it had changed.")];
  if (status === "applied")
    return ["good", files.length > 0 ? t("Applied: {n|file|files} changed.", { n: done }) : t("Applied.")];
  if (failed === 0) return ["bad", t("It failed, and may have made some of its changes.")];
  if (done === 0) return ["bad", t("Nothing was applied: all {n|file|files} failed.", { n: failed })];
  return ["bad", t("Only partly applied: {done} done, {failed} failed.", { done, failed })];
}

function canUndo({ record }: RunState): boolean {
  const { status, effects } = record;
  if (wasLost(record)) return false;
  return ["applied", "partial", "partly_undone", "interrupted"].includes(status) || (status === "failed" && effects === "self");
}

export function Outcome({ run, reload, children }: { run: RunState; reload(): void; children?: ComponentChildren }): JSX.Element {
  const { id, agent, status, undo, result } = run.record;
  const action = useAction();
  const [tone, verdict] = verdictOf(run);
  const rest = status === "applied" ? (result?.rest as { id: string } | undefined) : undefined;
  const label = t(status === "partly_undone" ? "Undo the rest" : "Undo");
  return (
    <>
      <Note tone={tone}>{verdict}</Note>
      <RunErrors run={run} />
      {undo === "best_effort" && (
        <p class="faint">{t("This skill made its own changes, so undo takes back only the moves that it reported.")}</p>
      )}
      <FaultNote fault={action.fault} />
      <div class="row">
        {canUndo(run) && <Button action={action} label={label} work={() => call("runs/undo", { id }, agent).finally(reload)} />}
        {children}
        {rest && <a href={linkTo("runs", rest.id)}>{t("Open what was left out")}</a>}
      </div>
    </>
  );
}

function needsAttention({ state }: RunFile): boolean {
  return state === "failed" || state === "left" || state === "unknown";
}

/** A run's outcome for an inbox card. `unapplied` is shown instead until the run has been applied. */
export function RunOutcome({ id, unapplied }: { id: string; unapplied: ComponentChildren }): ComponentChildren {
  const loaded = useRun(id);
  const link = <a href={linkTo("runs", id)}>{t("Open the run")}</a>;
  const show = (run: RunState): JSX.Element =>
    run.record.appliedAt === null ? (
      <>
        {unapplied}
        {link}
      </>
    ) : (
      <>
        <Outcome run={run} reload={loaded.reload}>
          {link}
        </Outcome>
        <RunFiles files={run.files.filter(needsAttention)} roots={run.record.paths} size={10} />
      </>
    );
  return <Await loaded={loaded}>{show}</Await>;
}
