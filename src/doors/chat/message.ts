// What a person typed: a skill's slash command, or a message that may cite skills as `$name`.

import { type SlashCommand, slashCommands } from "../../agents/sessions/slash-commands.js";
import type { Snapshot } from "../../agents/sessions/snapshot.js";
import { invalid } from "../../core/base/errors.js";
import { didYouMean } from "../../core/base/suggest.js";
import type { Context } from "../../core/context/context.js";
import { findTool } from "../../operations/agent-tools/tools.js";
import { invoke } from "../../operations/invoke.js";
import { skillsRead } from "../../operations/skills/operations.js";
import { withoutPlugin } from "../../skills/format/skill.js";

const BUILT_IN_COMMANDS = ["help", "skills", "new", "exit", "quit"] as const;
const MAX_CITED_SKILLS = 8;
const MAX_MESSAGE_LENGTH = 200_000;

export type Intent = { text: string } | { tool: string; input: Record<string, unknown> };

export function commandsOf({ view }: Snapshot): SlashCommand[] {
  return slashCommands(view.usable, BUILT_IN_COMMANDS);
}

/** The word after a leading slash, and the rest. A path such as /etc/hosts is not a command. */
export function splitCommand(typed: string): { word: string; rest: string } | undefined {
  const [, word, rest = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(typed.trim()) ?? [];
  return word === undefined ? undefined : { word, rest };
}

function named(commands: SlashCommand[], word: string): SlashCommand | undefined {
  return (
    commands.find(({ skill }) => skill === word) ?? commands.find(({ name }) => name === word.toLowerCase().replaceAll("-", "_"))
  );
}

/**
 * OpenClaw passes `{command, commandName, skillName}` to the tool. Our tools take the text in their `command` field if they have
 * one, and otherwise in their first required field.
 */
function dispatch(context: Context, snapshot: Snapshot, { skill, tool = "" }: SlashCommand, text: string): Intent {
  const schema = findTool(context, snapshot, tool)?.inputSchema;
  const field = schema?.properties.command ? "command" : schema?.required?.[0];
  const input: Record<string, unknown> = {};
  if (field && text) input[field] = text;
  if (schema?.properties.skill) input.skill = skill;
  return { tool, input };
}

function instructionsBlock({ name, content }: { name: string; content: string }): string {
  return `The user invoked the skill ${JSON.stringify(name)}. Follow it:\n<skill_instructions>\n${content}\n</skill_instructions>`;
}

async function withInstructions(context: Context, text: string, skills: string[]): Promise<Intent> {
  const readings = await Promise.all(skills.map((name) => invoke(context, skillsRead, { name })));
  return { text: [...readings.map(instructionsBlock), text].join("\n\n").trim() };
}

async function withArguments(context: Context, name: string, typed: string): Promise<Intent> {
  const reading = await invoke(context, skillsRead, { name, arguments: typed });
  return { text: `${instructionsBlock(reading)}\n\n${reading.argumentsUsed ? "" : typed}`.trim() };
}

export async function readMessage(context: Context, snapshot: Snapshot, typed: string): Promise<Intent> {
  if (typed.trim() === "" || typed.length > MAX_MESSAGE_LENGTH) {
    throw invalid(
      "invalid_message",
      `A message has 1 to ${MAX_MESSAGE_LENGTH} characters.`,
      "Put long text in a file, and name the file.",
    );
  }
  const commands = commandsOf(snapshot);
  const slash = splitCommand(typed);
  if (slash !== undefined) {
    const command = named(commands, slash.word) ?? named(commands, withoutPlugin(slash.word));
    if (command?.tool) return dispatch(context, snapshot, command, slash.rest);
    if (command) return withArguments(context, command.skill, slash.rest);
    const suggestion = didYouMean(slash.word, [...BUILT_IN_COMMANDS, ...commands.map(({ name }) => name)]);
    throw invalid("unknown_command", `There is no command /${slash.word}.`, `${suggestion}/skills lists them.`);
  }
  // Chinese has no spaces to end a name, so take the longest skill name that the text after `$` starts with.
  const spellings = commands
    .flatMap(({ name, skill }) => [
      { written: skill, skill },
      { written: name, skill },
    ])
    .sort((a, b) => b.written.length - a.written.length);
  const cited = [...typed.matchAll(/(?<![\w\\])\$(?=\p{L})/gu)].slice(0, 100).flatMap(({ index }) => {
    const isThere = (written: string): boolean =>
      typed.startsWith(written, index + 1) && !/[\w-]/.test(typed[index + 1 + written.length] ?? "");
    return spellings.find(({ written }) => isThere(written))?.skill ?? [];
  });
  const skills = [...new Set(cited)];
  if (skills.length > MAX_CITED_SKILLS)
    throw invalid("invalid_message", `A message may cite ${MAX_CITED_SKILLS} skills.`, "Cite fewer.");
  return withInstructions(context, typed, skills);
}
