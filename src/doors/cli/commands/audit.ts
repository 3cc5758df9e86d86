import { byteSize } from "../../../core/base/amounts.js";
import { msg } from "../../../core/base/message.js";
import { auditList, auditUsage, auditVerify } from "../../../operations/audit/operations.js";
import { type Command, operationCommand } from "../command.js";
import type { Span } from "../screen.js";
import { localTime } from "../views/local-time.js";

function outcomeSpan(text: string): Span {
  if (/^(den|block|fail|refus|timed|error)/.test(text)) return { text, style: "red" };
  return /^(pending|needs)/.test(text) ? { text, style: "yellow" } : text;
}

export const COMMANDS: Command[] = [
  operationCommand(auditList, {
    example: "audit list --outcome denied --since 7d",
    hidden: ["agent"],
    prepare: (args, cli) => ({ ...args, agent: cli.caller.agent?.toLowerCase() }),
    render({ events, next }, screen) {
      if (events.length === 0) return screen.line(msg`No events.`);
      screen.table(
        events.map((event) => [
          `${event.seq}`,
          localTime(event.at),
          event.actor,
          event.action,
          outcomeSpan(event.outcome),
          event.subject,
        ]),
        { header: ["#", "TIME", "ACTOR", "ACTION", "OUTCOME", "SUBJECT"] },
      );
      if (next !== null) screen.line({ text: msg`Add --before ${next} for older events.`, style: "dim" });
    },
  }),
  operationCommand(auditUsage, {
    example: "audit usage",
    render({ skills, hosts }, screen) {
      if (skills.length + hosts.length === 0) return screen.line(msg`No skill has been used yet.`);
      const rows = skills.map(({ skill, uses, lastUsedAt }) => [skill, `${uses}`, localTime(lastUsedAt)]);
      screen.table(rows, { header: ["SKILL", "USES", "LAST USED"] });
      if (hosts.length === 0) return;
      screen.line();
      const visits = hosts.map(({ skill, host, connections, blocked, sent, received }) => [
        skill ?? "-",
        host,
        `${connections}`,
        `${blocked}`,
        byteSize(sent),
        byteSize(received),
      ]);
      screen.table(visits, { header: ["SKILL", "HOST", "ALLOWED", "BLOCKED", "SENT", "RECEIVED"] });
    },
  }),
  operationCommand(auditVerify, {
    example: "audit verify",
    render({ ok, events, head, problem = "" }, screen) {
      if (ok) screen.line({ text: msg`Intact`, style: "green" }, msg`: ${events} events${head && msg`, head ${head}`}`);
      else screen.line({ text: msg`Broken`, style: "red" }, msg`: ${problem} The first ${events} events are sound.`);
    },
  }),
];
