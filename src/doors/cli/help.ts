import { asMessage, type Message, msg } from "../../core/base/message.js";
import { ownValue } from "../../core/base/records.js";
import { suggestion } from "../../core/base/suggest.js";
import { type Flag, flagName, GLOBAL_FLAGS, usageError } from "./arguments.js";
import type { Cli } from "./cli.js";
import { type Command, type Parameter, placeholderOf } from "./command.js";
import { loadAllCommands } from "./commands/index.js";
import { GROUP_SUMMARIES, INTERNAL, TOPICS } from "./help-topics.js";
import type { Screen, Span } from "./screen.js";

function flagRow(flag: Flag): Span[] {
  const value =
    flag.type === "boolean" ? "" : ` ${flag.choices?.join("|") ?? (flag.type === "number" ? "N" : placeholderOf(flag))}`;
  return [
    { text: `${flag.short ? `-${flag.short}, ` : ""}--${flag.label ?? flagName(flag.key)}${value}`, style: "cyan" },
    asMessage(flag.help),
  ];
}

function usageOf(parameter: Parameter): string {
  const word = (parameter.choices?.join("|") ?? placeholderOf(parameter)) + (parameter.type === "list" ? "…" : "");
  return parameter.required ? word : `[${word}]`;
}

function exampleRows(example: string): Span[][] {
  return [[{ text: `skillmoat ${example}`, style: "cyan", isCommand: true }]];
}

function section(screen: Screen, title: Message, rows: Span[][]): void {
  if (rows.length === 0) return;
  screen.line();
  screen.line({ text: title, style: "bold" });
  screen.table(rows, { indent: 2, keepWhole: true });
}

export async function showCommandHelp(cli: Cli, command: Command): Promise<void> {
  const { name, summary, example, positionals, flags } = command;
  if (cli.json) return cli.printJson({ name, summary, example, positionals, flags });
  const screen = await cli.screen();
  screen.paragraphs(asMessage(summary));
  section(screen, msg`Usage`, [[["skillmoat", name, ...positionals.map(usageOf), "[options]"].join(" ")]]);
  const described = positionals.filter(({ help }) => help !== "");
  section(
    screen,
    msg`Arguments`,
    described.map((parameter) => [{ text: placeholderOf(parameter), style: "cyan" }, asMessage(parameter.help)]),
  );
  section(screen, msg`Options`, flags.map(flagRow));
  const below = (await loadAllCommands()).filter((other) => other.name.startsWith(`${name} `));
  section(
    screen,
    msg`Commands`,
    below.map((other) => [{ text: other.name, style: "cyan" }, asMessage(other.summary)]),
  );
  section(screen, msg`On every command`, GLOBAL_FLAGS.map(flagRow));
  section(screen, msg`Example`, exampleRows(example));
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
    const meant = elsewhere ? msg`Did you mean "${elsewhere.name}"? ` : suggestion(typed, siblings);
    throw usageError(msg`"${typed}" is not a command of ${parent}.`, msg`${meant}\`${parent} --help\` lists them.`);
  }
  const commands = below(words.length);
  if (cli.json) return cli.printJson({ commands: commands.map(({ name, summary }) => ({ name, summary })) });
  const screen = await cli.screen();
  if (words.length === 0) screen.line(msg`skillmoat lets any AI agent use skills safely.`);
  else screen.line(GROUP_SUMMARIES[words.join(" ")] ?? `skillmoat ${words.join(" ")}`);
  showTopics(screen, commands, words);
  section(screen, msg`On every command`, GLOBAL_FLAGS.map(flagRow));
  section(screen, msg`Example`, exampleRows(words.length === 0 ? "help skills add" : (commands[0]?.example ?? "")));
}

/** The commands by task, then the names of those that fewer people need. */
function showTopics(screen: Screen, commands: Command[], words: string[]): void {
  const heads = [...new Set(commands.map(({ name }) => name.split(" ", words.length + 1).join(" ")))];
  const topics = ownValue(TOPICS, words.join(" ")) ?? [{ title: msg`Commands`, names: heads }];
  for (const { title, names } of topics)
    section(
      screen,
      title,
      names.flatMap((name) => commandRow(commands, name)),
    );
  const others = heads.filter((head) => !INTERNAL.has(head) && !topics.some(({ names }) => names.includes(head)));
  if (others.length > 0) section(screen, msg`More`, [[others.map((head) => head.split(" ").at(-1)).join(", ")]]);
}

/** A command with its summary, or a group with its own or with its members. No row where there is neither. */
function commandRow(commands: Command[], head: string): Span[][] {
  const own = commands.find(({ name }) => name === head)?.summary;
  const members = commands.filter(({ name }) => name.startsWith(`${head} `));
  if (own === undefined && members.length === 0) return [];
  const nextWords = new Set(members.map(({ name }) => name.slice(head.length + 1).split(" ")[0]));
  const summary = own === undefined ? (GROUP_SUMMARIES[head] ?? [...nextWords].join(", ")) : asMessage(own);
  return [[{ text: head, style: "cyan" }, summary]];
}
