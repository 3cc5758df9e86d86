// The tools that an agent gets, the same through MCP and in the agent loop. None of them has `grant` authority.

import type { Snapshot } from "../../agents/sessions/snapshot.js";
import type { Context } from "../../core/context/context.js";
import { isTyped } from "../../skills/format/skill.js";
import { exec } from "../exec/operations.js";
import { run, runsApply, runsDiff, runsDiscard, runsUndo } from "../runs/operations.js";
import { LIBRARY_TOOLS } from "./library-tools.js";
import { reviewForModel } from "./model-text.js";
import { skillTool, toolNameFor } from "./skill-tools.js";
import { ACTS, type AgentTool, operationTool, READS } from "./tool.js";
import { WORKSHOP_TOOL } from "./workshop-tool.js";

const MAX_SKILL_TOOLS = 40;
/** The MCP server adds this tool for agent hosts whose results it has to cut. */
export const PAGE_TOOL_NAME = "result_page";

const FIXED_TOOLS: readonly AgentTool[] = [
  ...LIBRARY_TOOLS,
  operationTool(exec, {
    name: "exec",
    title: "Run a command",
    description:
      "Run a shell command in a sandbox. It reaches only allowed hosts: others come back in `blocked`, for the user to allow. To work on the user's files, name their `folders` once: commands then see a private draft of them at their real paths, start in the first, and keep it for the session. Write results there. The real files change only when you call run_apply with `draft.id` and the user agrees; run_undo reverses that. Pass `skill` to get that skill's packages, hosts and keys. Processes and /tmp end with each command, so start a server and its client in one. `host` asks to run outside the sandbox and the draft.",
    input: ["command", "folders", "cwd", "skill", "host", "node"],
    required: ["command"],
    annotations: ACTS,
  }),
  operationTool(run, {
    name: "skill_run",
    title: "Run a typed skill",
    description:
      "Run a typed skill with its inputs. It only previews, and returns the plan and a run id for run_apply. With preview_only: false among the inputs it also applies, once a person has approved.",
    input: ["name", "inputs"],
    annotations: ACTS,
  }),
  operationTool(runsApply, {
    name: "run_apply",
    title: "Apply a draft or a plan",
    description:
      "Put a draft's changes into the real folders, or carry out exactly what a preview planned. A person must approve that content; until they do, the status is needs_approval.",
    input: ["id"],
    annotations: { ...ACTS, idempotentHint: true },
  }),
  operationTool(runsDiff, {
    name: "run_diff",
    title: "Show a draft's changes",
    description:
      "Show what applying a draft would change, with a diff of each text file. A long answer names the offset of its next page.",
    input: ["id", "offset"],
    toText: (review, { offset = 0 }) => reviewForModel(review, Number(offset)),
    annotations: READS,
  }),
  operationTool(runsDiscard, {
    name: "run_discard",
    title: "Discard a draft",
    description:
      "Drop a draft's changes. The real files stay as they are, and the session goes on with an empty draft of the same folders.",
    input: ["id"],
    annotations: { ...ACTS, openWorldHint: false },
  }),
  operationTool(runsUndo, {
    name: "run_undo",
    title: "Undo a run",
    description: "Reverse a run that you applied. It overwrites nothing, and reports any file that it had to leave.",
    input: ["id"],
    annotations: { ...ACTS, openWorldHint: false },
  }),
  WORKSHOP_TOOL,
];

const RESERVED_NAMES = [...FIXED_TOOLS.map(({ name }) => name), PAGE_TOOL_NAME];

/** The fixed tools, then one for each of the first 40 typed skills. `skill_run` reaches the rest. */
export function agentTools(context: Context, snapshot: Snapshot): readonly AgentTool[] {
  const built = context.shared("agent-tools", () => new WeakMap<Snapshot, AgentTool[]>());
  const tools = built.get(snapshot) ?? withSkillTools(context, snapshot);
  built.set(snapshot, tools);
  return tools;
}

function withSkillTools(context: Context, { view }: Snapshot): AgentTool[] {
  const skills = view.visible.filter(isTyped).slice(0, MAX_SKILL_TOOLS);
  const own = skills.map((skill) => skillTool(context, skill, toolNameFor(skill.name, RESERVED_NAMES)));
  // One skill's name could equal the tool name derived for another. Then neither skill gets a tool.
  return [...FIXED_TOOLS, ...own.filter((tool) => !own.some((other) => other !== tool && other.name === tool.name))];
}

/** Also finds the tool of a skill that is no longer usable, so that calling it gives the reason. */
export function findTool(context: Context, snapshot: Snapshot, name: string): AgentTool | undefined {
  const listed = agentTools(context, snapshot).find((tool) => tool.name === name);
  if (listed !== undefined) return listed;
  const { loaded, usable } = snapshot.view;
  const skill = loaded.filter(isTyped).find((candidate) => toolNameFor(candidate.name, RESERVED_NAMES) === name);
  return skill && !usable.includes(skill) ? skillTool(context, skill, name) : undefined;
}
