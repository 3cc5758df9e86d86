import fs from "node:fs";
import { exec, tryOut } from "../../../operations/exec/operations.js";
import { outcomeOf } from "../../../operations/invoke.js";
import type { ResultOf } from "../../../operations/operation.js";
import type { Flag } from "../arguments.js";
import { childOutput } from "../child-output.js";
import { type Cli, launcherOf } from "../cli.js";
import { type Arguments, type Command, EXIT_CODES, operationCommand } from "../command.js";
import { withTypedCwd } from "../typed-cwd.js";

const MAY_HAVE_RUN = 125;
const DID_NOT_RUN = 126;
const BROKEN_PIPE = 141;

/** Whether the caller piped or redirected something in, as opposed to leaving a terminal or a control socket open. */
function hasPipedInput(): boolean {
  const stats = fs.fstatSync(0);
  return stats.isFIFO() || stats.isFile();
}

const FOLDER_FLAG: Flag = {
  key: "folder",
  type: "list",
  help: "Work on a draft of this folder, starting in the first; repeat it for more",
};

async function run(operation: typeof exec | typeof tryOut, cli: Cli, { folder, ...args }: Arguments): Promise<number> {
  const { notice } = cli.caller.interaction;
  // As in a shell pipeline, the command ends when nobody reads its output any more.
  const reader = new AbortController();
  const output = childOutput(() => reader.abort());
  const streams = cli.json ? { sharesStdin: hasPipedInput() } : { sharesStdin: true, output: output.write };
  if ((cli.gateway ?? args.node) !== undefined && hasPipedInput())
    notice("Standard input is not passed on through a gateway or to a node.");
  const input = { ...withTypedCwd(args, cli), ...(folder === undefined ? {} : { folders: folder as string[] }) };
  const result: ResultOf<typeof tryOut> | undefined = await cli
    .invoke(operation, input, { ...cli.caller.interaction, ...streams }, reader.signal)
    .catch((error: unknown) => {
      // Leaving is how a gateway's client cancels, so no result comes.
      if (!reader.signal.aborted) throw error;
      return undefined;
    })
    .finally(output.flush);
  if (result === undefined) return BROKEN_PIPE;
  if (cli.json) {
    cli.printJson(result);
    return EXIT_CODES[outcomeOf(operation, result)];
  }
  const advise = (hint: string): void => notice(hint.replaceAll("`skillmoat ", `\`${launcherOf(cli.host)} `));
  if (result.status !== "ran") notice(`${result.status.replace("_", " ")}: ${result.reason}`);
  if (result.timedOut) notice(result.reason);
  if (operation === tryOut && result.draft !== undefined)
    await (await import("../views/drafts.js")).showTried(result, result.draft, cli);
  else if (result.hint !== null) advise(result.hint);
  if (result.error !== undefined) {
    advise(`error: ${result.error.message}\n${result.error.hint}`);
    return EXIT_CODES.refused;
  }
  return result.exitCode ?? (result.status === "unknown" ? MAY_HAVE_RUN : DID_NOT_RUN);
}

/** The child's own streams and exit code are the output, so nothing is rendered. */
function childCommand(operation: typeof exec | typeof tryOut, name: string, example: string): Command {
  const command = operationCommand(operation, {
    name,
    example,
    positionals: ["argv"],
    hidden: ["folders"],
    extraFlags: [FOLDER_FLAG],
    render: () => undefined,
  });
  return { ...command, run: (cli, args) => run(operation, cli, args) };
}

export const COMMANDS: Command[] = [
  childCommand(tryOut, "try", "try -- sed -i s/colour/color/g notes.txt"),
  childCommand(exec, "exec", "exec -- git status"),
];
