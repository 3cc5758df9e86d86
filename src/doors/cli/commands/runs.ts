import { msg } from "../../../core/base/message.js";
import { run, runsApply, runsDiff, runsDiscard, runsList, runsShow, runsUndo } from "../../../operations/runs/operations.js";
import { skillsInfo } from "../../../operations/skills/operations.js";
import type { Field, Fields } from "../../../skills/format/fields.js";
import { flagName, GLOBAL_FLAGS } from "../arguments.js";
import type { Cli } from "../cli.js";
import { type Command, operationCommand } from "../command.js";
import { gatherInputs, inputFlags } from "../run-inputs.js";
import { isTerminal } from "../stdio.js";

const views = (): Promise<typeof import("../views/runs.js")> => import("../views/runs.js");

const draftViews = (): Promise<typeof import("../views/drafts.js")> => import("../views/drafts.js");

/** Prints JSON unless stdout is a terminal. */
function jsonInPipe(command: Command): Command {
  return { ...command, printsJson: () => !isTerminal("stdout") };
}

/** `run`, with a flag for each of a skill's inputs. An input named like one of our own options can be given by `--input`. */
function runCommand(declared: Fields): Command {
  const taken = new Set([...GLOBAL_FLAGS.map(({ key }) => key), ...Object.keys(run.input.entries), "input"].map(flagName));
  for (const free of ["name", "inputs"]) taken.delete(free);
  const fields = Object.fromEntries(Object.entries(declared).filter(([name]) => !taken.has(flagName(name))));
  const flagless = Object.keys(declared).filter((name) => !Object.hasOwn(fields, name) && name !== "input");
  const onlyWay = flagless.length > 0 ? `. The only way to give ${flagless.join(", ")}` : "";
  const command = operationCommand(run, {
    example: "run download_archiver --target_dir ~/Downloads",
    hidden: ["name", "inputs"],
    extraFlags: [{ key: "input", type: "string", help: `All inputs as JSON, @FILE, or - for standard input${onlyWay}` }],
    async prepare({ skillName, input, apply, expect, allowDestructive, noSandbox, ...flags }, cli) {
      // If the value is not something that `--input` accepts, it must be meant for the skill's own input named `input`.
      const isOwnInput = declared.input !== undefined && typeof input === "string" && !/^(\s*\{|@|-$)/.test(input);
      const inputs = isOwnInput
        ? await gatherInputs(undefined, { ...flags, input }, { ...fields, input: declared.input as Field }, cli.machine)
        : await gatherInputs(input, flags, fields, cli.machine);
      return { name: skillName, inputs, apply, expect, allowDestructive, noSandbox };
    },
    render: async (result, screen, { cli, input }) => (await views()).showResult(result, screen, cli, input.noSandbox),
  });
  const skillName = {
    key: "skillName",
    type: "string",
    required: true,
    help: "A typed skill; `run NAME --help` shows its inputs",
  } as const;
  return jsonInPipe({ ...command, positionals: [skillName], flags: [...inputFlags(fields), ...command.flags] });
}

async function runCommandFor(cli: Cli, name: string): Promise<Command> {
  const { description, inputs, kind } = await cli.invoke(skillsInfo, { name });
  const required = Object.entries(inputs).filter(([, field]) => field.required && field.default === undefined);
  const example = ["run", name, ...required.map(([key]) => `--${key} ${key.toUpperCase()}`)].join(" ");
  const command = runCommand(inputs as Fields);
  return kind === "typed" ? { ...command, summary: description, example } : command;
}

function applyCommand(): Command {
  const rendering = (view: "showResult" | "showOutcome"): Command =>
    operationCommand(runsApply, {
      name: "apply",
      example: "apply run_3fa85f645717",
      positionals: ["id"],
      async render(result, screen, { cli, input }): Promise<void> {
        if (result.run?.effects === "draft" && result.status === "success") (await draftViews()).showApplied(result, screen, cli);
        else (await views())[view](result, screen, cli, input.noSandbox);
      },
    });
  const command = rendering("showResult");
  const help = "A run's id (default: the latest preview, which is shown first)";
  return {
    ...command,
    positionals: [{ key: "id", type: "string", required: false, help }],
    async run(cli, args) {
      if (args.id !== undefined) return command.run(cli, args);
      const { id, destructive } = await (await import("../latest-preview.js")).offerLatestPreview(cli);
      // The person was shown what it deletes, and said yes.
      return rendering("showOutcome").run(cli, { ...args, id, allowDestructive: destructive });
    },
  };
}

export const COMMANDS: Command[] = [
  { ...runCommand({}), specialise: runCommandFor },
  jsonInPipe(applyCommand()),
  operationCommand(runsUndo, {
    name: "undo",
    example: "undo",
    positionals: ["id"],
    render: async (result, screen) => (await views()).showUndo(result, screen),
  }),
  operationCommand(runsList, {
    example: "runs list --skill download_archiver",
    render: async (result, screen) => (await views()).showRuns(result, screen),
  }),
  operationCommand(runsDiff, {
    example: "runs diff run_3fa85f645717",
    positionals: ["id"],
    render: async (result, screen, { cli }) => (await draftViews()).showReview(result, screen, cli),
  }),
  operationCommand(runsDiscard, {
    example: "runs discard run_3fa85f645717",
    positionals: ["id"],
    render: ({ run: { id } }, screen) => screen.line(msg`Discarded ${id}. No real file was changed.`),
  }),
  operationCommand(runsShow, {
    example: "runs show run_3fa85f645717",
    positionals: ["id"],
    render: async (result, screen) => (await views()).showRecord(result, screen),
  }),
];
