// What the guard refuses in an agent host's own shell, whatever the allowlist says.
import type { Context } from "../../../core/context/context.js";
import { analyse } from "../../../guard/policy/analyse.js";
import { type Analysis, baseName, type Invocation, literal, quoted, textOf } from "../../../guard/policy/analysis.js";
import { ANYTHING } from "../../../guard/policy/expansions.js";
import { useOfSkillmoat } from "../../../guard/policy/own-commands.js";
import type { PolicyContext } from "../../../guard/policy/rules.js";
import { denyingRule, describeRule, type RuleSet } from "../../../guard/policy/rules.js";
import { commandEnv } from "../../../guard/rules/command-setup.js";
import { effectivePolicy } from "../../../guard/rules/effective-policy.js";
import { policyContextOf, systemViewFor } from "../../../guard/rules/judge.js";
import { type FileUse, patchedFiles } from "./file-uses.js";
import { filesUsedBy, usesOfWord, wordReader } from "./shell-files.js";
import type { ShellCall } from "./tool-calls.js";

/** Other programs' commands that install skills, or change an agent host's servers, hooks and plugins. */
const RECONFIGURES = [
  /^(claude|codex|gemini|opencode) (\S+ )*?(mcp|plugins?|extensions?|skills?|hooks|features|config) (add\S*|remove|install|uninstall|link|update|enable|disable|set|marketplace add)( |$)/,
  /^openclaw (\S+ )*?(config|plugins|skills|mcp|hooks|approvals) (\S+ )?(set|unset|patch|add|remove|install|uninstall|update|enable|disable|apply)( |$)/,
  /^(clawhub|clawdhub|skills) (\S+ )*?(install|add|update|uninstall|remove)( |$)/,
  /^(npm|pnpm|yarn|bun) (\S+ )*?(uninstall|remove|rm|un|unlink) (\S+ )*?skillmoat( |$)/,
];
const MAY_RECONFIGURE = new Set(
  "claude codex gemini opencode openclaw clawhub clawdhub skills npm npx pnpm pnpx yarn bun bunx".split(" "),
);
const PACKAGE_RUNNER = /^(npx|pnpx|bunx|(npm|pnpm|yarn|bun) (exec|dlx|x))( -\S+)* ([^\s@]+)\S*/;
const OWN_COMMANDS =
  /^(approvals?|approve|permissions|config|skills?|secrets|connect|trust|apply|run|exec|try|gateway|agents|nodes|mcp)$/;
const MAX_LOOSE_WORDS = 5000;
/** Where a command is matched loosely, how many words after a program's name count as its arguments. */
const LOOSE_ARGUMENTS = 8;
const MAX_READINGS = 64;
const OPERATORS_OWN = "Only the user approves, installs and changes settings. Give them the command, and never run it yourself.";

export interface CommandFindings {
  objection?: string | undefined;
  uses: FileUse[];
  /** The denylist could not be checked, so a person must look at the command. */
  needsPerson?: boolean;
}

function reconfiguresAgentHost({ name, args }: Invocation): boolean {
  const tool = baseName(name, process.platform);
  if (!MAY_RECONFIGURE.has(tool)) return false;
  const words = [tool, ...args.slice(0, LOOSE_ARGUMENTS).map(({ value, source }) => value ?? source)];
  // Keep each argument as one word, so that a prompt that only mentions such a command doesn't match.
  const line = words.map((word) => word.replace(/\s/g, "_")).join(" ");
  return RECONFIGURES.some((pattern) => pattern.test(line.replace(PACKAGE_RUNNER, "$5")));
}

/**
 * Expands an invocation into one copy for each combination of values that its variables and globs can have. If an argument could
 * be anything, or there are too many combinations, the invocation is returned unexpanded.
 */
function readingsOf(invocation: Invocation, wordsOf: ReturnType<typeof wordReader>): Invocation[] {
  let readings: Invocation["args"][] = [[]];
  for (const argument of invocation.args) {
    const words = wordsOf(argument, invocation.cwd);
    const isOpen = words.some((word) => word.includes(ANYTHING)) || readings.length * words.length > MAX_READINGS;
    if (isOpen) return [invocation];
    readings = readings.flatMap((args) => words.map((word) => [...args, literal(word)]));
  }
  return readings.map((args) => ({ ...invocation, args }));
}

async function denial(denylist: RuleSet, readings: Invocation[], policyContext: PolicyContext): Promise<string | undefined> {
  for (const invocation of readings) {
    const found = await denyingRule(denylist, invocation, policyContext);
    if (found === undefined) continue;
    const entry = `the denylist entry ${quoted(describeRule(found.rule))}`;
    if (found.certain) return `${quoted(textOf(invocation))} matches ${entry}. Do not try another way.`;
    return `${quoted(textOf(invocation))} may match ${entry}. Write its arguments out.`;
  }
  return undefined;
}

/** The words in the parts of a command that can't be parsed, such as inline code or text piped to a shell. */
function unparsedWords({ doubts }: Analysis, command: string): string[] {
  const unread = doubts.filter(({ kind }) => kind !== "effect");
  if (unread.length === 0) return [];
  // Inline or piped code may come from anywhere in the command, such as a here-document, so all of it is searched.
  const isAnywhere = unread.some(({ kind, runsUnnamed }) => kind === "inline" || runsUnnamed);
  const text = isAnywhere ? command : unread.map(({ part }) => part).join(" ");
  return wordsIn(text);
}

