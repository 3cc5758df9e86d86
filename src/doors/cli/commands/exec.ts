import fs from "node:fs";
import type { Interaction } from "../../../core/context/context.js";
import { exec } from "../../../operations/exec/operations.js";
import { outcomeOf } from "../../../operations/invoke.js";
import { type Cli, launcherOf } from "../cli.js";
import { type Arguments, type Command, EXIT_CODES, operationCommand } from "../command.js";
import { write } from "../streams.js";
import { withTypedCwd } from "../typed-cwd.js";

const MAY_HAVE_RUN = 125;
const DID_NOT_RUN = 126;
const BROKEN_PIPE = 141;

/** Whether the caller piped or redirected something in, as opposed to leaving a terminal or a control socket open. */
function hasPipedInput(): boolean {
  const stats = fs.fstatSync(0);
  return stats.isFIFO() || stats.isFile();
}

async function run(cli: Cli, args: Arguments): Promise<number> {
  const { notice } = cli.caller.interaction;
  // As in a shell pipeline, the command ends when nobody reads its output any more.
  const reader = new AbortController();
  const output: Interaction["output"] = (stream, chunk) => write(stream, chunk, () => reader.abort());
  const streams = cli.json ? { sharesStdin: hasPipedInput() } : { sharesStdin: true, output };
  if ((cli.gateway ?? args.node) !== undefined && hasPipedInput())
    notice("Standard input is not passed on through a gateway or to a node.");
  const result = await cli
    .invoke(exec, withTypedCwd(args, cli), { ...cli.caller.interaction, ...streams }, reader.signal)
    .catch((error: unknown) => {
      // Leaving is how a gateway's client cancels, so no result comes.
      if (!reader.signal.aborted) throw error;
    });
  if (result === undefined) return BROKEN_PIPE;
  if (cli.json) {
    cli.printJson(result);
    return EXIT_CODES[outcomeOf(exec, result)];
  }
  if (result.status !== "ran") notice(`${result.status.replace("_", " ")}: ${result.reason}`);
  if (result.timedOut) notice(result.reason);
  if (result.hint !== null) notice(result.hint.replaceAll("`skillmoat ", `\`${launcherOf(cli.host)} `));
  return result.exitCode ?? (result.status === "unknown" ? MAY_HAVE_RUN : DID_NOT_RUN);
}

export const COMMANDS: Command[] = [
  // The child's own streams and exit code are the output, so nothing is rendered.
  {
    ...operationCommand(exec, { name: "exec", example: "exec -- git status", positionals: ["argv"], render: () => undefined }),
    run,
  },
];
