import path from "node:path";
import { asMessage, english, joined, type Message, msg, quantity, type Text } from "../../../core/base/message.js";
import { isInside } from "../../../core/base/paths.js";
import { isRecord } from "../../../core/base/records.js";
import type { ResultOf } from "../../../operations/operation.js";
import type { run, runsList, runsShow, runsUndo } from "../../../operations/runs/operations.js";
import type { DraftSummary } from "../../../runs/drafts/summary.js";
import { errorsOf, type Item, itemsOf, type SkillResult } from "../../../runs/records/result.js";
import type { Cli } from "../cli.js";
import type { Screen, Span } from "../screen.js";
import { localTime, shortTime } from "./local-time.js";

const ITEMS_PER_GROUP = 15;
const KNOWN_KEYS = new Set(["status", "preview_only", "processed", "moved", "skipped", "failed", "items", "errors", "run"]);

const words = (reason: unknown): string => String(reason ?? "").replaceAll("_", " ");

function commonFolder(items: Item[]): string {
  let folder = path.dirname(String(items[0]?.source ?? path.sep));
  for (const file of items.flatMap(({ source, target, op }) => (op === "trash" ? [source] : [source, target ?? source]))) {
    while (!isInside(folder, String(file)) && folder !== path.dirname(folder)) folder = path.dirname(folder);
  }
  return folder;
}

interface Group {
  title: Text;
  /** True for failed, skipped and trashed files. They go to no folder, and are listed last. */
  isAside: boolean;
  rows: Span[][];
}

function noteOn({ source, target, action, reason, op }: Item): Span[] {
  if (action === "failed" || action === "skipped")
    return reason ? [{ text: asMessage(words(reason)), style: action === "failed" ? "red" : "dim" }] : [];
  const name = path.basename(String(target ?? source));
  const notes: Message[] = op === "copy" ? [msg`copy`] : [];
  if (op !== "trash" && name !== path.basename(String(source))) notes.push(msg`as ${name}`);
  return notes.length > 0 ? [{ text: joined(notes, " "), style: "dim" }] : [];
}

/** An item's category is used as its heading only if it matches the folder that the item really goes to. */
function groupOf({ source, target, action, category, op }: Item, short: (file: unknown) => string): Group {
  if (action === "failed" || action === "skipped") return { title: asMessage(action), isAside: true, rows: [] };
  if (op === "trash") return { title: msg`to the trash`, isAside: true, rows: [] };
  const folder = short(path.dirname(String(target ?? source)));
  return {
    title: category === undefined || category === folder ? `${folder}/` : `${category}: ${folder}/`,
    isAside: false,
    rows: [],
  };
}

/** The plan, grouped by where files go. */
function showItems(items: Item[], screen: Screen, limit: number): void {
  const base = commonFolder(items);
  const short = (file: unknown): string => path.relative(base, String(file)) || ".";
  const groups = new Map<string, Group>();
  for (const item of items) {
    const own = groupOf(item, short);
    const group = groups.get(english(own.title)) ?? own;
    group.rows.push([short(item.source), ...noteOn(item)]);
    groups.set(english(own.title), group);
  }
  screen.line(msg`In `, { text: screen.path(base), style: "bold" });
  const sorted = [...groups].sort(
    ([a, first], [b, second]) => Number(first.isAside) - Number(second.isAside) || a.localeCompare(b),
  );
  for (const [, { title, isAside, rows }] of sorted) {
    screen.line("  ", { text: title, style: isAside ? "yellow" : "cyan" }, { text: ` (${rows.length})`, style: "dim" });
    screen.table(rows.slice(0, limit), { indent: 4, keepWhole: true });
    if (rows.length > limit) screen.line({ text: msg`    … and ${rows.length - limit} more`, style: "dim" });
  }
  screen.line();
}

function fileItems(result: SkillResult): Item[] | undefined {
  const items = itemsOf(result);
  return Array.isArray(result.items) && items.every((item) => typeof item?.source === "string") ? items : undefined;
}

