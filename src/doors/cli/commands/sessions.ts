import { msg } from "../../../core/base/message.js";
import { sessionsEnd, sessionsList, sessionsShow } from "../../../operations/sessions/operations.js";
import { type Command, operationCommand } from "../command.js";
import { localTime } from "../views/local-time.js";

export const COMMANDS: Command[] = [
  operationCommand(sessionsList, {
    example: "sessions list",
    render({ sessions }, screen) {
      if (sessions.length === 0) return screen.line(msg`No sessions. An MCP client or \`skillmoat agent\` starts one.`);
      const rows = sessions.map(({ key, agent, version, usedAt }) => [key, agent, version, localTime(usedAt)]);
      screen.table(rows, { header: ["KEY", "AGENT", "SNAPSHOT", "LAST USED"] });
    },
  }),
  operationCommand(sessionsShow, {
    example: "sessions show agent:main:main",
    positionals: ["key"],
    render({ key, agent, workspace, startedAt, version, refreshedAt, skills, omitted, commands, prompt }, screen) {
      screen.table([
        ["Session", key],
        ["Agent", agent],
        ["Workspace", screen.path(workspace)],
        ["Started", localTime(startedAt)],
        ["Snapshot", `${version}, taken ${localTime(refreshedAt)}`],
        ["Skills", `${skills.length}${omitted > 0 ? `, of which only search finds ${omitted}` : ""}`],
        ["Commands", commands.map(({ name }) => `/${name}`).join(" ")],
      ]);
      screen.line();
      screen.text(prompt);
    },
  }),
  operationCommand(sessionsEnd, {
    example: "sessions end agent:main:main",
    positionals: ["key"],
    render: ({ key, sandboxesRemoved }, screen) =>
      screen.line(msg`Ended ${key}${sandboxesRemoved > 0 ? msg` and removed its sandbox` : ""}.`),
  }),
];
