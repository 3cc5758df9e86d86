// User-invocable skills as prompts, which agent hosts offer as slash commands.
import { type GetPromptResult, type ListPromptsResult, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { Session } from "../../agents/sessions/session.js";
import type { SlashCommand } from "../../agents/sessions/slash-commands.js";
import { toSkillmoatError } from "../../core/base/errors.js";
import { contentForModel } from "../../operations/agent-tools/model-text.js";
import { invoke } from "../../operations/invoke.js";
import { skillsRead } from "../../operations/skills/operations.js";
import { pageOf } from "./paging.js";

const PAGE_SIZE = 1000;
const ARGUMENTS = [{ name: "request", description: "What you want done", required: false }];

/** An agent host ends a command's name at the first space. */
function promptName({ name, skill }: SlashCommand): string {
  return /\s/.test(skill) ? name : skill;
}

export async function listPrompts(session: Session, cursor: string | undefined): Promise<ListPromptsResult> {
  const { commands, view } = await session.snapshot();
  const descriptions = new Map(view.usable.map(({ name, description }) => [name, description]));
  const { items, ...more } = pageOf(commands, cursor, PAGE_SIZE);
  const prompts = items.map((command) => ({
    name: promptName(command),
    title: command.skill,
    description: descriptions.get(command.skill),
    arguments: ARGUMENTS,
  }));
  return { prompts, ...more };
}

export async function getPrompt(session: Session, name: string, request: string | undefined): Promise<GetPromptResult> {
  const { commands, view } = await session.snapshot();
  const command = commands.find((each) => promptName(each) === name) ?? commands.find((each) => each.name === name);
  const skill = view.usable.find((each) => each.name === command?.skill);
  if (skill === undefined) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt "${name}".`);
  try {
    const input = { name: skill.name, arguments: request ?? "" };
    const { content, argumentsUsed } = await invoke(await session.context(), skillsRead, input);
    const how = skill.manifest
      ? "Preview it with skill_run, show me the plan, and apply it with run_apply once I agree."
      : "Run its commands with exec, naming the skill.";
    const parts = [`Use the skill "${skill.name}". ${how}`, contentForModel(content)];
    if (request?.trim() && !argumentsUsed) parts.push(`My request: ${request}`);
    return { description: skill.description, messages: [{ role: "user", content: { type: "text", text: parts.join("\n\n") } }] };
  } catch (thrown) {
    const error = toSkillmoatError(thrown);
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, error.message, error.toJSON());
  }
}