function showBody(result: SkillResult, screen: Screen, limit: number): void {
  const items = fileItems(result);
  if (items?.length) showItems(items, screen, limit);
  const own = Object.entries(result).filter(([key]) => (items ? !KNOWN_KEYS.has(key) : key !== "run" && key !== "errors"));
  if (own.length > 0) screen.text(JSON.stringify(Object.fromEntries(own), null, 2));
  const listed = new Set(items?.map(({ source, action }) => action === "failed" && source));
  for (const error of errorsOf(result)) {
    const { file, reason, message } = isRecord(error) ? error : { file: undefined, reason: undefined, message: error };
    if (!listed.has(file))
      screen.line({ text: msg`error `, style: "red" }, asMessage(String(message ?? `${file}: ${words(reason)}`)));
  }
}

function countOf(result: SkillResult, ...actions: string[]): number {
  return fileItems(result)?.filter(({ action }) => actions.includes(String(action))).length ?? 0;
}

/** As ", 2 skipped, 1 failed". */
function leftOver(result: SkillResult): Message {
  const skipped = countOf(result, "skipped");
  const failed = countOf(result, "failed");
  return msg`${skipped > 0 ? msg`, ${skipped} skipped` : ""}${failed > 0 ? msg`, ${failed} failed` : ""}`;
}

/** A stored preview, for a person who is about to decide. */
export function showPlan(
  { result, effects, destructive, undo, inputs }: ResultOf<typeof runsShow>,
  screen: Screen,
  isWhole = false,
): void {
  const preview = result ?? {};
  showBody(preview, screen, isWhole ? Infinity : ITEMS_PER_GROUP);
  if (effects === "plan")
    screen.line(msg`Preview: ${quantity(countOf(preview, "planned"), "file")} planned${leftOver(preview)}.`);
  else screen.line(msg`The skill runs again and makes its own changes, with the inputs ${JSON.stringify(inputs)}.`);
  if (destructive) screen.line({ text: msg`! It deletes or overwrites files.`, style: "red" });
  if (undo === "exact") screen.line(msg`It can be undone.`);
}

/** Shows the result of applying a plan. The person has just seen the plan, so only failures are listed. */
export function showOutcome(result: ResultOf<typeof run>, screen: Screen, cli: Cli): void {
  const failed = fileItems(result)?.filter(({ action }) => action === "failed");
  showBody(failed ? { items: failed, errors: result.errors } : result, screen, ITEMS_PER_GROUP);
  showTotals(result, screen, cli, false);
}

export function showResult(result: ResultOf<typeof run>, screen: Screen, cli: Cli, noSandbox: boolean | undefined): void {
  showBody(result, screen, ITEMS_PER_GROUP);
  showTotals(result, screen, cli, noSandbox);
}

function showTotals(result: ResultOf<typeof run>, screen: Screen, cli: Cli, noSandbox: boolean | undefined): void {
  if (result.run === undefined) return;
  const { id, status, undo, effects, destructive } = result.run;
  const rest = leftOver(result);
  const isPlan = effects === "plan";
  const isCut = itemsOf(result).length > ITEMS_PER_GROUP;
  const planned = countOf(result, "planned");
  const done = countOf(result, "moved", "copied", "trashed");
  if (result.status === "error" || isCut)
    screen.line(isCut ? msg`Every file: ` : msg`Its record and log: `, screen.command("runs", "show", id));
  if (isPlan && result.status !== "error" && planned + done === 0) {
    screen.line(countOf(result, "failed") > 0 ? msg`Nothing could be done${rest}.` : msg`Nothing to do${rest}.`);
  } else if (status === "previewed" && result.status !== "error") {
    const flags: string[] = [];
    if (destructive) flags.push("--allow-destructive");
    if (noSandbox && !isPlan) flags.push("--no-sandbox");
    flags.push(...cli.globalWords);
    const promise = isPlan || result.run.sandbox !== "none" ? msg` Nothing has changed yet.` : "";
    const text = isPlan ? msg`Preview: ${quantity(planned, "file")} planned${rest}.` : msg`Preview.`;
    screen.line({ text, style: "bold" }, promise);
    screen.line(msg`To apply: `, screen.command("apply", id, ...flags));
  } else if (status === "applied" || status === "partial") {
    const text = isPlan || done > 0 ? msg`Applied: ${quantity(done, "file")} done${rest}.` : msg`Applied.`;
    screen.line({ text, style: status === "applied" ? "green" : "yellow" });
    if (done > 0 || (!isPlan && undo === "exact"))
      screen.line(undo === "exact" ? msg`To undo: ` : msg`To undo (best effort): `, screen.command("undo", id));
  }
}

