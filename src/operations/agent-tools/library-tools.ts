import { skillsSetup } from "../install/operations.js";
import { skillsMatch } from "../search/operations.js";
import { skillsRead } from "../skills/operations.js";
import { contentForModel } from "./model-text.js";
import type { AgentTool } from "./tool.js";
import { ACTS, operationTool, READS } from "./tool.js";

/** The tools with which an agent finds a skill and gets ready to follow it. */
export const LIBRARY_TOOLS: readonly AgentTool[] = [
  operationTool(skillsMatch, {
    name: "skills_search",
    title: "Search skills",
    description:
      "Find the skills that fit a request, best first. It covers every skill that you may use, listed or not, in English and Chinese.",
    input: ["query", "limit"],
    annotations: READS,
  }),
  operationTool(skillsRead, {
    name: "skill_read",
    title: "Read a skill",
    description:
      "Read a skill's instructions, or one of its files. Do this before you follow a skill. For a typed skill, manifest.yml lists its inputs.",
    input: ["name", "file", "arguments"],
    toText: ({ content, note }) =>
      note ? `${contentForModel(content).trimEnd()}\n\n[skillmoat] ${note}` : contentForModel(content),
    annotations: READS,
  }),
  operationTool(skillsSetup, {
    name: "skill_setup",
    title: "Set up a skill's packages",
    description:
      "Ask for the Python and Node packages that a skill's commands need: those that it declares, and any that you name. Use this in place of pip install and npm install, and name all that the job needs at once. A person approves the exact list; then call it again, and it returns ready.",
    input: ["name", "pip", "npm"],
    annotations: { ...ACTS, destructiveHint: false, idempotentHint: true },
  }),
];
