import { parse } from "unbash";
import { isRecord } from "../../core/base/records.js";
import { type LintFinding, type LintSubject, type TextFile, warning } from "./lint-finding.js";

/** Programs that need no gate: they are on every system, built into the shell, or only used to install something. */
const UNIVERSAL_PROGRAMS = new Set(
  `alias awk basename bash break cat cd chmod command continue cp cut date declare diff dirname du echo env eval exec exit export false find
   getopts grep gzip head hostname kill ln local ls mkdir mktemp mv printf ps pwd read readonly return rm rmdir sed seq set sh shift sleep sort
   source stat sudo tail tar tee test touch tr trap true type uname uniq unset wait wc which whoami xargs
   bg builtin caller compgen complete dirs disown fg hash history jobs let mapfile popd pushd readarray shopt time times typeset ulimit umask
   unalias cksum chgrp chown cmp comm df expand expr fold id join mkfifo nice nl nohup od paste readlink split stty sync tty unlink
   apt apt-get brew cargo clawdbot clawdhub clawhub dnf moltbot openclaw pip pip3 printenv skillmoat winget yum`.split(/\s+/),
);
const AMBIENT_VARIABLE =
  /^(HOME|PATH|USER|PWD|OLDPWD|SHELL|TMPDIR|TEMP|TMP|LANG|TERM|EDITOR|RANDOM|UID|IFS|OSTYPE|OPTARG|OPTIND|REPLY|SECONDS|LINENO|HOSTNAME|APPDATA|DEBUG|CI|NO_COLOR|NODE_ENV|ARGUMENTS|CLAUDE_SKILL_DIR|PPID|EUID|BASHPID|PIPESTATUS|FUNCNAME|LOGNAME|(LC|XDG|BASH)_\w+)$/;
