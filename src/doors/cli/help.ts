import { Argument, type HelpConfiguration, Command as HelpPage, Option } from "commander";
import { inertText } from "../../core/base/inert-text.js";
import { asMessage, english, type Message, msg } from "../../core/base/message.js";
import { ownValue } from "../../core/base/records.js";
import { suggestion } from "../../core/base/suggest.js";
import { type Flag, flagName, GLOBAL_FLAGS, usageError } from "./arguments.js";
import type { Cli } from "./cli.js";
import { type Command, type Parameter, placeholderOf } from "./command.js";
import { loadAllCommands } from "./commands/index.js";
import { GROUP_SUMMARIES, INTERNAL, TOPICS } from "./help-topics.js";
import type { Screen, Span } from "./screen.js";
import { wrapText } from "./word-wrap.js";

/** The widest that the flag column gets. A longer flag, such as one with many choices, shifts only its own description. */
const MAX_TERM_WIDTH = 26;

function headingOf(screen: Screen, title: Message): string {
  return `${screen.tableLines([[{ text: title, style: "bold" }]]).join("")}:`;
}

/** Commander is given English. The screen translates it, makes a skill's own text inert, and wraps Chinese, which has no spaces. */
function layoutFor(screen: Screen): HelpConfiguration {
  return {
    styleTitle: (title) => headingOf(screen, asMessage(title.replace(/:$/, ""))),
    styleUsage: (usage) => wrapText(usage, screen.width - "Usage: ".length),
    boxWrap: (text) => wrapText(inertText(screen.say(asMessage(text))), screen.width),
    subcommandTerm: (page) => page.name(),
    formatItem(term, termWidth, description) {
      const padded = term.padEnd(Math.min(termWidth, MAX_TERM_WIDTH));
      const row = [{ text: padded, style: "cyan" } as const, asMessage(description)];
      return screen.tableLines([row], { indent: 2, keepWhole: true }).join("\n");
    },
  };
}

function optionOf(flag: Flag): Option {
  const short = flag.short === undefined ? "" : `-${flag.short}, `;
  const spelling = `${short}--${flag.label ?? flagName(flag.key)}`;
  const option = new Option(spelling, flag.help);
  const placeholder = flag.type === "number" ? "N" : placeholderOf(flag);
  // Added afterwards, since commander would take a choice such as -1 for a flag.
  if (flag.type !== "boolean") option.flags += ` ${flag.choices?.join("|") ?? placeholder}`;
  return option;
}

function usageOf(parameter: Parameter): string {
  const word = (parameter.choices?.join("|") ?? placeholderOf(parameter)) + (parameter.type === "list" ? "…" : "");
  return parameter.required ? word : `[${word}]`;
}

function addCommandRow(page: HelpPage, name: string, summary: string, title = "Commands"): void {
  page.addCommand(new HelpPage(name).description(summary).helpGroup(title));
}

function printPage(screen: Screen, page: HelpPage, example: string): void {
  // Add the global flags as trailing text. As options, commander would list them above the page's commands.
  const globalRows = GLOBAL_FLAGS.map((flag): Span[] => [{ text: optionOf(flag).flags, style: "cyan" }, asMessage(flag.help)]);
  page.addHelpText("after", section(screen, msg`On every command`, globalRows));
  const exampleRow: Span[] = [{ text: `skillmoat ${example}`, style: "cyan", isCommand: true }];
  page.addHelpText("after", section(screen, msg`Example`, [exampleRow]));
  page
    .helpOption(false)
    .helpCommand(false)
    .configureHelp({ ...page.configureHelp(), ...layoutFor(screen) });
  // The screen has already decided about colour.
  page.configureOutput({ getOutHasColors: () => true }).outputHelp();
}

function section(screen: Screen, title: Message, rows: Span[][]): string {
  return ["", headingOf(screen, title), ...screen.tableLines(rows, { indent: 2, keepWhole: true })].join("\n");
}

export async function showCommandHelp(cli: Cli, command: Command): Promise<void> {
  const { name, summary, example, positionals, flags } = command;
  if (cli.json) return cli.printJson({ name, summary, example, positionals, flags });
  const page = new HelpPage(`skillmoat ${name}`).description(summary);
  page.usage([...positionals.map(usageOf), "[options]"].join(" "));
  for (const parameter of positionals) page.addArgument(new Argument(placeholderOf(parameter), parameter.help));
  // Not `addOption`, which refuses some names that a skill's input may have.
  page.configureHelp({ visibleOptions: () => flags.map(optionOf) });
  for (const other of await loadAllCommands()) {
    if (other.name.startsWith(`${name} `)) addCommandRow(page, other.name, other.summary);
  }
  printPage(await cli.screen(), page, example);
}

/** Lists the commands that start with `words`. If there are none, throws an error with a suggestion. */
export async function showCommandList(cli: Cli, words: string[]): Promise<void> {
  const commands = commandsBelow(await loadAllCommands(), words);
  if (cli.json) return cli.printJson({ commands: commands.map(({ name, summary }) => ({ name, summary })) });
  const page = new HelpPage(["skillmoat", ...words].join(" ")).usage("COMMAND [options]");
  const summary = ownValue(GROUP_SUMMARIES, words.join(" "));
  if (summary !== undefined) page.description(english(summary));
  addTopics(page, commands, words);
  printPage(await cli.screen(), page, words.length === 0 ? "help skills add" : (commands[0]?.example ?? ""));
}

function commandsBelow(all: Command[], words: string[]): Command[] {
  let below = all;
  for (const [index, word] of words.entries()) {
    const siblings = below.flatMap(({ name }) => name.split(" ")[index] ?? []);
    below = below.filter(({ name }) => name.split(" ")[index] === word);
    if (below.length > 0) continue;
    const parent = ["skillmoat", ...words.slice(0, index)].join(" ");
    const elsewhere = all.find(({ name }) => name.split(" ").at(-1) === word);
    const fullName = elsewhere && `skillmoat ${elsewhere.name}`;
    const meant = fullName ? msg`Did you mean "${fullName}"? ` : suggestion(word, siblings);
    throw usageError(msg`"${word}" is not a command of ${parent}.`, msg`${meant}\`${parent} --help\` lists them.`);
  }
  return below;
}

/** Lists the commands by topic, and then the rest under "More". */
function addTopics(page: HelpPage, commands: Command[], words: string[]): void {
  const heads = [...new Set(commands.map(({ name }) => name.split(" ", words.length + 1).join(" ")))];
  const topics = ownValue(TOPICS, words.join(" ")) ?? [{ title: msg`Commands`, names: heads }];
  const others = heads.filter((head) => !INTERNAL.has(head) && !topics.some(({ names }) => names.includes(head)));
  for (const { title, names } of [...topics, { title: msg`More`, names: others }]) {
    for (const name of names) addCommandRow(page, name, summaryOf(commands, name), english(title));
  }
}

/** The summary of a command or group. A group that has none gets a list of its subcommands instead. */
function summaryOf(commands: Command[], head: string): string {
  const summary = commands.find(({ name }) => name === head)?.summary ?? ownValue(GROUP_SUMMARIES, head);
  if (summary !== undefined) return english(summary);
  const members = commands.filter(({ name }) => name.startsWith(`${head} `));
  const nextWords = new Set(members.map(({ name }) => name.slice(head.length + 1).split(" ")[0]));
  return [...nextWords].join(", ");
}
