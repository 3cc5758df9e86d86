import path from "node:path";
import { shellQuote } from "../../core/base/inert-text.js";
import { isInside } from "../../core/base/paths.js";
import type { Argument } from "./analysis.js";
import { baseName, type Invocation, isBareName, type SystemView, valuesOf } from "./analysis.js";
import { type CompiledPattern, compileArgPattern, digestPattern, isDigestPattern } from "./arg-pattern.js";
import { gitOperands } from "./code-options.js";
import { matchesGlob } from "./glob.js";

export interface Rule {
  pattern: string;
  argPattern?: string | undefined;
  source?: string | undefined;
  /** In a remembered rule: the fingerprint of the script or program when it was approved. */
  code?: string | undefined;
  /** In a remembered rule: the skill whose key the command may have. */
  skill?: string | undefined;
  /** In a remembered rule: the call and its folder, for a person to read. Matching uses neither. */
  commandText?: string | undefined;
  cwd?: string | undefined;
}

interface Entry {
  rule: Rule;
  target: "any" | "name" | "path" | "relative";
  /** The pattern in the form that is compared. */
  text: string;
  expression?: CompiledPattern;
}

/** Rules indexed so that a decision looks only at those that can apply. */
export interface RuleSet {
  size: number;
  exact: ReadonlyMap<string, Entry[]>;
  /** Keyed by the folder part before the pattern's first wildcard. */
  globs: ReadonlyMap<string, Entry[]>;
}

export interface RuleScope {
  systemView: SystemView;
  /** A real path. Relative patterns hold only inside it. */
  workspaceDir: string;
}

/** The search for a subcommand stops after this many arguments, and the command then needs an approval. */
const MAX_LEADING_OPTIONS = 64;

type Platform = Pick<SystemView, "homeDir" | "platform">;

/** A skill whose key the command would get. */
export interface KeyHolder {
  name: string;
  /** A real path. */
  baseDir: string;
  programs: readonly string[];
}

export interface PolicyContext extends RuleScope {
  /** The real paths of skillmoat's own command. */
  ownFiles: readonly string[];
  /** Whether these arguments make a read-only skillmoat command. If this is absent, no command counts as read-only. */
  onlyReads?: ((words: readonly string[]) => Promise<boolean>) | undefined;
  /** What `autoAllowSkills` admits: the programs that the agent's skills declare. */
  skillPrograms?: readonly string[];
  keyHolder?: KeyHolder | undefined;
  /**
   * `none`, the default: unsandboxed. `sandbox`: sandboxed, and judged only because it gets a real key. `escape`: a sandboxed
   * session asks to run unsandboxed.
   */
  confinement?: "none" | "sandbox" | "escape";
}

function comparable(text: string, platform: NodeJS.Platform): string {
  return platform === "win32" ? text.replaceAll("\\", "/").toLowerCase() : text;
}

export function compileRules(rules: readonly Rule[], { homeDir, platform }: Platform): RuleSet {
  const exact = new Map<string, Entry[]>();
  const globs = new Map<string, Entry[]>();
  for (const rule of rules) {
    const target = targetOf(rule.pattern);
    const expanded = /^[~.]/.test(rule.pattern)
      ? rule.pattern.replace(/^~(?=$|[\\/])/, () => homeDir).replace(/^\.[\\/]/, "")
      : rule.pattern;
    const text = target === "name" && platform === "win32" ? baseName(expanded, platform) : comparable(expanded, platform);
    // A remembered path is a file's name, in which `*` is an ordinary character.
    const wildcard = target !== "any" && isDigestPattern(rule.argPattern ?? "") ? -1 : text.search(/[*?]/);
    const index = wildcard < 0 ? exact : globs;
    const key = wildcard < 0 ? text : text.slice(0, text.lastIndexOf("/", wildcard) + 1);
    if (!index.has(key)) index.set(key, []);
    index.get(key)?.push({ rule, target, text });
  }
  return { size: rules.length, exact, globs };
}

function targetOf(pattern: string): Entry["target"] {
  if (pattern === "*") return "any";
  if (!/[\\/~]/.test(pattern)) return "name";
  return /^([\\/~]|\*\*|[a-z]:)/i.test(pattern) ? "path" : "relative";
}

function entriesFor(rules: RuleSet, names: string[], files: string[], cwd: string | undefined, scope: RuleScope): Entry[] {
  const { workspaceDir, systemView } = scope;
  const bases = cwd !== undefined && isInside(workspaceDir, cwd) ? [workspaceDir, cwd] : [workspaceDir];
  const relative = bases.flatMap((base) => files.filter((file) => isInside(base, file)).map((file) => path.relative(base, file)));
  const texts = {
    name: names.map((name) => baseName(name, systemView.platform)),
    path: files.map((file) => comparable(file, systemView.platform)),
    relative: relative.map((file) => comparable(file, systemView.platform)),
  };
  const all = [...new Set([...texts.name, ...texts.path, ...texts.relative])];
  const exact = all.flatMap((text) => rules.exact.get(text) ?? []);
  const globs = [...new Set(["", ...all.flatMap(foldersAbove)])].flatMap((folder) => rules.globs.get(folder) ?? []);
  return [
    ...exact.filter(({ target, text }) => target !== "any" && texts[target].includes(text)),
    ...globs.filter(({ target, text }) => target === "any" || texts[target].some((other) => matchesGlob(text, other))),
  ];
}

