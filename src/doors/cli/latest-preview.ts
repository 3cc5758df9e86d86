// `apply` without an id.

import { invalid, refusal } from "../../core/base/errors.js";
import { type Message, msg } from "../../core/base/message.js";
import { isWrappedSession } from "../../core/context/wrapped-session.js";
import type { ResultOf } from "../../operations/operation.js";
import { runsFiles } from "../../operations/runs/file-operations.js";
import { runsDiff, runsList, runsShow } from "../../operations/runs/operations.js";
import { draftChanged } from "../../runs/drafts/changed.js";
import type { DraftSummary } from "../../runs/drafts/summary.js";
import { itemsOf } from "../../runs/records/result.js";
import { usageError } from "./arguments.js";
import { type Cli, canAsk } from "./cli.js";
import { askForKey } from "./keys.js";
import { showDraft } from "./views/drafts.js";
import { localTime } from "./views/local-time.js";
import { showPlan } from "./views/runs.js";

type RunRecord = ResultOf<typeof runsShow>;

function hasWork({ effects, result }: RunRecord): boolean {
  if (effects === "draft") return ((result?.draft as DraftSummary | undefined)?.changes.length ?? 0) > 0;
  return effects === "self" || itemsOf(result ?? {}).some(({ action }) => action === "planned");
}

/** The newest preview that would change something. One that was denied, or overtaken by a later apply, is passed over. */
export async function latestPreview(cli: Cli): Promise<RunRecord | undefined> {
  const changed = new Set<string>();
  for (const { id, status, paths, skill } of (await cli.invoke(runsList, {})).runs) {
    const subject = JSON.stringify([skill, paths]);
    if (skill !== "" && (status === "applied" || status === "partial")) changed.add(subject);
    if (status !== "previewed" || changed.has(subject)) continue;
    const record = await cli.invoke(runsShow, { id });
    if (!hasWork(record)) continue;
    const { request } = await cli.invoke(runsFiles, { id });
    if (request?.status !== "denied") return record;
  }
  return undefined;
}

/** `wrap` runs with the operator's authority, but its draft is the agent's work. */
function makerOf({ actor, agent, session }: RunRecord): Message | string {
  if (actor !== "operator") return actor;
  return isWrappedSession(session) ? msg`agent ${agent}` : msg`you`;
}

/** Shows the latest preview, and returns it once the person agrees. Without a terminal, it refuses to choose for them. */
export async function offerLatestPreview(cli: Cli): Promise<RunRecord> {
  const record = await latestPreview(cli);
  if (record === undefined) {
    throw invalid("bad_usage", "No preview waits to be applied.", "`skillmoat try` and `skillmoat run` make one.");
  }
  const { id, startedAt, skill } = record;
  if (!canAsk(cli)) throw usageError("apply needs ID.", msg`The latest preview is applied by \`skillmoat apply ${id}\`.`);
  const screen = await cli.screen();
  screen.line({ text: msg`The latest preview is ${id}, made by ${makerOf(record)} at ${localTime(startedAt)}.`, style: "dim" });
  if (record.effects === "draft") showDraft(await cli.invoke(runsDiff, { id }), screen);
  else {
    screen.line({ text: skill, style: "bold" });
    showPlan(record, screen);
  }
  const shown = await cli.invoke(runsShow, { id });
  const key = await askForKey(screen, [
    { key: "y", label: msg`apply it` },
    { key: "n", label: msg`leave it` },
  ]);
  if (key !== "y") throw refusal("declined", "Nothing was changed.", msg`\`skillmoat runs discard ${id}\` drops the preview.`);
  // Check that the draft hasn't changed: viewing it elsewhere, as in an open console, would mark its newer content as seen.
  if ((await cli.invoke(runsShow, { id })).planDigest !== shown.planDigest) throw draftChanged(id);
  return record;
}
