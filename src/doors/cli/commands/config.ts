import { parseJson5 } from "../../../core/base/json5.js";
import { msg } from "../../../core/base/message.js";
import { emptySettings } from "../../../core/config/settings.js";
import { configGet, configSet, configUnset, configValidate, trust } from "../../../operations/config/operations.js";
import { invoke } from "../../../operations/invoke.js";
import type { Cli } from "../cli.js";
import { type Command, operationCommand } from "../command.js";

/** JSON5 where it parses, else the text itself. A number that would lose digits, such as a long id, stays text. */
function typedValue(text: string): unknown {
  const reading = parseJson5(text);
  if ("fault" in reading) return text;
  return typeof reading.value === "number" && String(reading.value) !== text.trim() ? text : reading.value;
}

/** Runs without reading the config first, since the edit may be what mends it. */
function withoutLoadingConfig(command: Command): Command {
  const mending = (cli: Cli): Cli => ({
    ...cli,
    invoke: async (operation, input) =>
      invoke(await cli.runtime.context(cli.caller, emptySettings(cli.machine)), operation, input),
  });
  return { ...command, run: (cli, args) => command.run(cli.gateway === undefined ? mending(cli) : cli, args) };
}

export const COMMANDS: Command[] = [
  operationCommand(configGet, {
    example: "config get skills.load.extraDirs",
    positionals: ["key"],
    render({ key, value }, screen, { cli }) {
      if (value === null) cli.caller.interaction.notice(`${key} is not set.`);
      else screen.text(typeof value === "string" ? value : JSON.stringify(value, null, 2));
    },
  }),
  withoutLoadingConfig(
    operationCommand(configSet, {
      example: `config set agents.defaults.skills '["download_archiver"]'`,
      positionals: ["key", "value"],
      prepare: (args) => ({ ...args, value: typedValue(String(args.value)) }),
      render: ({ key, file }, screen) => screen.line(msg`Set ${key} in ${screen.path(file)}.`),
    }),
  ),
  withoutLoadingConfig(
    operationCommand(configUnset, {
      example: "config unset agents.defaults.skills",
      positionals: ["key"],
      render: ({ key, file, changed }, screen) =>
        screen.line(changed ? msg`Removed ${key} from ${screen.path(file)}.` : msg`${key} was not set in ${screen.path(file)}.`),
    }),
  ),
  operationCommand(configValidate, {
    example: "config validate",
    render({ files, warnings }, screen) {
      for (const { file, message } of warnings)
        screen.line({ text: msg`warning `, style: "yellow" }, `${screen.path(file)}: ${message}`);
      screen.line(
        files.length === 0
          ? msg`There is no config file, so the defaults apply.`
          : msg`Valid: ${files.map(screen.path).join(", ")}`,
      );
    },
  }),
  operationCommand(trust, {
    example: "trust ~/code/my-project",
    positionals: ["dir"],
    render: ({ path, trusted }, screen) =>
      screen.line(
        trusted
          ? msg`Trusted ${screen.path(path)}. Its skills load when you work in it.`
          : msg`${screen.path(path)} is not trusted.`,
      ),
  }),
];
