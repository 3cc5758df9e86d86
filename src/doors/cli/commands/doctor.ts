import { doctor } from "../../../operations/doctor/operations.js";
import { type Command, operationCommand } from "../command.js";
import type { Span } from "../screen.js";

export const COMMANDS: Command[] = [
  operationCommand(doctor, {
    name: "doctor",
    example: "doctor --agent main",
    render({ agent, policy, sandbox, backends, findings }, screen) {
      const section = (title: string, rows: Span[][]): void => {
        screen.line({ text: title, style: "bold" });
        screen.table(rows, { indent: 2, keepWhole: true });
        screen.line();
      };
      section(`Policy of agent ${agent}`, [
        ["host commands", `security ${policy.security}, ask ${policy.ask}, askFallback ${policy.askFallback}`],
        ["rules", `${policy.allowlist} allow, ${policy.denylist} deny, autoAllowSkills ${policy.autoAllowSkills ? "on" : "off"}`],
        [
          "sandbox",
          `${sandbox.backend}, mode ${sandbox.mode}, scope ${sandbox.scope}, workspace access ${sandbox.workspaceAccess}`,
        ],
        ["this session", sandbox.reason],
        ["typed skills", sandbox.typedSkillsSandboxed ? "sandboxed" : "run on the host"],
      ]);
      section(
        "Back ends",
        backends.map(({ backend, problem }) => [
          backend,
          problem ? { text: problem, style: "dim" } : { text: "works", style: "green" },
        ]),
      );
      for (const { severity, message, fix } of findings) {
        screen.line({ text: `${severity} `, style: severity === "error" ? "red" : "yellow" }, message);
        screen.line("  fix: ", { text: fix, style: "cyan" });
      }
      if (findings.length === 0) screen.line("No risky setting found.");
    },
  }),
];
