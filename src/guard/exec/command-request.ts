import { asMessage, inertLines, joined, type Message, msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import type { RequestKind } from "../approvals/answers.js";
import type { ApprovalRequest } from "../approvals/requests.js";
import { describeRule, type Rule } from "../policy/rules.js";
import type { BoundFile } from "../rules/binding.js";
import { addRules } from "../rules/edit-document.js";

export const COMMAND_KIND = "command";

/** What a person needs to see of a command, and what its approval is bound to. */
export interface CommandDetails {
  /** The command with its line breaks, which the summary escapes. Absent from requests that earlier releases stored. */
  command?: string;
  cwd: string;
  where: "host" | "sandbox";
  leavesSandbox: boolean;
  skill: string | null;
  /** The names of the skill's variables that the command would get. */
  variables: string[];
  reason: string;
  texts?: { reason: Message } | undefined;
  files: BoundFile[];
  /** What `allow-always` adds to the allowlist. */
  remember: Rule[];
}

export const COMMAND_REQUEST: RequestKind<CommandDetails> = {
  describe: describeCommand,
  remember: rememberCommand,
  canRemember: ({ details }) => details.remember.length > 0,
};

function rememberCommand(context: Context, request: ApprovalRequest<CommandDetails>): string[] {
  const { remember } = request.details;
  if (remember.length > 0) addRules(context, request.agent, "allowlist", remember);
  return remember.map(describeRule);
}

const SHOWN_FILES = 10;

function openingOf(agent: string, { where, leavesSandbox }: CommandDetails): Message {
  if (leavesSandbox) return msg`Agent ${agent} wants to run a command outside its sandbox, on the host.`;
  if (where === "host") return msg`Agent ${agent} wants to run a command on the host.`;
  return msg`Agent ${agent} wants to run a command in the sandbox.`;
}

function describeCommand({ agent, summary, details }: ApprovalRequest<CommandDetails>): Message {
  const { cwd, skill, variables, reason, texts, files } = details;
  const lines = [openingOf(agent, details), msg`  command   ${summary}`, msg`  folder    ${cwd}`];
  if (skill) lines.push(msg`  skill     ${variables.length > 0 ? msg`${skill}, with ${variables.join(", ")}` : skill}`);
  if (reason) lines.push(msg`  why       ${texts?.reason ?? asMessage(reason)}`);
  const bound = joined(files.slice(0, SHOWN_FILES).map((file) => file.path));
  if (files.length > SHOWN_FILES) lines.push(msg`  bound to  ${bound} and ${files.length - SHOWN_FILES} more`);
  else if (files.length > 0) lines.push(msg`  bound to  ${bound}`);
  return inertLines(lines);
}
