import { changesHowProgramsLoad } from "../../core/base/variable-names.js";
import { type Analysis, type Assignment, literal, type ShellLanguage, type Subject, type SystemView } from "./analysis.js";
import { MAX_DEPTH, visitProgramCall } from "./program-call.js";
import { doubt, doubtUnnamed, type Walk } from "./walk.js";

/** Variables that change the shell's own behaviour. Bash also evaluates any value assigned to the numeric ones. */
const SHELL_VARIABLES =
  /^(BASH.*|PATH|CDPATH|FPATH|IFS|ENV|HOME|PWD|OLDPWD|SHELL.*|PS\d|PROMPT_.*|.*IGNORE|GLOBSORT|HIST.*|MAIL.*|OPT(IND|ERR)|S?RANDOM|SECONDS|LINENO|TMOUT|TMPDIR|POSIXLY_CORRECT|FUNCNEST|TEXTDOMAIN.*|LANG|LC_.*|E?UID|PPID)$/;
const HARMLESS = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|COLORTERM|NO_COLOR|FORCE_COLOR|COLUMNS|LINES|CI|NODE_ENV|PYTHONUNBUFFERED)$/;
const STEERING_WORD =
  /^(PYTHON|LESS)|PATH|HOME|DIR|FILE|CONF|OPT|FLAGS|PROXY|PAGER|EDITOR|VISUAL|BROWSER|SHELL|COMMAND|CMD|EXEC|PRELOAD|HOST|URL|RC$/;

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

/**
 * Whether an assignment could change which code runs. No list of names is complete, so a variable that programs will
 * see must also hold a plain word: not a path, an option, a command line or the name of a program or file.
 */
function steersPrograms({ name, value, exported, cwds }: Assignment, systemView: SystemView): boolean {
  // Multi-byte locales such as GBK change how the shell splits the text that follows.
  if (/^(LANG|LC_)/.test(name)) return !/^(C|POSIX|[\w]+\.utf-?8)$/i.test(value ?? "?");
  if (HARMLESS.test(name)) return !/^([\w+-]+(\/[\w+-]+)*)?$/.test(value ?? "?");
  if (SHELL_VARIABLES.test(name)) return true;
  if (!exported && systemView.env[name] === undefined) return false;
  if (changesHowProgramsLoad(name) || STEERING_WORD.test(name.toUpperCase()) || !/^\w+$/.test(name)) return true;
  if (value === undefined || !/^([\p{L}\p{N}_][\p{L}\p{N}_.,-]*)?$/u.test(value)) return true;
  if (/^(|true|false|yes|test)$/.test(value)) return false;
  return (
    systemView.locate(value, undefined) !== undefined || cwds.some((cwd) => cwd === undefined || systemView.resolve(value, cwd))
  );
}
