import { dirname } from "node:path";
import { messageOf } from "../../../core/base/errors.js";
import { asMessage, type Message, msg, quantity, type Text } from "../../../core/base/message.js";
import { skillsInstalled } from "../../../operations/install/operations.js";
import type { ResultOf } from "../../../operations/operation.js";
import type { Suggestion } from "../../../operations/secrets/suggestions.js";
import type { skillsCheck, skillsInfo, skillsList } from "../../../operations/skills/operations.js";
import { stateOf } from "../../../skills/loading/skill-state.js";
import type { Cli } from "../cli.js";
import type { Screen, Span } from "../screen.js";

type Listing = ResultOf<typeof skillsList>;
type Details = ResultOf<typeof skillsInfo>;

function stateLabel(row: Listing["skills"][number]): Span {
  const state = stateOf(row);
  if (state === "disabled") return { text: msg`disabled`, style: "dim" };
  if (state === "not_allowed") return { text: msg`not allowed`, style: "dim" };
  if (state === "not_ready") return { text: msg`not ready`, style: "yellow" };
  return row.environment === "missing" ? { text: msg`needs packages`, style: "yellow" } : { text: msg`ready`, style: "green" };
}

function showProblems(problems: Listing["problems"], screen: Screen): void {
  for (const { path, severity, message, hint } of problems) {
    const label: Span =
      severity === "error" ? { text: msg`not loaded `, style: "red" } : { text: msg`warning `, style: "yellow" };
    screen.line(label, screen.path(path));
    screen.line("  ", asMessage(message));
    screen.line("  ", { text: asMessage(hint), style: "dim" });
  }
}

export function showObstacles(obstacles: Details["obstacles"], screen: Screen): void {
  for (const obstacle of obstacles) {
    const { reason, fix } = obstacle.texts ?? obstacle;
    screen.line("  ", asMessage(reason));
    screen.line("    ", { text: asMessage(fix), style: "dim" });
  }
}

/** Tells where each skill came from: its repository or registry, or else the folder that it lies in. */
async function sourceNamer(cli: Cli, screen: Screen): Promise<(row: Listing["skills"][number]) => Text> {
  const { skills } = await cli.invoke(skillsInstalled, {}).catch((error: unknown) => {
    // A damaged lockfile must not hide the skills.
    cli.caller.interaction.notice(`warning: ${messageOf(error)}`);
    return { skills: [] };
  });
  const sources = new Map(skills.map((each) => [each.path, each.source]));
  return (row) => {
    if (row.source === "skillmoat-bundled") return msg`built in`;
    return screen.path(sources.get(row.path) ?? dirname(row.path));
  };
}

const oneLine = (text: string): string => text.replace(/\s+/g, " ");

export async function showSkills({ skills, problems, workspaceDir }: Listing, screen: Screen, cli: Cli): Promise<void> {
  if (screen.isTerminal) {
    const sourceOf = await sourceNamer(cli, screen);
    const rows = skills.map((row): Span[] => [
      { text: row.name, style: "bold" },
      stateLabel(row),
      sourceOf(row),
      { text: oneLine(row.description), style: "dim" },
    ]);
    screen.table(rows, { header: ["NAME", "STATE", "SOURCE", "DESCRIPTION"] });
  } else {
    const rows = skills.map((row): Span[] => [row.name, stateLabel(row), row.kind, row.source, oneLine(row.description)]);
    screen.table(rows, { header: ["NAME", "STATE", "KIND", "SOURCE", "DESCRIPTION"] });
  }
  screen.line();
  const errors = problems.filter(({ severity, code }) => severity === "error" || code === "hidden_folder");
  showProblems(errors, screen);
  const ready = skills.filter((row) => row.eligible && !row.blockedByAgentFilter).length;
  const warnings = problems.length > errors.length ? msg`, ${quantity(problems.length - errors.length, "warning")}` : "";
  const lacking = skills.filter((row) => row.eligible && !row.blockedByAgentFilter && row.environment === "missing").length;
  const packages = lacking > 0 ? msg` (${lacking} with missing packages)` : "";
  screen.line(
    msg`${ready} of ${quantity(skills.length, "skill")} ready${packages}${warnings}. Workspace: ${screen.path(workspaceDir)}`,
  );
  if (ready < skills.length || warnings || packages) screen.line(msg`For reasons and fixes: `, screen.command("skills", "check"));
}

