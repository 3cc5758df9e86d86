import type { Assignment } from "./analysis.js";
import { type Analysis, literal, type ShellLanguage, type Subject, type SystemView } from "./analysis.js";
import { MAX_DEPTH, visitProgramCall } from "./program-call.js";
import { steersPrograms } from "./variables.js";
import { doubt, doubtUnnamed, type Walk } from "./walk.js";

/** Finds every program that a command would start, and every part of it that can't be vouched for. Runs nothing. */
export async function analyse(
  subject: Subject,
  cwd: string,
  systemView: SystemView,
  dialect: ShellLanguage = "bash",
): Promise<Analysis> {
  const assignments: Assignment[] = [];
  const walk: Walk = {
    systemView,
    found: { invocations: [], doubts: [], inputs: [], shellOperands: [], assignments },
    depth: 0,
    scripts: [],
    assignments,
  };
  if ("argv" in subject) visitProgramCall(walk, subject.argv.map(literal), [cwd]);
  else if (dialect === "unparsed")
    doubtUnnamed(walk, subject.text, "is for cmd.exe or PowerShell, whose languages are not parsed");
  else walk.scripts.push({ text: subject.text, dialect, cwds: [cwd], depth: 0 });
  if (walk.scripts.length > 0) await visitScripts(walk);
  const exported = new Set(walk.assignments.flatMap((assignment) => (assignment.exported ? assignment.name : [])));
  for (const assignment of walk.assignments) {
    const { name, value = "…" } = assignment;
    if (!steersPrograms({ ...assignment, exported: exported.has(name) }, systemView)) continue;
    doubt(walk, "effect", `${name}=${value}`, "sets a variable that can change which code runs");
  }
  return walk.found;
}

async function visitScripts(walk: Walk): Promise<void> {
  const { visitShellText } = await import("./shell-script.js");
  // Reading one script may append more.
  for (const script of walk.scripts) {
    if (script.depth > MAX_DEPTH) doubtUnnamed(walk, script.text, `lies beyond ${MAX_DEPTH} wrappers`);
    else visitShellText({ ...walk, depth: script.depth }, script.text, script.dialect, script.cwds);
  }
}
