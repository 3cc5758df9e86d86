import path from "node:path";
import { counted } from "../../../core/base/counted.js";
import { isInside } from "../../../core/base/paths.js";
import { isRecord } from "../../../core/base/records.js";
import type { ResultOf } from "../../../operations/operation.js";
import type { run, runsList, runsShow, runsUndo } from "../../../operations/runs/operations.js";
import type { DraftSummary } from "../../../runs/drafts/summary.js";
import { errorsOf, type Item, itemsOf, type SkillResult } from "../../../runs/records/result.js";
import type { Cli } from "../cli.js";
import type { Screen, Span } from "../screen.js";
import { localTime } from "./local-time.js";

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

/** The plan, grouped by where files go. A category is shown only as a heading for the folder that it really is. */
function showItems(items: Item[], screen: Screen, limit: number): void {
  const base = commonFolder(items);
  const short = (file: unknown): string => path.relative(base, String(file)) || ".";
  const groups = new Map<string, Span[][]>();
  for (const { source, target, action, reason, category, op } of items) {
    const isLeft = action === "skipped" || action === "failed";
    const folder = isLeft || op === "trash" ? "" : short(path.dirname(String(target ?? source)));
    const label = category === undefined || category === folder ? `${folder}/` : `${category}: ${folder}/`;
    const title = isLeft ? `~${action}` : op === "trash" ? "~to the trash" : label;
    const renamed =
      !isLeft && op !== "trash" && target !== undefined && path.basename(String(target)) !== path.basename(String(source));
    const note = isLeft
      ? words(reason)
      : `${op === "copy" ? "copy " : ""}${renamed ? `as ${path.basename(String(target))}` : ""}`;
    if (!groups.has(title)) groups.set(title, []);
    groups.get(title)?.push(note ? [short(source), { text: note, style: action === "failed" ? "red" : "dim" }] : [short(source)]);
  }
  screen.line("In ", { text: screen.path(base), style: "bold" });
  const isLast = (title: string): number => Number(title.startsWith("~"));
  for (const [title, rows] of [...groups].sort(([a], [b]) => isLast(a) - isLast(b) || a.localeCompare(b))) {
    screen.line(
      "  ",
      { text: title.replace(/^~/, ""), style: isLast(title) ? "yellow" : "cyan" },
      { text: ` (${rows.length})`, style: "dim" },
    );
    screen.table(rows.slice(0, limit), { indent: 4, keepWhole: true });
    if (rows.length > limit) screen.line({ text: `    … and ${rows.length - limit} more`, style: "dim" });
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
    if (!listed.has(file)) screen.line({ text: "error ", style: "red" }, String(message ?? `${file}: ${words(reason)}`));
  }
}

export function showResult(result: ResultOf<typeof run>, screen: Screen, cli: Cli, noSandbox: boolean | undefined): void {
  showBody(result, screen, ITEMS_PER_GROUP);
  if (result.run === undefined) return;
  const { id, status, undo, effects, destructive } = result.run;
  const count = (...actions: string[]): number =>
    fileItems(result)?.filter(({ action }) => actions.includes(String(action))).length ?? 0;
  const rest = ["skipped", "failed"].flatMap((action) => (count(action) > 0 ? `, ${count(action)} ${action}` : [])).join("");
  const isPlan = effects === "plan";
  const isCut = itemsOf(result).length > ITEMS_PER_GROUP;
  if (result.status === "error" || isCut)
    screen.line(isCut ? "Every file: " : "Its record and log: ", screen.command("runs", "show", id));
  if (isPlan && result.status !== "error" && count("planned", "moved", "copied", "trashed") === 0) {
    screen.line(`${count("failed") > 0 ? "Nothing could be done" : "Nothing to do"}${rest}.`);
  } else if (status === "previewed" && result.status !== "error") {
    const flags = [
      ...(destructive ? ["--allow-destructive"] : []),
      ...(noSandbox && !isPlan ? ["--no-sandbox"] : []),
      ...cli.globalWords,
    ];
    const promise = isPlan || result.run.sandbox !== "none" ? " Nothing has changed yet." : "";
    screen.line(
      { text: `Preview${isPlan ? `: ${counted(count("planned"), "file")} planned${rest}` : ""}.`, style: "bold" },
      promise,
    );
    screen.line("To apply: ", screen.command("apply", id, ...flags));
  } else if (status === "applied" || status === "partial") {
    const done = count("moved", "copied", "trashed");
    screen.line({
      text: `Applied${isPlan || done > 0 ? `: ${counted(done, "file")} done${rest}` : ""}.`,
      style: status === "applied" ? "green" : "yellow",
    });
    if (done > 0 || (!isPlan && undo === "exact"))
      screen.line(undo === "exact" ? "To undo: " : "To undo (best effort): ", screen.command("undo", id));
  }
}

export function showUndo({ restored, left, bestEffort, errors, run }: ResultOf<typeof runsUndo>, screen: Screen): void {
  for (const { file, message } of errors)
    screen.line({ text: "left ", style: "yellow" }, `${screen.path(file)}: ${message.replace("Left as it is: ", "")}`);
  const summary = `Undid ${run.id}${run.skill && ` (${run.skill})`}: ${counted(restored, "file")} restored${left > 0 ? `, ${left} left` : ""}.`;
  screen.line({ text: summary, style: left > 0 ? "yellow" : "green" });
  if (bestEffort)
    screen.line("This is best effort: the skill made its own changes, and only the moves that it reported were reversed.");
  if (left > 0) screen.line("To try the rest again: ", screen.command("undo", run.id));
}

export function showRuns({ runs }: ResultOf<typeof runsList>, screen: Screen): void {
  const rows = runs.map(({ id, skill, status, startedAt, actor, paths }) => [
    id,
    localTime(startedAt),
    skill || "(commands)",
    status,
    actor,
    paths.map(screen.path).join(", "),
  ]);
  if (runs.length === 0) screen.line("No runs yet. Try ", screen.command("run", "download_archiver", "--help"));
  else screen.table(rows, { header: ["ID", "STARTED", "SKILL", "STATUS", "BY", "PATHS"] });
}

export function showRecord(record: ResultOf<typeof runsShow>, screen: Screen): void {
  const facts = [
    ["Run", `${record.id}${record.skill && ` of ${record.skill}`}, by ${record.actor}`],
    ["Status", record.status],
    ["Started", localTime(record.startedAt)],
    ...(record.appliedAt ? [["Applied", `${localTime(record.appliedAt)}; undo is ${words(record.undo)}`]] : []),
    ["Sandbox", record.sandbox],
    ["Inputs", JSON.stringify(record.inputs)],
  ];
  screen.table(facts, { keepWhole: true });
  screen.line();
  const drafted = record.effects === "draft" ? ((record.result?.draft ?? record.result) as DraftSummary | null) : null;
  if (drafted)
    screen.table(
      drafted.changes.map(({ change, path: file }) => [change, screen.path(file)]),
      { keepWhole: true },
    );
  else if (record.result) showBody(record.result, screen, Infinity);
  if (record.stderr === "") return;
  screen.line({ text: "Log", style: "bold" });
  screen.text(record.stderr);
}
