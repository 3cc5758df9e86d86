// Answers one event of an agent host's hook. It is not an operation, because only the agent host calls it, never the gateway.
import { contextAnswer, type HookEvent, type Verdict, verdictAnswer } from "../../agents/hosts/guard/events.js";
import type { FileUse } from "../../agents/hosts/guard/file-uses.js";
import { judgeFiles } from "../../agents/hosts/guard/off-limits.js";
import { judgeCommand } from "../../agents/hosts/guard/shell-commands.js";
import { isOwnTool, languageOf, type ShellCall, type ToolCall, toolCallOf } from "../../agents/hosts/guard/tool-calls.js";
import type { HookedAgentHost } from "../../agents/hosts/names.js";
import { withoutUrlSecrets } from "../../core/base/url-secrets.js";
import type { Context } from "../../core/context/context.js";
import { queueEvent } from "../../guard/audit/queue.js";
import { authoriseUnsandboxed } from "../../guard/exec/authorise.js";
import type { Shell } from "../../guard/rules/command-setup.js";
import { noteRuleUse } from "../../guard/rules/rule-use.js";

export interface HookSettings {
  agentHost: HookedAgentHost;
  strict: boolean;
}

const PASS: Verdict = { decision: "pass" };
const OUTCOMES = { pass: "allowed", approved: "allowed", deny: "denied", pending: "needs_approval" };
const MAX_LISTED_FILES = 20;

const verdictOn = (objection: string | undefined): Verdict => (objection ? { decision: "deny", reason: objection } : PASS);

async function objectionToFiles(context: Context, agentHost: HookedAgentHost, uses: FileUse[]): Promise<string | undefined> {
  const { objection, skillFolders } = judgeFiles(context, agentHost, uses);
  if (objection !== undefined || skillFolders.length === 0) return objection;
  return (await import("./skills.js")).objectionToFolders(context, skillFolders);
}

async function judgeCall(context: Context, { agentHost, strict }: HookSettings, call: ToolCall): Promise<Verdict> {
  if (call.kind === "reconfigure") return verdictOn(`Only the user may do this (${call.action}). Ask them to.`);
  if (call.kind === "skill") return judgeSkill(context, { agentHost, strict }, call.name, call.args);
  if (call.kind === "files") return verdictOn(await objectionToFiles(context, agentHost, call.uses));
  const findings = await judgeCommand(context, call);
  const objection = findings.objection ?? (await objectionToFiles(context, agentHost, findings.uses));
  const needsPolicy = strict || findings.needsPerson === true;
  if (objection !== undefined || !needsPolicy || call.command.trim() === "") return verdictOn(objection);
  return applyPolicy(context, call);
}

async function judgeSkill(context: Context, settings: HookSettings, name: string, args: string): Promise<Verdict> {
  const { inlineCommands, objectionToFolders, skillFoldersNamed } = await import("./skills.js");
  const folders = await skillFoldersNamed(context, settings.agentHost, name);
  const objection = await objectionToFolders(context, folders);
  if (objection !== undefined || settings.agentHost !== "claude-code") return verdictOn(objection);
  const commands = folders.flatMap((folder) => inlineCommands(folder, args));
  // Judge the commands as one text, so that a strict guard asks only once.
  const { cwd, platform } = context.machine;
  const language = languageOf(settings.agentHost, "Skill", platform);
  const verdict = await judgeCall(context, settings, { kind: "shell", command: commands.join("\n"), cwd, language });
  return "reason" in verdict ? { ...verdict, reason: `Loading ${name} runs commands. ${verdict.reason}` } : PASS;
}

function subjectOf(call: ToolCall): string {
  if (call.kind === "shell") return call.command;
  if (call.kind === "skill") return call.name;
  if (call.kind === "reconfigure") return call.action;
  const files = call.uses.map(({ file }) => file);
  return files.slice(0, MAX_LISTED_FILES).join(", ");
}

/** Throws if the event can't be logged, which blocks the call. */
async function audit(
  context: Context,
  agentHost: HookedAgentHost,
  tool: string,
  subject: string,
  verdict: Verdict,
): Promise<void> {
  const details = {
    host: agentHost,
    tool,
    cwd: context.machine.cwd,
    reason: "reason" in verdict ? withoutUrlSecrets(verdict.reason) : undefined,
  };
  await queueEvent(context, { action: "hook", outcome: OUTCOMES[verdict.decision], subject: subject || tool, details });
}

export async function answerHook(context: Context, settings: HookSettings, event: HookEvent): Promise<object> {
  const { agentHost } = settings;
  if (event.kind === "other") return {};
  if (event.kind === "session-start") {
    const text = await (await import("./session-start.js")).startSession(context, agentHost);
    return text === undefined ? {} : contextAnswer(agentHost, text);
  }
  if (event.kind === "install") {
    // `skills install` checks the same policy itself, after a scan that the person may have overridden, so don't judge it twice.
    if (event.isOwnInstall) return verdictAnswer(agentHost, event, PASS);
    const verdict = verdictOn((await import("./skills.js")).objectionToContent(context, event.name, event.source));
    await audit(context, agentHost, "install", event.name, verdict);
    return verdictAnswer(agentHost, event, verdict);
  }
  const tool = event.kind === "tool" ? event.tool : "slash command";
  if (isOwnTool(tool)) return verdictAnswer(agentHost, event, PASS);
  const call: ToolCall =
    event.kind === "tool"
      ? toolCallOf(agentHost, tool, event.input, context.machine)
      : { kind: "skill", name: event.name, args: event.args };
  const verdict = await judgeCall(context, settings, call);
  await audit(context, agentHost, tool, subjectOf(call), verdict);
  return verdictAnswer(agentHost, event, verdict);
}

/** Undefined if the agent host's shell is the one that skillmoat would use. */
function shellOf({ language }: ShellCall): Shell | undefined {
  if (language === "unparsed") return { argv: ["powershell", "-Command"], dialect: language };
  return process.platform === "win32" ? { argv: ["bash", "-c"], dialect: language } : undefined;
}

/** Applies the whole exec policy to a command that the agent host will run itself. */
async function applyPolicy(context: Context, call: ShellCall): Promise<Verdict> {
  const { command, cwd } = call;
  const authorised = await authoriseUnsandboxed(context, { command, cwd, shell: shellOf(call), inherited: context.machine.env });
  // Don't bind the approval to the hook's variables: they are not the command's, and they differ in each session.
  const judged = { ...authorised, env: {} };
  const { decision, reason, remembered, rules = [] } = judged.verdict;
  if (decision === "deny") return { decision, reason };
  if (decision === "ask") return (await import("./requests.js")).askFor(context, command, judged);
  noteRuleUse(context, rules);
  if (!remembered) return { decision: "pass" };
  (await import("../../guard/exec/approval.js")).spendLeftOverAnswer(context, judged);
  return { decision: "approved" };
}