function foldersAbove(file: string): string[] {
  const folders: string[] = [];
  for (let at = file.indexOf("/"); at >= 0; at = file.indexOf("/", at + 1)) folders.push(file.slice(0, at + 1));
  return folders;
}

/** The allowlist rules that admit an invocation. A symlink or path can't match a rule just by having another program's name. */
export async function admittingRules(rules: RuleSet, invocation: Invocation, scope: RuleScope): Promise<Rule[]> {
  const { name, program, script, cwd } = invocation;
  const files = program === undefined ? [] : [program.realPath, ...program.aliases];
  const views = [{ names: isBareName(name) ? [name] : [], files, args: invocation.args }];
  if (script && invocation.role === "shell" && program?.system)
    views.push({ names: [], files: [script.realPath], args: script.args });
  const code = codeOf(invocation);
  const admitting: Rule[] = [];
  for (const view of views) {
    const args = valuesOf(view.args);
    for (const entry of entriesFor(rules, view.names, view.files, cwd, scope)) {
      if ((await argumentsMatch(entry, args, cwd, false)) !== true) continue;
      if (entry.rule.code === undefined || (code && entry.rule.code === scope.systemView.fingerprint(code)))
        admitting.push(entry.rule);
    }
  }
  return admitting;
}

/** The denylist rule that matches an invocation under any of its names. `certain` is false if the rule only might match. */
export async function denyingRule(
  rules: RuleSet,
  { name, program, script, args, cwd }: Invocation,
  scope: RuleScope,
): Promise<{ rule: Rule; certain: boolean } | undefined> {
  const typed = path.isAbsolute(name) ? [path.normalize(name)] : [];
  const files = program === undefined ? typed : [...typed, program.path, program.realPath, ...program.aliases];
  const views = [{ names: [name, ...files], files, args }];
  if (script) views.push({ names: [script.realPath], files: [script.realPath], args: script.args });
  let possible: Rule | undefined;
  for (const view of views) {
    for (const entry of entriesFor(rules, view.names, view.files, cwd, scope)) {
      const written = view.args.map((argument) => argument.value ?? argument.source);
      let matched = await argumentsMatch(entry, written, cwd, true);
      const laterStarts = matched === false ? subcommandStarts(view.names, view.args, scope) : [];
      for (const start of laterStarts) {
        matched ||= await argumentsMatch(entry, written.slice(start), cwd, true);
      }
      if (matched) return { rule: entry.rule, certain: true };
      const isPadded = view.args.length > MAX_LEADING_OPTIONS && /^[-+]/.test(written[0] ?? "");
      if (matched === undefined || isPadded || valuesOf(view.args) === undefined) possible ??= entry.rule;
    }
  }
  return possible && { rule: possible, certain: false };
}

/**
 * The positions at which a subcommand could start, after the program's own options. For an unknown program, any option may take a
 * value.
 */
function subcommandStarts(names: readonly string[], args: readonly Argument[], { systemView }: RuleScope): number[] {
  const isGit = names.some((name) => baseName(name, systemView.platform) === "git");
  const operands = isGit ? gitOperands(args, "-c --config-env") : undefined;
  if (operands !== undefined) return [args.length - operands.length];
  const starts: number[] = [];
  let mayBeValue = false;
  for (const [at, { value = "" }] of args.slice(0, MAX_LEADING_OPTIONS).entries()) {
    const isOption = /^[-+]/.test(value);
    if (!isOption) starts.push(at);
    if (!isOption && !mayBeValue) return starts;
    mayBeValue = isOption && !value.includes("=");
  }
  return starts;
}

/** Undefined where the pattern is broken or the arguments are unknown. */
async function argumentsMatch(
  entry: Entry,
  args: readonly string[] | undefined,
  cwd: string | undefined,
  acrossLines: boolean,
): Promise<boolean | undefined> {
  const { argPattern } = entry.rule;
  if (!argPattern) return true;
  if (args === undefined) return undefined;
  if (isDigestPattern(argPattern)) return cwd === undefined ? undefined : argPattern === digestPattern(cwd, args);
  entry.expression ??= await compileArgPattern(argPattern, acrossLines);
  return "test" in entry.expression ? entry.expression.test(args.join(" ")) : undefined;
}

/**
 * The file whose content decides what an invocation does: its script, or else its program. A system program doesn't count, since
 * the package manager updates it.
 */
function codeOf({ script, program }: Invocation): string | undefined {
  return script?.realPath ?? (program?.system ? undefined : program?.realPath);
}

/** The rule that admits exactly this invocation again. For a shell, the rule names the script, never the shell itself. */
export function rememberedRule(invocation: Invocation, systemView: SystemView): Rule | undefined {
  const { program, script, role, cwd } = invocation;
  if (role === "shell" && !program?.system) return undefined;
  const inner = role === "shell" ? script : program && { ...invocation, ...program };
  const args = inner && valuesOf(inner.args);
  if (inner === undefined || args === undefined || cwd === undefined) return undefined;
  const file = codeOf(invocation);
  const code = file && systemView.fingerprint(file);
  const rule = { pattern: inner.realPath, argPattern: digestPattern(cwd, args), source: "allow-always" };
  const commandText = [invocation.name, ...(valuesOf(invocation.args) ?? args)].map(shellQuote).join(" ");
  return code ? { ...rule, code, commandText, cwd } : { ...rule, commandText, cwd };
}

export function describeRule({ pattern, argPattern }: Rule): string {
  if (!argPattern) return pattern;
  return isDigestPattern(argPattern) ? `${pattern} (remembered arguments)` : `${pattern} with arguments /${argPattern}/`;
}
