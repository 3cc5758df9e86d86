import readline from "node:readline";
import { type Endpoint, type ModelChoice, modelEndpoint } from "../../agents/models/endpoint.js";
import { openSession, type Session } from "../../agents/sessions/session.js";
import { toSkillmoatError } from "../../core/base/errors.js";
import { inertLine, inertText } from "../../core/base/inert-text.js";
import { english, joined, msg } from "../../core/base/message.js";
import { providerRunner } from "../../guard/exec/helper.js";
import { commandsOf, splitCommand } from "../chat/message.js";
import { clearTranscript } from "../chat/transcript.js";
import { DEFAULT_MAX_STEPS, type Turn, takeTurn } from "../chat/turn.js";
import { usageError } from "./arguments.js";
import type { Cli } from "./cli.js";
import { EXIT_CODES } from "./command.js";
import { isTerminal } from "./stdio.js";

export interface ChatOptions extends ModelChoice {
  message?: string;
  maxSteps?: number;
  new?: boolean;
}

const EXIT_CODE_OF: Record<Turn["status"], number> = {
  done: EXIT_CODES.done,
  needs_approval: EXIT_CODES.pending,
  step_limit: EXIT_CODES.failed,
  error: EXIT_CODES.failed,
  interrupted: 130,
};
const HELP = `/skills       list the skills' commands
/NAME TEXT    use a skill; in a message, cite one as $NAME
/new          forget the conversation
/exit         leave. Ctrl-C stops an answer, and at the prompt leaves too`;
const MAX_SHOWN_INPUT = 160;

async function endpointFor(session: Session, choice: ModelChoice): Promise<Endpoint> {
  const context = await session.context();
  return modelEndpoint(context, choice, providerRunner(context));
}

/** One turn on the terminal: the reply streams to stdout, and what the tools do goes to stderr. */
async function showTurn(cli: Cli, session: Session, typed: string, options: ChatOptions): Promise<number> {
  const { notice } = cli.caller.interaction;
  const maxSteps = options.maxSteps ?? (await session.context()).config.model?.maxSteps ?? DEFAULT_MAX_STEPS;
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  let isMidLine = false;
  const endLine = (): void => {
    if (isMidLine) process.stdout.write("\n");
    isMidLine = false;
  };
  process.on("SIGINT", stop);
  try {
    const turn = await takeTurn(session, typed, {
      endpoint: () => endpointFor(session, options),
      maxSteps,
      signal: stopping.signal,
      onText(text) {
        if (cli.json || text === "") return;
        process.stdout.write(inertText(text));
        isMidLine = !text.endsWith("\n");
      },
      onCall({ name, input }) {
        endLine();
        notice(inertLine(`→ ${name} ${JSON.stringify(input).slice(0, MAX_SHOWN_INPUT)}`));
      },
      onResult({ outcome, structured, text }) {
        if (outcome === "pending") notice(`  waits for: skillmoat approvals resolve ${structured.approvalId} allow-once`);
        else if (outcome !== "done") notice(inertLine(`  ${outcome}: ${text.slice(0, MAX_SHOWN_INPUT * 2)}`));
      },
    });
    endLine();
    if (turn.status === "step_limit") notice(`Stopped at the limit of ${maxSteps} steps. Say "continue", or raise --max-steps.`);
    if (turn.status === "interrupted") notice("Interrupted. The session keeps what was done so far.");
    if (cli.json) cli.printJson(turn);
    return EXIT_CODE_OF[turn.status];
  } finally {
    endLine();
    process.off("SIGINT", stop);
  }
}

/** Runs a built-in command and prints its answer. Returns false if `word` is not one. */
async function runBuiltIn(cli: Cli, session: Session, word: string | undefined): Promise<boolean> {
  if (word === "new") clearTranscript(await session.context());
  else if (word !== "help" && word !== "skills") return false;
  const commands = word === "skills" ? commandsOf(await session.snapshot()) : [];
  let text = commands.map(({ name, skill }) => `/${name}  ${skill}`).join("\n");
  if (word === "help") text = HELP;
  if (word === "new") text = "The conversation is forgotten.";
  if (cli.json) cli.printJson({ status: "done", text });
  else process.stdout.write(inertText(`${text || "There are no skills to use."}\n`));
  return true;
}

/** On a terminal the reader is closed during a turn, so that an approval prompt can have the keyboard. */
async function* typedLines(): AsyncGenerator<string> {
  if (!isTerminal("stdin")) return yield* readline.createInterface({ input: process.stdin });
  const history: string[] = [];
  for (;;) {
    const reader = readline.createInterface({ input: process.stdin, output: process.stderr, history });
    const line = await new Promise<string | undefined>((resolve) => {
      reader.on("SIGINT", () => reader.close()).on("close", () => resolve(undefined));
      reader.question("> ", resolve);
    });
    reader.close();
    if (line === undefined) return void process.stderr.write("\n");
    yield line;
  }
}

export async function chat(cli: Cli, options: ChatOptions): Promise<number> {
  const { provider, maxSteps, message } = options;
  if (provider !== undefined && provider !== "openai" && provider !== "anthropic")
    throw usageError("--provider is openai or anthropic.", "openai covers every compatible server.");
  if (maxSteps !== undefined && !(maxSteps >= 1))
    throw usageError("--max-steps must be at least 1.", "Leave it out for the default.");
  if (cli.json && message === undefined) throw usageError("--json needs a single message.", 'Add -m "MESSAGE".');
  // The model acts as the agent. The person at the terminal only answers approval prompts.
  const session = await openSession(cli.runtime, {
    ...cli.caller,
    principal: { kind: "agent", agentId: (await cli.context()).agentId },
  });
  const answer = async (typed: string): Promise<number> =>
    (await runBuiltIn(cli, session, splitCommand(typed)?.word)) ? EXIT_CODES.done : showTurn(cli, session, typed, options);
  try {
    if (options.new) clearTranscript(await session.context());
    if (message !== undefined) return await answer(message);
    const { model } = await endpointFor(session, options);
    cli.caller.interaction.notice(`${model}, session ${session.key}. /help lists the commands.`);
    for await (const typed of typedLines()) {
      if (/^\/(exit|quit)$/.test(typed.trim())) break;
      if (typed.trim() === "") continue;
      await answer(typed).catch((thrown: unknown) => {
        const error = toSkillmoatError(thrown);
        const { message, hint } = error.withTexts().texts;
        const text = joined([msg`error: ${message}`, hint], "\n");
        cli.caller.interaction.notice(english(text), text);
      });
    }
    return EXIT_CODES.done;
  } finally {
    session.close();
  }
}