export function showUndo({ restored, left, bestEffort, items, errors, run }: ResultOf<typeof runsUndo>, screen: Screen): void {
  for (const { file, message } of errors) {
    const why = screen.say(asMessage(message)).replace(screen.say(msg`Left as it is: `), "");
    screen.line({ text: msg`left `, style: "yellow" }, `${screen.path(file)}: ${why}`);
  }
  const name = run.skill ? `${run.id} (${run.skill})` : run.id;
  const files = quantity(restored, "file");
  const leftOver = left > 0 ? msg`, ${left} left` : "";
  const wereAllAdded = restored > 0 && items.filter(({ action }) => action === "removed").length === restored;
  const summary = wereAllAdded
    ? msg`Undid ${name}: ${files} removed${leftOver}.`
    : msg`Undid ${name}: ${files} restored${leftOver}.`;
  screen.line({ text: summary, style: left > 0 ? "yellow" : "green" });
  if (bestEffort)
    screen.line(msg`This is best effort: the skill made its own changes, and only the moves that it reported were reversed.`);
  if (left > 0) screen.line(msg`To try the rest again: `, screen.command("undo", run.id));
}

export function showRuns({ runs }: ResultOf<typeof runsList>, screen: Screen): void {
  const rows = runs.map(({ id, skill, status, startedAt, actor, paths }) => [
    id,
    screen.isTerminal ? shortTime(startedAt) : localTime(startedAt),
    skill || msg`(commands)`,
    asMessage(status),
    actor,
    paths.map(screen.path).join(", "),
  ]);
  // The actor would push each row past 80 columns, so it joins the paths on the line below.
  if (screen.isTerminal) for (const row of rows) row.push(row.splice(-2).join("  "));
  const lastColumns = screen.isTerminal ? ["BY AND PATHS"] : ["BY", "PATHS"];
  const header = ["ID", "STARTED", "SKILL", "STATUS", ...lastColumns];
  if (runs.length === 0) screen.line(msg`No runs yet. Try `, screen.command("run", "download_archiver", "--help"));
  else screen.table(rows, { header });
}

export function showRecord(record: ResultOf<typeof runsShow>, screen: Screen): void {
  const facts = [
    [msg`Run`, msg`${record.skill ? msg`${record.id} of ${record.skill}` : record.id}, by ${record.actor}`],
    [msg`Status`, asMessage(record.status)],
    [msg`Started`, localTime(record.startedAt)],
  ];
  if (record.appliedAt) facts.push([msg`Applied`, msg`${localTime(record.appliedAt)}; undo is ${asMessage(words(record.undo))}`]);
  facts.push([msg`Sandbox`, record.sandbox], [msg`Inputs`, JSON.stringify(record.inputs)]);
  screen.table(facts, { keepWhole: true });
  screen.line();
  const drafted = record.effects === "draft" ? ((record.result?.draft ?? record.result) as DraftSummary | null) : null;
  if (drafted)
    screen.table(
      drafted.changes.map(({ change, path: file }) => [asMessage(change), screen.path(file)]),
      { keepWhole: true },
    );
  else if (record.result) showBody(record.result, screen, Infinity);
  if (record.stderr === "") return;
  screen.line({ text: msg`Log`, style: "bold" });
  screen.text(record.stderr);
}
