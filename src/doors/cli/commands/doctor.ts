import { asMessage, type Message, msg } from "../../../core/base/message.js";
import { doctor } from "../../../operations/doctor/operations.js";
import { type Command, operationCommand } from "../command.js";
import type { Span } from "../screen.js";

export const COMMANDS: Command[] = [
  operationCommand(doctor, {
    example: "doctor --agent main",
    render({ agent, policy, sandbox, backends, selfTest, findings }, screen) {
      const section = (title: Message, rows: Span[][]): void => {
        screen.line({ text: title, style: "bold" });
        screen.table(rows, { indent: 2, keepWhole: true });
        screen.line();
      };
      section(msg`Policy of agent ${agent}`, [
        [msg`host commands`, `security ${policy.security}, ask ${policy.ask}, askFallback ${policy.askFallback}`],
        [
          msg`rules`,
          msg`${policy.allowlist} allow, ${policy.denylist} deny, autoAllowSkills ${policy.autoAllowSkills ? "on" : "off"}`,
        ],
        [
          msg`sandbox`,
          msg`${sandbox.backend}, mode ${sandbox.mode}, scope ${sandbox.scope}, workspace access ${sandbox.workspaceAccess}`,
        ],
        [msg`this session`, asMessage(sandbox.reason)],
        [msg`typed skills`, sandbox.typedSkillsSandboxed ? msg`sandboxed` : msg`run on the host`],
      ]);
      section(
        msg`Back ends`,
        backends.map(({ backend, problem }) => [
          backend,
          problem ? { text: asMessage(problem), style: "dim" } : { text: msg`works`, style: "green" },
        ]),
      );
      const outcomes = selfTest.map(({ name, ok }): Span[] => [
        asMessage(name),
        ok ? { text: msg`holds`, style: "green" } : { text: msg`failed`, style: "red" },
      ]);
      if (outcomes.length > 0) section(msg`Self-test of ${sandbox.backend}`, outcomes);
      for (const { severity, message, fix } of findings) {
        screen.line({ text: msg`${asMessage(severity)} `, style: severity === "error" ? "red" : "yellow" }, asMessage(message));
        screen.line(msg`  fix: `, { text: asMessage(fix), style: "cyan" });
      }
      if (findings.length === 0) screen.line(msg`No risky setting found.`);
    },
  }),
];