const NAME = "([A-Z][A-Z0-9_]{2,80})";
/** Reads that have no fallback value. */
const SHELL_READ = new RegExp(`\\$(?:${NAME}\\b|\\{${NAME}(?::?\\?[^}]{0,200})?\\})`, "g");
const CODE_READ = new RegExp(
  `process\\.env(?:\\.${NAME}\\b|\\[["']${NAME}["']\\])(?!\\s*(?:\\|\\||\\?\\?))|(?:os\\.environ\\[|os\\.environ\\.get\\(|getenv\\()["']${NAME}["'][\\])]`,
  "g",
);
const SPAWN = /\b(?:subprocess\.\w+\(\s*\[|(?:execFile|spawn)(?:Sync)?\()\s*["']([a-z][\w.+-]{0,40})["']/g;
const MAX_SCRIPT_LENGTH = 200_000;

interface Script {
  file: string;
  firstLine: number;
  lines: string[];
  isShell: boolean;
}

/**
 * Makes a line of an example parse as shell: removes the prompt, replaces placeholders such as `<file>` and `[option]`, and
 * disables install commands.
 */
function asTyped(line: string): string {
  return line
    .replace(/^\s*\$ /, "")
    .replace(/^\s*(sudo )?(npm|pnpm|yarn|bun|go|gem|pipx|uv tool) (i|install|add)\b/, "true")
    .replace(/<[\w][\w |./-]{0,80}>|(?<= )\[[\w-][^\]\n]{0,80}\]/g, "X")
    .replace(/(?<=\w)\|(?=[\w-])/g, "/");
}

function assignedIn(code: string): string[] {
  const assignments = code.matchAll(/(?<!export )\b([A-Z][A-Z0-9_]*)=|\b(?:for|read(?: -\w+)*) ([A-Z][A-Z0-9_]*)/g);
  return [...assignments].map((match) => match[1] ?? match[2] ?? "");
}

function scriptsIn({ path, lines }: TextFile, isInstructions: boolean): Script[] {
  if (!isInstructions) {
    const isShell = /\.(ba)?sh$/.test(path) || /^#!.*\b(ba)?sh\b/.test(lines[0] ?? "");
    return (isShell || /\.(py|[cm]?[jt]s)$/.test(path)) && !/(^|\/)(tests?|node_modules)\//.test(path)
      ? [{ file: path, firstLine: 1, lines, isShell }]
      : [];
  }
  const scripts: Script[] = [];
  let open: { language: string; start: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const fence = /^\s*```\s*(\w*)/.exec(line);
    if (fence === null) continue;
    if (open && /^(sh|bash|shell|zsh|python|py|js|javascript)$/.test(open.language)) {
      const code = lines.slice(open.start, index);
      const isShell = /sh/.test(open.language);
      scripts.push({ file: path, firstLine: open.start + 1, lines: isShell ? code.map(asTyped) : code, isShell });
    }
    open = open ? undefined : { language: fence[1] ?? "", start: index + 1 };
  }
  return scripts;
}

/** Programs and variables that a skill uses without a gate, so that it would be offered where it can't work. */
export function lintDeclarations({ definition, texts }: LintSubject): LintFinding[] {
  const { gates, primaryEnv, instructionsFile } = definition;
  const scripts = texts.flatMap((text) => scriptsIn(text, text.path === instructionsFile));
  const known = new Set([...gates.bins, ...gates.anyBins, ...gates.env, primaryEnv]);
  const requires = instructionsFile ? "metadata.openclaw.requires" : "requires";
  const findings: LintFinding[] = [];
  const assigned = new Set<string>();
  for (const { file, firstLine, lines, isShell } of scripts) {
    const code = lines.join("\n");
    const note = (kind: "program" | "variable", name: string, index: number): void => {
      if (known.has(name)) return;
      known.add(name);
      const fix = `Add it to ${requires}.${kind === "program" ? "bins" : "env"}.`;
      findings.push(
        warning(`undeclared-${kind}`, { file, line: firstLine + index }, `The ${kind} ${name} is used but not declared.`, fix),
      );
    };
    // In instructions, a name like sessions_spawn is one of the agent's tools.
    const isProgram = (name: string): boolean =>
      !UNIVERSAL_PROGRAMS.has(name) && !(file === instructionsFile && name.includes("_"));
    if (isShell) {
      // A variable set in one example carries over to the file's later examples.
      for (const name of assignedIn(code)) assigned.add(`${file}:${name}`);
      for (const { name, line } of shellCommandNames(code)) if (isProgram(name)) note("program", name, line);
    }
    for (const [index, line] of lines.entries()) {
      if (/^\s*(#|\/\/)/.test(line)) continue;
      const spawns = isShell ? [] : line.matchAll(SPAWN);
      for (const [, program = ""] of spawns) if (!UNIVERSAL_PROGRAMS.has(program)) note("program", program, index);
      for (const match of line.matchAll(isShell ? SHELL_READ : CODE_READ)) {
        const name = match.slice(1).find(Boolean) ?? "";
        if (!AMBIENT_VARIABLE.test(name) && !(isShell && assigned.has(`${file}:${name}`))) note("variable", name, index);
      }
    }
  }
  return findings;
}

/** The programs that shell text calls by bare name, each with the index of a line that names it. Its own functions are left out. */
function shellCommandNames(code: string): { name: string; line: number }[] {
  if (code.length > MAX_SCRIPT_LENGTH) return [];
  const called = new Set<string>();
  const functions = new Set<unknown>();
  // The parser builds nodes lazily. `JSON.stringify` forces them all, and its replacer visits each one.
  JSON.stringify(parse(code), (_key, node: unknown) => {
    const name = isRecord(node) && isRecord(node.name) ? node.name.text : undefined;
    if (isRecord(node) && node.type === "Function") functions.add(name);
    else if (isRecord(node) && node.type === "Command" && typeof name === "string" && /^[a-z][\w+-]*$/.test(name))
      called.add(name);
    return node;
  });
  const words = code.split("\n").map((line) => (/^\s*#/.test(line) ? [] : line.split(/[^\w+-]+/)));
  return [...called]
    .filter((name) => !functions.has(name))
    .map((name) => ({
      name,
      line: Math.max(
        0,
        words.findIndex((line) => line.includes(name)),
      ),
    }));
}
