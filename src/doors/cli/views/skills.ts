import { counted } from "../../../core/base/counted.js";
import type { ResultOf } from "../../../operations/operation.js";
import type { skillsCheck, skillsInfo, skillsList } from "../../../operations/skills/operations.js";
import type { Screen, Span } from "../screen.js";
import { showSuggestion } from "./suggestions.js";

type Listing = ResultOf<typeof skillsList>;
type Details = ResultOf<typeof skillsInfo>;

function stateOf(row: Listing["skills"][number]): Span {
  if (row.disabled) return { text: "disabled", style: "dim" };
  if (row.blockedByAllowlist || row.blockedByAgentFilter) return { text: "not allowed", style: "dim" };
  if (!row.eligible) return { text: "not ready", style: "yellow" };
  return row.environment === "missing" ? { text: "needs packages", style: "yellow" } : { text: "ready", style: "green" };
}

function showProblems(problems: Listing["problems"], screen: Screen): void {
  for (const { path, severity, message, hint } of problems) {
    const label: Span = severity === "error" ? { text: "not loaded ", style: "red" } : { text: "warning ", style: "yellow" };
    screen.line(label, screen.path(path));
    screen.line(`  ${message}`);
    screen.line({ text: `  ${hint}`, style: "dim" });
  }
}

export function showObstacles(obstacles: Details["obstacles"], screen: Screen): void {
  for (const { reason, fix } of obstacles) {
    screen.line(`  ${reason}`);
    screen.line({ text: `    ${fix}`, style: "dim" });
  }
}

export function showSkills({ skills, problems, workspaceDir }: Listing, screen: Screen): void {
  const rows = skills.map((row): Span[] => [row.name, stateOf(row), row.kind, row.source, row.description.replace(/\s+/g, " ")]);
  screen.table(rows, { header: ["NAME", "STATE", "KIND", "SOURCE", "DESCRIPTION"] });
  screen.line();
  const errors = problems.filter(({ severity, code }) => severity === "error" || code === "hidden_folder");
  showProblems(errors, screen);
  const ready = skills.filter((row) => row.eligible && !row.blockedByAgentFilter).length;
  const warnings = problems.length > errors.length ? `, ${counted(problems.length - errors.length, "warning")}` : "";
  const lacking = skills.filter((row) => row.eligible && !row.blockedByAgentFilter && row.environment === "missing").length;
  const packages = lacking > 0 ? ` (${lacking} with missing packages)` : "";
  screen.line(
    `${ready} of ${counted(skills.length, "skill")} ready${packages}${warnings}. Workspace: ${screen.path(workspaceDir)}`,
  );
  if (ready < skills.length || warnings || packages) screen.line("For reasons and fixes: ", screen.command("skills", "check"));
}

function showFields(title: string, fields: Details["inputs"], screen: Screen): void {
  const rows = Object.entries(fields).map(([name, field]) => {
    const presence =
      field.default === undefined ? (field.required ? "required" : "") : `default ${JSON.stringify(field.default)}`;
    return [name, field.type ?? "", presence, field.description ?? ""];
  });
  if (rows.length === 0) return;
  screen.line();
  screen.line({ text: title, style: "bold" });
  screen.table(rows, { indent: 2, keepWhole: true });
}

export function showSkill(skill: Details, screen: Screen): void {
  screen.line({ text: [skill.emoji, skill.name, skill.version].filter(Boolean).join(" "), style: "bold" }, "  ", stateOf(skill));
  screen.text(skill.description);
  screen.line();
  const kind = skill.effects
    ? `typed; ${skill.effects === "plan" ? "proposes a plan" : "makes its own changes"}`
    : "instructions";
  const facts = [
    ["Kind", kind],
    ["Source", skill.source],
    ["File", screen.path(skill.filePath)],
    ...(skill.homepage ? [["Homepage", skill.homepage]] : []),
    ...skill.shadows.map((folder) => ["Shadows", screen.path(folder)]),
  ];
  screen.table(facts, { keepWhole: true });
  showFields("Inputs", skill.inputs, screen);
  showFields("Outputs", skill.outputs, screen);
  if (skill.obstacles.length === 0) return;
  screen.line();
  screen.line({ text: "Not usable, because", style: "bold" });
  showObstacles(skill.obstacles, screen);
}

const SHOWN_SUGGESTIONS = 10;

export function showCheck(result: ResultOf<typeof skillsCheck>, screen: Screen): void {
  const { agent, allowlist, counts, notReady, missingEnvironments, suggestions, problems } = result;
  for (const { name, obstacles } of notReady) {
    screen.line({ text: "not ready ", style: "yellow" }, name);
    showObstacles(obstacles, screen);
  }
  for (const { name, reason, fix } of missingEnvironments) {
    screen.line({ text: "needs packages ", style: "yellow" }, name);
    showObstacles([{ gate: "environment", reason, fix }], screen);
  }
  for (const suggestion of suggestions.slice(0, SHOWN_SUGGESTIONS)) {
    screen.line({ text: "may need ", style: "dim" }, suggestion.name);
    showSuggestion(suggestion, screen);
  }
  const unshown = suggestions.length - SHOWN_SUGGESTIONS;
  if (unshown > 0) screen.line(`${unshown} more skills mention keys or hosts: --json lists them.`);
  showProblems(problems, screen);
  if (suggestions.length + notReady.length + missingEnvironments.length + problems.length > 0) screen.line();
  if (allowlist) screen.line(`Agent ${agent} may use: ${allowlist.join(", ") || "nothing"}`);
  screen.line(
    `${counts.ready} ready, ${counts.notReady} not ready, ${counts.unreadable} unreadable, ${counted(counts.warnings, "warning")}.`,
  );
}