function showFields(title: Message, fields: Details["inputs"], screen: Screen): void {
  const rows = Object.entries(fields).map(([name, field]) => {
    const need = field.required ? msg`required` : "";
    const presence = field.default === undefined ? need : msg`default ${JSON.stringify(field.default)}`;
    return [name, field.type ?? "", presence, asMessage(field.description ?? "")];
  });
  if (rows.length === 0) return;
  screen.line();
  screen.line({ text: title, style: "bold" });
  screen.table(rows, { indent: 2, keepWhole: true });
}

export async function showSkill(skill: Details, screen: Screen, cli: Cli): Promise<void> {
  screen.line(
    { text: [skill.emoji, skill.name, skill.version].filter(Boolean).join(" "), style: "bold" },
    "  ",
    stateLabel(skill),
  );
  screen.paragraphs(skill.description);
  screen.line();
  const typed = skill.effects === "plan" ? msg`typed; proposes a plan` : msg`typed; makes its own changes`;
  const kind = skill.effects ? typed : msg`instructions`;
  const facts = [
    [msg`Kind`, kind],
    [msg`Source`, screen.isTerminal ? (await sourceNamer(cli, screen))(skill) : skill.source],
    [msg`File`, screen.path(skill.filePath)],
  ];
  if (skill.homepage) facts.push([msg`Homepage`, skill.homepage]);
  for (const folder of skill.shadows) facts.push([msg`Shadows`, screen.path(folder)]);
  screen.table(facts, { keepWhole: true });
  showFields(msg`Inputs`, skill.inputs, screen);
  showFields(msg`Outputs`, skill.outputs, screen);
  if (skill.obstacles.length === 0) return;
  screen.line();
  screen.line({ text: msg`Not usable, because`, style: "bold" });
  showObstacles(skill.obstacles, screen);
}

const SHOWN_SUGGESTIONS = 10;

export function showCheck(result: ResultOf<typeof skillsCheck>, screen: Screen): void {
  const { agent, allowlist, counts, notReady, missingEnvironments, suggestions, problems } = result;
  for (const { name, obstacles } of notReady) {
    screen.line({ text: msg`not ready `, style: "yellow" }, name);
    showObstacles(obstacles, screen);
  }
  for (const { name, reason, fix } of missingEnvironments) {
    screen.line({ text: msg`needs packages `, style: "yellow" }, name);
    showObstacles([{ gate: "environment", reason, fix }], screen);
  }
  for (const suggestion of suggestions.slice(0, SHOWN_SUGGESTIONS)) {
    screen.line({ text: msg`may need `, style: "dim" }, suggestion.name);
    showSuggestion(suggestion, screen);
  }
  const unshown = suggestions.length - SHOWN_SUGGESTIONS;
  if (unshown > 0) screen.line(msg`${unshown} more skills mention keys or hosts: --json lists them.`);
  showProblems(problems, screen);
  if (suggestions.length + notReady.length + missingEnvironments.length + problems.length > 0) screen.line();
  if (allowlist) screen.line(msg`Agent ${agent} may use: ${allowlist.join(", ") || msg`nothing`}`);
  screen.line(
    msg`${counts.ready} ready, ${counts.notReady} not ready, ${counts.unreadable} unreadable, ${quantity(counts.warnings, "warning")}.`,
  );
}

/** The skill's author chose these variables and hosts, so the person is asked to check the host before sending it a key. */
export function showSuggestion({ variables, hosts, command }: Suggestion, screen: Screen): void {
  const names = [...variables, ...hosts].join(", ");
  if (command.endsWith(" HOST")) screen.line(msg`  Its files mention ${names}. With the service's own host for HOST:`);
  else screen.line(msg`  Its files mention ${names}. If you trust that host:`);
  screen.line("    ", { text: command, style: "bold", isCommand: true });
}
