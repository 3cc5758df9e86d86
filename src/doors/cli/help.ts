import { msg } from "../../core/base/message.js";
import { didYouMean } from "../../core/base/suggest.js";
import { type Flag, flagName, GLOBAL_FLAGS, usageError } from "./arguments.js";
import type { Cli } from "./cli.js";
import { type Command, type Parameter, placeholderOf } from "./command.js";
import { loadAllCommands } from "./commands/index.js";
import type { Screen, Span } from "./screen.js";

function flagRow(flag: Flag): Span[] {
  const value =
    flag.type === "boolean" ? "" : ` ${flag.choices?.join("|") ?? (flag.type === "number" ? "N" : placeholderOf(flag))}`;
  return [
    { text: `${flag.short ? `-${flag.short}, ` : ""}--${flag.label ?? flagName(flag.key)}${value}`, style: "cyan" },
    flag.help,
  ];
}

function usageOf(parameter: Parameter): string {
  const word = (parameter.choices?.join("|") ?? placeholderOf(parameter)) + (parameter.type === "list" ? "…" : "");
  return parameter.required ? word : `[${word}]`;
}

function section(screen: Screen, title: string, rows: Span[][]): void {
  if (rows.length === 0) return;
  screen.line();
  screen.line({ text: title, style: "bold" });
  screen.table(rows, { indent: 2, keepWhole: true });
}

export async function showCommandHelp(cli: Cli, command: Command): Promise<void> {
  const { name, summary, example, positionals, flags } = command;
  if (cli.json) return cli.printJson({ name, summary, example, positionals, flags });
  const screen = await cli.screen();
  screen.text(summary);
  section(screen, "Usage", [[["skillmoat", name, ...positionals.map(usageOf), "[options]"].join(" ")]]);
  const described = positionals.filter(({ help }) => help !== "");
  section(
    screen,
    "Arguments",
    described.map((parameter) => [{ text: placeholderOf(parameter), style: "cyan" }, parameter.help]),
  );
  section(screen, "Options", flags.map(flagRow));
  const below = (await loadAllCommands()).filter((other) => other.name.startsWith(`${name} `));
  section(
    screen,
    "Commands",
    below.map((other) => [{ text: other.name, style: "cyan" }, other.summary]),
  );
  section(screen, "On every command", GLOBAL_FLAGS.map(flagRow));
  section(screen, "Example", [[`skillmoat ${example}`]]);
}

/** Lists the commands that start with `words`. Words that start none get a suggestion. */
export async function showCommandList(cli: Cli, words: string[]): Promise<void> {
  const all = await loadAllCommands();
  const below = (count: number): Command[] =>
    all.filter(({ name }) => words.slice(0, count).every((word, index) => name.split(" ")[index] === word));
  const unknownAt = words.findIndex((_word, index) => below(index + 1).length === 0);
  if (unknownAt >= 0) {
    const [typed = "", parent] = [words[unknownAt], ["skillmoat", ...words.slice(0, unknownAt)].join(" ")];
    const siblings = below(unknownAt).flatMap(({ name }) => name.split(" ")[unknownAt] ?? []);
    const elsewhere = all.find(({ name }) => name.split(" ").at(-1) === typed);
    const suggestion = elsewhere ? `Did you mean "${elsewhere.name}"? ` : didYouMean(typed, siblings);
    throw usageError(msg`"${typed}" is not a command of ${parent}.`, msg`${suggestion}\`${parent} --help\` lists them.`);
  }
  const commands = below(words.length);
  if (cli.json) return cli.printJson({ commands: commands.map(({ name, summary }) => ({ name, summary })) });
  const screen = await cli.screen();
  screen.line("skillmoat lets any AI agent use skills safely.");
  section(screen, "Commands", commandRows(commands, words.length));
  section(screen, "On every command", GLOBAL_FLAGS.map(flagRow));
  section(screen, "Example", [[`skillmoat ${commands[0]?.example}`]]);
}

/** One row for each next word: a command with its summary, or a group with its members. */
function commandRows(commands: Command[], depth: number): Span[][] {
  const headOf = ({ name }: Command): string => name.split(" ", depth + 1).join(" ");
  return [...new Set(commands.map(headOf))].map((head) => {
    const members = commands.filter((command) => headOf(command) === head);
    const nextWords = new Set(members.map(({ name }) => name.split(" ")[depth + 1]));
    return [{ text: head, style: "cyan" }, members.find(({ name }) => name === head)?.summary ?? [...nextWords].join(", ")];
  });
}
