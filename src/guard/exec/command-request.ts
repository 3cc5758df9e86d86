import { inertLine } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import type { RequestKind } from "../approvals/answers.js";
import type { ApprovalRequest } from "../approvals/requests.js";
import { describeRule, type Rule } from "../policy/rules.js";
import type { BoundFile } from "../rules/binding.js";
import { addRules } from "../rules/edit-document.js";

export const COMMAND_KIND = "command";

/** What a person needs to see of a command, and what its approval is bound to. */
export interface CommandDetails {
  /** With its line breaks, which the summary escapes. Requests of earlier releases lack it. */
  command?: string;
  cwd: string;
  where: "host" | "sandbox";
  leavesSandbox: boolean;
  skill: string | null;
  /** The names of the skill's variables that it would get. */
  variables: string[];
  reason: string;
  files: BoundFile[];
  /** What `allow-always` adds to the allowlist. */
  remember: Rule[];
}

export const COMMAND_REQUEST: RequestKind<CommandDetails> = { describe: describeCommand, remember: rememberCommand };

function rememberCommand(context: Context, request: ApprovalRequest<CommandDetails>): string[] {
  const { remember } = request.details;
  if (remember.length > 0) addRules(context, request.agent, "allowlist", remember);
  return remember.map(describeRule);
}

const SHOWN_FILES = 10;

/** Every value is made one inert line, so that no command can forge a line of its own prompt. */
function describeCommand({ agent, summary, details }: ApprovalRequest<CommandDetails>): string {
  const { cwd, where, leavesSandbox, skill, variables, reason, files } = details;
  const bound = files.slice(0, SHOWN_FILES).map((file) => file.path);
  const rows = {
    command: summary,
    folder: cwd,
    skill: skill && (variables.length > 0 ? `${skill}, with ${variables.join(", ")}` : skill),
    why: reason,
    "bound to": bound.join(", ") + (files.length > SHOWN_FILES ? ` and ${files.length - SHOWN_FILES} more` : ""),
  };
  const place = leavesSandbox ? "outside its sandbox, on the host" : where === "host" ? "on the host" : "in the sandbox";
  const lines = Object.entries(rows).flatMap(([label, value]) => (value ? `  ${label.padEnd(9)} ${inertLine(value)}` : []));
  return [`Agent ${agent} wants to run a command ${place}.`, ...lines].join("\n");
}