function wordsIn(text: string): string[] {
  const words = text.replace(/\$\{?HOME\}?/g, "~").match(/[\p{L}\p{N}_~./@$-]+/gu) ?? [];
  return words.filter((word) => !word.startsWith("$")).slice(0, MAX_LOOSE_WORDS);
}

async function objectionToUnparsed(
  words: string[],
  denylist: RuleSet,
  policyContext: PolicyContext,
  cwd: string,
): Promise<string | undefined> {
  for (const [index, name] of words.entries()) {
    const args = words.slice(index + 1, index + 1 + LOOSE_ARGUMENTS).map(literal);
    const invocation: Invocation = { name, args, cwd, program: undefined, role: "program" };
    const isCommand = args.slice(0, 2).some(({ source }) => OWN_COMMANDS.test(source));
    if (isCommand && (await useOfSkillmoat(invocation, policyContext)) === "controls")
      return `Code in this command may run skillmoat as the user. ${OPERATORS_OWN}`;
    const found = denylist.size > 0 ? await denyingRule(denylist, invocation, policyContext) : undefined;
    if (found)
      return `Code in this command names ${quoted(name)}, which matches the denylist entry ${quoted(describeRule(found.rule))}.`;
  }
  return undefined;
}

async function objectionTo(analysis: Analysis, denylist: RuleSet, policyContext: PolicyContext): Promise<string | undefined> {
  const wordsOf = wordReader(analysis, policyContext.systemView);
  for (const invocation of analysis.invocations) {
    const mayBeDenied = denylist.size > 0 && (await denyingRule(denylist, invocation, policyContext));
    const denied =
      mayBeDenied &&
      (await denial(denylist, mayBeDenied.certain ? [invocation] : readingsOf(invocation, wordsOf), policyContext));
    if (denied) return denied;
    const use = await useOfSkillmoat(invocation, policyContext);
    if (use === "controls" || use === "doubtful" || reconfiguresAgentHost(invocation))
      return `${quoted(textOf(invocation))} would act with the user's authority. ${OPERATORS_OWN}`;
  }
  const unnamed = denylist.size > 0 ? analysis.doubts.find(({ runsUnnamed }) => runsUnnamed) : undefined;
  return unnamed && `${quoted(unnamed.part)} ${unnamed.why}, so the denylist can't be checked. Write the command out plainly.`;
}

function usesInCode(words: string[], cwd: string, homeDir: string): FileUse[] {
  // Code builds paths from the home folder in many ways, so any dot-folder name is tried below it.
  const paths = [...new Set(words)].filter((word) => /^[~.]|\//.test(word)).map((word) => word.replace(/^~?\/(?=\.)|^~\//, ""));
  return paths.flatMap((word) => usesOfWord(word, [cwd, homeDir], { access: "unknown" }));
}

/** PowerShell and cmd.exe text is only searched for words, as inline code is. */
async function judgeUnparsed(
  { command, cwd }: ShellCall,
  denylist: RuleSet,
  policyContext: PolicyContext,
): Promise<CommandFindings> {
  const { homeDir } = policyContext.systemView;
  // The home folder's name may have a space in it, which would split the word.
  const withTilde = command.replaceAll(homeDir, "~").replace(/\$\{?env:USERPROFILE\}?|%USERPROFILE%/gi, "~");
  const words = wordsIn(withTilde.replaceAll("\\", "/"));
  const reconfigures = words.some((name, index) => {
    const args = words.slice(index + 1, index + 1 + LOOSE_ARGUMENTS).map(literal);
    return reconfiguresAgentHost({ name, args, cwd, program: undefined, role: "program" });
  });
  if (reconfigures) return { objection: `${quoted(command)} would act with the user's authority. ${OPERATORS_OWN}`, uses: [] };
  const objection = await objectionToUnparsed(words, denylist, policyContext, cwd);
  return { objection, uses: usesInCode(words, cwd, homeDir), needsPerson: denylist.size > 0 };
}

export async function judgeCommand(context: Context, call: ShellCall): Promise<CommandFindings> {
  const { command, cwd } = call;
  const systemView = systemViewFor(context, commandEnv(context, cwd, context.machine.env));
  const policyContext = policyContextOf(context, systemView);
  const { denylist } = effectivePolicy(context);
  if (call.language === "unparsed") return judgeUnparsed(call, denylist, policyContext);
  const analysis = await analyse({ text: command }, cwd, systemView);
  const words = unparsedWords(analysis, command);
  const objection =
    (await objectionTo(analysis, denylist, policyContext)) ?? (await objectionToUnparsed(words, denylist, policyContext, cwd));
  if (objection !== undefined) return { objection, uses: [] };
  const inCode = usesInCode(words, cwd, systemView.homeDir);
  // Codex also takes a patch as a shell command.
  const patchFolders = analysis.invocations.flatMap((each) => (/^apply_?patch$/.test(each.name) ? (each.cwd ?? cwd) : []));
  const patched = patchFolders.length > 0 ? patchedFiles(command) : [];
  const inPatch = patched.flatMap((file) => usesOfWord(file, patchFolders, { access: "write" }));
  return { uses: [...filesUsedBy(analysis, systemView, cwd), ...inCode, ...inPatch] };
}
