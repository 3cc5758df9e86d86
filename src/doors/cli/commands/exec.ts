import fs from "node:fs";
import { asMessage, joined, type Message, msg } from "../../../core/base/message.js";
import type { Interaction } from "../../../core/context/context.js";
import { exec, tryOut } from "../../../operations/exec/operations.js";
import { outcomeOf } from "../../../operations/invoke.js";
import type { InputOf, ResultOf } from "../../../operations/operation.js";
import type { Flag, ParsedArguments } from "../arguments.js";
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

type Start = (input: InputOf<typeof tryOut>, interaction: Interaction, signal: AbortSignal) => Promise<ResultOf<typeof tryOut>>;

export async function runWithStreams(
  operation: typeof exec | typeof tryOut,
  cli: Cli,
  { folder, ...args }: Arguments,
  start: Start = (...call) => cli.invoke(operation, ...call),
): Promise<number> {
  const { notice } = cli.caller.interaction;
  // As in a shell pipeline, the command ends when nobody reads its output any more.
  const reader = new AbortController();
  const output = childOutput(() => reader.abort());
  const streams = cli.json ? { sharesStdin: hasPipedInput() } : { sharesStdin: true, output: output.write };
  if ((cli.gateway ?? args.node) !== undefined && hasPipedInput())
    notice("Standard input is not passed on through a gateway or to a node.");
  const input = { ...withTypedCwd(args, cli) };
  if (folder !== undefined) input.folders = folder as string[];
  const result: ResultOf<typeof tryOut> | undefined = await start(input, { ...cli.caller.interaction, ...streams }, reader.signal)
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
  const advise = (hint: string, text?: Message): void =>
    notice(hint.replaceAll("`skillmoat ", `\`${launcherOf(cli.machine)} `), text);
  if (result.status !== "ran")
    notice(`${result.status.replace("_", " ")}: ${result.reason}`, msg`${asMessage(result.status)}: ${asMessage(result.reason)}`);
  if (result.timedOut) notice(result.reason);
  if (operation === tryOut && result.draft !== undefined)
    await (await import("../views/drafts.js")).showTried(result, result.draft, cli);
  else if (result.hint !== null) advise(result.hint);
  if (result.error !== undefined) {
    const { message, hint } = result.error;
    advise(`error: ${message}\n${hint}`, joined([msg`error: ${asMessage(message)}`, asMessage(hint)], "\n"));
    return EXIT_CODES.refused;
  }
  return result.exitCode ?? (result.status === "unknown" ? MAY_HAVE_RUN : DID_NOT_RUN);
}

/** The `--` may also be the command's own, as in `try --allow-host a.invalid git checkout -- file`. */
function listsHosts({ operands, afterDashes }: ParsedArguments): boolean {
  const looksLikeHost = (word: string): boolean => /^([^/\\\s]*[.:][^/\\\s]*|localhost)$/.test(word);
  return afterDashes.length > 0 && operands.every(looksLikeHost);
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
  return { ...command, listsHosts, run: (cli, args) => runWithStreams(operation, cli, args) };
}

const KEY_FLAG: Flag = {
  key: "key",
  type: "list",
  help: "VARIABLE=HOST: give the agent a placeholder for this variable of yours, and send the key only to that host",
};

function wrapCommand({ takesGateway: _gateway, ...tried }: Command): Command {
  return {
    ...tried,
    summary: "Run a whole agent in the sandbox on a draft of a folder, and review its changes when it ends",
    flags: [...tried.flags.filter(({ key }) => !["command", "skill", "timeout"].includes(key)), KEY_FLAG],
    run: async (cli, args) => (await import("../wrapped/run.js")).runWrapped(cli, args),
  };
}

export const COMMANDS: Command[] = [
  childCommand(tryOut, "try", "try -- sed -i s/colour/color/g notes.txt"),
  wrapCommand(childCommand(tryOut, "wrap", "wrap -- claude --dangerously-skip-permissions")),
  childCommand(exec, "exec", "exec -- git status"),
];
