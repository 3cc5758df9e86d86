import { toSkillmoatError } from "../../core/base/errors.js";
import { joined, msg } from "../../core/base/message.js";
import { currentMachine, packageVersion } from "../../core/config/machine.js";
import { GLOBAL_FLAGS, globalFlagsIn, leadingWords, parseArguments, usageError } from "./arguments.js";
import { type Cli, launcherOf, openCli } from "./cli.js";
import { bindPositionals, EXIT_CODES, parseFor } from "./command.js";
import { findCommand } from "./commands/index.js";
import { loadCatalog } from "./language.js";
import { isReaderGone } from "./stdio.js";

async function dispatch(cli: Cli, typed: string[]): Promise<number> {
  const asksForHelp = typed[0] === "help";
  const words = asksForHelp ? typed.slice(1) : typed;
  const leading = leadingWords(words);
  const names = leading.map(({ word }, position) => (position === 0 && word === "skill" ? "skills" : word));
  if (names.length === 0 && words.some((word) => word === "--version" || word === "-V")) {
    const version = packageVersion(cli.machine);
    process.stdout.write(`${cli.json ? JSON.stringify({ version }) : version}\n`);
    return 0;
  }
  const found = await findCommand(names);
  if (found === undefined) {
    const helpHint = msg`\`skillmoat --help\` lists the commands.`;
    if (names.length === 0 && !asksForHelp && !cli.json && !parseArguments(words, GLOBAL_FLAGS, helpHint).flags.help) {
      await (await import("./status.js")).showStatus(cli);
      return 0;
    }
    await (await import("./help.js")).showCommandList(cli, names);
    const { flags } = parseArguments(words, GLOBAL_FLAGS, helpHint);
    return asksForHelp || flags.help || names.length === 0 ? 0 : EXIT_CODES.invalid;
  }
  if (found.printsJson?.() && !asksForHelp && !globalFlagsIn(words).help && !words.includes("-h")) cli.json = true;
  const nameLength = found.name.split(" ").length;
  const firstArgument = names[nameLength];
  const command = found.specialise && firstArgument !== undefined ? await found.specialise(cli, firstArgument) : found;
  const nameIndexes = leading.slice(0, nameLength).map(({ index }) => index);
  const parsed = parseFor(
    command,
    words.filter((_word, index) => !nameIndexes.includes(index)),
    msg`\`skillmoat ${names.slice(0, command === found ? nameLength : nameLength + 1).join(" ")} --help\` lists the options.`,
  );
  if (asksForHelp || parsed.flags.help) {
    await (await import("./help.js")).showCommandHelp(cli, command);
    return 0;
  }
  if (cli.gateway !== undefined && !command.takesGateway) {
    throw usageError(msg`${command.name} runs only in this process, not through a gateway.`, "Leave out --gateway.");
  }
  const ownFlags = Object.entries(parsed.flags).filter(([key]) => !GLOBAL_FLAGS.some((flag) => flag.key === key));
  return command.run(cli, { ...Object.fromEntries(ownFlags), ...bindPositionals(command, parsed) });
}

function report(thrown: unknown, { machine, json, caller }: Cli): number {
  const error = toSkillmoatError(thrown);
  const { texts } = error.withTexts();
  const hint = error.hint.replaceAll("`skillmoat ", `\`${launcherOf(machine)} `);
  if (json) process.stdout.write(`${JSON.stringify({ error })}\n`);
  else caller.interaction.notice(`error: ${error.message}\n${hint}`, joined([msg`error: ${texts.message}`, texts.hint], "\n"));
  if (machine.env.SKILLMOAT_DEBUG) process.stderr.write(`${(error.cause instanceof Error ? error.cause : error).stack}\n`);
  return EXIT_CODES[error.outcome];
}

/** Output that could not be written, as on a full disk, fails the command. The error may arrive after `main` has returned. */
function watchOutput(stream: "stdout" | "stderr"): void {
  process[stream].on("error", (error) => {
    if (isReaderGone(error, stream) || process.exitCode === EXIT_CODES.failed) return;
    process.exitCode = EXIT_CODES.failed;
    process.stderr.write(`error: ${toSkillmoatError(error).message}\n`);
  });
}

async function main(words: string[]): Promise<number> {
  watchOutput("stdout");
  watchOutput("stderr");
  const machine = currentMachine();
  const cli = openCli(machine, globalFlagsIn(words), await loadCatalog(machine));
  try {
    return await dispatch(cli, words);
  } catch (error) {
    return report(error, cli);
  } finally {
    await cli.runtime.close();
  }
}

// Not `process.exit()`, which would cut off output that a slow reader has not taken yet.
void main(process.argv.slice(2)).then((exitCode) => {
  process.exitCode ??= exitCode;
});
