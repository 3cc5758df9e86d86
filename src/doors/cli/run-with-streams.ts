import fs from "node:fs";
import { promisify } from "node:util";
import { asMessage, joined, type Message, msg } from "../../core/base/message.js";
import type { Interaction } from "../../core/context/context.js";
import { type exec, tryOut } from "../../operations/exec/operations.js";
import { outcomeOf } from "../../operations/invoke.js";
import type { InputOf, ResultOf } from "../../operations/operation.js";
import { type Cli, launcherOf } from "./cli.js";
import { type Arguments, EXIT_CODES } from "./command.js";
import { isReaderGone } from "./stdio.js";
import { withTypedCwd } from "./typed-cwd.js";

const MAY_HAVE_RUN = 125;
const DID_NOT_RUN = 126;
const BROKEN_PIPE = 141;

/** Whether the caller piped or redirected something in, as opposed to leaving a terminal or a control socket open. */
function hasPipedInput(): boolean {
  const stats = fs.fstatSync(0);
  return stats.isFIFO() || stats.isFile();
}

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
      // A gateway's client cancels by disconnecting, so no result comes.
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
    await (await import("./views/drafts.js")).showTried(result, result.draft, cli);
  else if (result.hint !== null) advise(result.hint);
  if (result.error !== undefined) {
    const { message, hint } = result.error;
    advise(`error: ${message}\n${hint}`, joined([msg`error: ${asMessage(message)}`, asMessage(hint)], "\n"));
    return EXIT_CODES.refused;
  }
  return result.exitCode ?? (result.status === "unknown" ? MAY_HAVE_RUN : DID_NOT_RUN);
}

const writeFile = promisify(fs.writeFile);

interface ChildOutput {
  /** Settles once the chunk is out. */
  write(stream: "stdout" | "stderr", chunk: Uint8Array): Promise<void>;
  /** Waits for every write, and throws the first write error, unless it only means that the reader has gone. */
  flush(): Promise<void>;
}

/** Writes a child's output in order, without blocking, so that its timeout and signals still work while nobody reads. */
function childOutput(onClosed: () => void): ChildOutput {
  let last = Promise.resolve();
  let fault: unknown;
  return {
    write(stream, chunk) {
      const stop = (error: unknown): void => {
        if (!isReaderGone(error, stream)) fault ??= error;
        onClosed();
      };
      last = last.then(() => writeChunk(process[stream], chunk)).catch(stop);
      return last;
    },
    async flush() {
      await last;
      if (fault !== undefined) throw fault;
    },
  };
}

function writeChunk(stream: typeof process.stdout | typeof process.stderr, chunk: Uint8Array): Promise<void> {
  // Except on Windows, Node's stream to a terminal blocks, so pausing output with Ctrl-S would also stall the timeout.
  if (stream.isTTY && process.platform !== "win32") return writeFile(stream.fd, chunk);
  return new Promise((resolve, reject) => stream.write(chunk, (error) => (error ? reject(error) : resolve())));
}
