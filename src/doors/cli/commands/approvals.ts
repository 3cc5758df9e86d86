import { inertLine } from "../../../core/base/inert-text.js";
import { asMessage, type Message, msg, quantity, type Text } from "../../../core/base/message.js";
import { resolveUserPath } from "../../../core/base/paths.js";
import * as approvals from "../../../operations/approvals/operations.js";
import { usageError } from "../arguments.js";
import type { Cli } from "../cli.js";
import { type Arguments, type Command, operationCommand } from "../command.js";
import { withTypedCwd } from "../typed-cwd.js";
import { localTime } from "../views/local-time.js";

/** Prints without `Screen`: hooks call this before every command, and loading that module takes longer than the decision. */
async function check(cli: Cli, args: Arguments): Promise<number> {
  const verdict = await cli.invoke(approvals.approvalsCheck, withTypedCwd(args, cli));
  if (cli.json) cli.printJson(verdict);
  else process.stdout.write(`${verdict.decision}: ${inertLine(verdict.reason)}\n`);
  return 0;
}

const agentName = (agent: string): Message => (agent === "*" ? msg`every agent` : msg`agent ${agent}`);

function argumentsOf({ argPattern, commandText }: { argPattern?: string | undefined; commandText?: unknown }): Text {
  if (!argPattern?.startsWith("sha256:")) return argPattern ?? msg`any`;
  return typeof commandText === "string" ? msg`one remembered call: ${commandText}` : msg`one remembered call`;
}

function listCommands(list: "allowlist" | "denylist", example: string): Command[] {
  const prepare = (args: Arguments): Arguments => ({ ...args, list });
  return [
    operationCommand(approvals.approvalsRules, {
      name: `approvals ${list} list`,
      example: `approvals ${list} list`,
      hidden: ["list"],
      prepare,
      render({ agent, entries, warnings }, screen) {
        if (entries.length === 0) return screen.line(msg`The ${list} of agent ${agent} is empty.`);
        const rows = entries.map((entry) => [entry.pattern, entry.agent, argumentsOf(entry)]);
        screen.table(rows, { header: ["PATTERN", "AGENT", "ARGUMENTS"], keepWhole: true });
        for (const warning of warnings) screen.line({ text: msg`warning `, style: "yellow" }, asMessage(warning));
      },
    }),
    operationCommand(approvals.approvalsAddRule, {
      name: `approvals ${list} add`,
      example: `approvals ${list} add ${example}`,
      positionals: ["pattern"],
      hidden: ["list"],
      prepare,
      render: ({ agent, added }, screen) => screen.line(msg`Added ${added.pattern} to the ${list} of ${agentName(agent)}.`),
    }),
    operationCommand(approvals.approvalsRemoveRule, {
      name: `approvals ${list} remove`,
      example: `approvals ${list} remove git`,
      positionals: ["pattern"],
      hidden: ["list"],
      prepare,
      render: ({ agent, removed }, screen) =>
        screen.line(msg`Removed ${quantity(removed.length, "rule")} from the ${list} of ${agentName(agent)}.`),
    }),
  ];
}

export const COMMANDS: Command[] = [
  operationCommand(approvals.approvalsList, {
    name: "approvals list",
    example: "approvals list",
    async render({ pending }, screen) {
      if (pending.length === 0) return screen.line(msg`Nothing waits for an approval.`);
      const { summaryOf } = await import("../views/approvals.js");
      const rows = pending.map((each) => [
        each.id,
        asMessage(each.kind),
        each.agent,
        screen.isTerminal ? summaryOf(each) : each.summary,
      ]);
      screen.table(rows, { header: ["ID", "KIND", "AGENT", "REQUEST"], keepWhole: true });
      const id = pending.length === 1 ? (pending[0]?.id ?? "") : "ID";
      screen.line();
      if (screen.isTerminal) screen.line(msg`Decide:      `, screen.command("review"));
      screen.line(msg`Look closer: `, screen.command("approvals", "show", id));
      screen.line(msg`Answer:      `, screen.command("approvals", "resolve", id, "allow-once"), msg` (or allow-always, or deny)`);
    },
  }),
  operationCommand(approvals.approvalsShow, {
    name: "approvals show",
    example: "approvals show apr_3fa85f645717",
    positionals: ["id"],
    render({ description, texts, status, expiresAt }, screen) {
      screen.paragraphs(texts?.description ?? description);
      const state = asMessage(status);
      screen.line(
        status === "pending" || status === "allowed" ? msg`It is ${state} until ${localTime(expiresAt)}.` : msg`It is ${state}.`,
      );
    },
  }),
  operationCommand(approvals.approvalsResolve, {
    name: "approvals resolve",
    example: "approvals resolve apr_3fa85f645717 allow-once",
    positionals: ["id", "decision"],
    render: async (result, screen, { cli }) => (await import("../views/approvals.js")).showAnswer(result, screen, cli),
  }),
  {
    ...operationCommand(approvals.approvalsCheck, {
      name: "approvals check",
      example: 'approvals check --command "git status | head -5"',
      positionals: ["argv"],
      render: () => undefined,
    }),
    run: check,
  },
  ...listCommands("allowlist", "git --arg-pattern '^(status|log|diff)( |$)'"),
  ...listCommands("denylist", "git --arg-pattern '^push'"),
  operationCommand(approvals.approvalsGet, {
    name: "approvals get",
    example: "approvals get > approvals.json",
    render: (document, screen) => screen.text(JSON.stringify(document, null, 2)),
  }),
  operationCommand(approvals.approvalsSet, {
    name: "approvals set",
    example: "approvals set --file approvals.json",
    hidden: ["document"],
    extraFlags: [{ key: "file", type: "string", help: "The new document" }],
    async prepare({ file }, { machine }) {
      if (typeof file !== "string")
        throw usageError("--file is required.", "For example: skillmoat approvals set --file approvals.json");
      return {
        document: (await import("../../../guard/rules/document.js")).readDocumentFile(
          resolveUserPath(file, machine.homeDir, machine.cwd),
        ),
      };
    },
    render: ({ file, rules }, screen) => screen.line(msg`Saved ${screen.path(file)} with ${quantity(rules, "rule")}.`),
  }),
  operationCommand(approvals.approvalsImport, {
    name: "approvals import",
    example: "approvals import",
    render: ({ source, rules }, screen) => screen.line(msg`Imported ${quantity(rules, "rule")} from ${screen.path(source)}.`),
  }),
];
