import { msg, quantity } from "../../../core/base/message.js";
import { skillsLint, skillsNew, skillsTest } from "../../../operations/authoring/operations.js";
import { type Command, operationCommand } from "../command.js";

export const COMMANDS: Command[] = [
  operationCommand(skillsNew, {
    example: "skills new photo_sorter --typed --lang python",
    positionals: ["name"],
    render({ name, path }, screen, { cli }) {
      screen.line(msg`Made ${screen.path(path)}. Its README says what to change.`);
      screen.line(msg`To test it: `, screen.command("skills", "test", name, ...cli.globalWords));
    },
  }),
  operationCommand(skillsLint, {
    example: "skills lint ./skills/photo_sorter --strict",
    positionals: ["path"],
    render({ skills, findings }, screen) {
      for (const { file, line, severity, message, rule, fix } of findings) {
        screen.line(`${file}:${line} `, { text: severity, style: severity === "error" ? "red" : "yellow" }, ` ${message} `, {
          text: rule,
          style: "dim",
        });
        screen.line({ text: `  ${fix}`, style: "dim" });
      }
      const errors = findings.filter(({ severity }) => severity === "error").length;
      screen.line(
        msg`${quantity(skills, "skill")}: ${quantity(errors, "error")}, ${quantity(findings.length - errors, "warning")}.`,
      );
    },
  }),
  operationCommand(skillsTest, {
    example: "skills test download_archiver",
    positionals: ["skill"],
    render({ passed, failed, cases, notRun }, screen) {
      for (const { name, ok, failures, rank } of cases) {
        let ranking = "";
        if (rank !== undefined) ranking = rank === null ? "  no match" : `  rank ${rank}`;
        screen.line(ok ? { text: msg`ok   `, style: "green" } : { text: msg`FAIL `, style: "red" }, name, {
          text: ranking,
          style: "dim",
        });
        for (const failure of failures) screen.line(`       ${failure}`);
      }
      for (const file of notRun)
        screen.line({ text: msg`skip `, style: "yellow" }, msg`${file} needs its own runner, and was not run`);
      screen.line(msg`${passed} passed, ${failed} failed`);
    },
  }),
];
