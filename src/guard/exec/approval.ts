import { digestOf } from "../../core/base/digest.js";
import { withoutUrlSecrets } from "../../core/base/url-secrets.js";
import type { Context } from "../../core/context/context.js";
import type { Approval } from "../approvals/answers.js";
import { obtainApproval } from "../approvals/answers.js";
import {
  type ApprovalRequest,
  findOpenRequest,
  type RequestContent,
  spendRequest,
  withdrawRequest,
} from "../approvals/requests.js";
import type { Rule } from "../policy/rules.js";
import { type BoundFile, bindFiles, changeBetween } from "../rules/binding.js";
import type { Authorised } from "./authorise.js";
import { COMMAND_KIND, COMMAND_REQUEST, type CommandDetails } from "./command-request.js";
import type { Execution } from "./execution.js";

type CommandApproval = ApprovalRequest<CommandDetails>;

/** Variables left out of a command's digest: they vary between terminals and commands, and don't affect what a program loads. */
const VOLATILE =
  /^(_|SHLVL|COLUMNS|LINES|WINDOWID|STY|TMUX(_PANE)?|(SSH|GPG)_TTY|SSH_(CLIENT|CONNECTION)|(I?TERM|XDG)_SESSION_ID)$/;

/**
 * File contents are left out of the digest. After a file changes, the old approval is then still found, and the refusal can name
 * the file.
 */
function digestOfCommand({ argv, cwd, env, skill, profile, leavesSandbox }: Authorised): string {
  const variables = Object.fromEntries(Object.entries(env).filter(([name]) => !VOLATILE.test(name)));
  const sandbox = profile && { backend: profile.backend, network: profile.network !== "none", scope: profile.scope?.key };
  return digestOf({ argv, cwd, variables, skill: skill && [skill.name, skill.access.sources], sandbox, leavesSandbox });
}

function filesOf({ judged }: Authorised): BoundFile[] {
  return judged === undefined ? [] : bindFiles(judged.analysis, judged.systemView);
}

const MAX_RULE_TEXT = 1000;

/** A rule is stored permanently, so its command text is redacted and truncated. */
function withSafeText(rule: Rule, redactor: Execution["redactor"]): Rule {
  const text = withoutUrlSecrets(redactor.text(rule.commandText ?? ""));
  return { ...rule, commandText: text.length > MAX_RULE_TEXT ? `${text.slice(0, MAX_RULE_TEXT)}…` : text };
}

export function requestOf(
  prepared: Authorised,
  { subject, redactor }: Pick<Execution, "subject" | "redactor">,
): RequestContent<CommandDetails> {
  const { cwd, skill, profile, leavesSandbox, verdict } = prepared;
  const details: CommandDetails = {
    command: redactor.text(subject),
    cwd,
    where: profile ? "sandbox" : "host",
    leavesSandbox,
    skill: skill?.name ?? null,
    variables: Object.keys(skill?.access.sources ?? {}),
    reason: redactor.text(verdict.reason),
    texts: verdict.text && { reason: redactor.value(verdict.text) },
    files: filesOf(prepared),
    remember: (verdict.remember ?? []).map((rule) => withSafeText(rule, redactor)),
  };
  return { kind: COMMAND_KIND, digest: digestOfCommand(prepared), summary: redactor.text(subject), details };
}

function openApproval(context: Context, prepared: Authorised): CommandApproval | undefined {
  return findOpenRequest(context, COMMAND_KIND, digestOfCommand(prepared));
}

/**
 * Uses up the `allow-always` answer that created a rule. Left unused, the answer would still allow the command once after the
 * rule is removed.
 */
export function spendLeftOverAnswer(context: Context, prepared: Authorised): void {
  const leftOver = openApproval(context, prepared);
  if (leftOver !== undefined) spendRequest(context.store, leftOver.id);
}

/** How the command now differs from the one that was approved, if it does. */
export function changeSince(approval: CommandApproval, prepared: Authorised): string | undefined {
  if (approval.digest !== digestOfCommand(prepared)) return "its folder, environment or sandbox changed";
  return changeBetween(approval.details.files, filesOf(prepared));
}

/** Finds or creates the command's approval request, then asks a person or waits up to `waitSeconds` for an answer. */
export function seekApproval(
  context: Context,
  content: RequestContent<CommandDetails>,
  waitSeconds: number | undefined,
): Promise<Approval<CommandDetails>> {
  const open = findOpenRequest<CommandDetails>(context, content.kind, content.digest);
  // The files have changed since the request was made, so nobody should be asked about the old ones.
  if (open?.status === "pending" && changeBetween(open.details.files, content.details.files))
    withdrawRequest(context.store, open.id);
  return obtainApproval(context, COMMAND_REQUEST, content, (waitSeconds ?? 0) * 1000);
}
