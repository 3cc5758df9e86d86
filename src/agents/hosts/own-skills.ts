// The skills that an agent host offers its model by itself.
import fs from "node:fs";
import path from "node:path";
import { isInside } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { agentHostRoots, PROJECT_FOLDERS } from "../../skills/loading/agent-host-roots.js";
import { skillRoots } from "../../skills/loading/roots.js";
import type { HiddenSkill } from "./connections.js";
import type { AgentHostName } from "./names.js";

export interface OwnRoot {
  dir: string;
  plugin?: string | undefined;
}

/** Other tools' folders that an agent host also reads skills from, both in a project and at home. */
const SHARED_SKILL_FOLDERS: Partial<Record<AgentHostName, string[]>> = {
  codex: [".agents"],
  cursor: [".agents", ".claude"],
  gemini: [".agents"],
  opencode: [".agents", ".claude"],
};
const SEARCHES_SUBFOLDERS: readonly AgentHostName[] = ["codex", "openclaw", "opencode"];

function foldersUpToRepository(folder: string): string[] {
  const parent = path.dirname(folder);
  const isTop = parent === folder || fs.existsSync(path.join(folder, ".git"));
  return isTop ? [folder] : [folder, ...foldersUpToRepository(parent)];
}

/** Where an agent host that runs in the current folder loads skills from, including a project that skillmoat does not trust. */
export function ownRoots(context: Context, agentHost: AgentHostName): OwnRoot[] {
  const { cwd, homeDir } = context.machine;
  if (agentHost === "openclaw") {
    const roots = skillRoots(context).filter(({ source }) => /^(openclaw|agents-skills)-/.test(source));
    return roots.filter(({ dir }) => !isInside(context.locations.stateDir, dir));
  }
  const borrowed = SHARED_SKILL_FOLDERS[agentHost] ?? [];
  const projects = agentHost === "gemini" ? [cwd] : foldersUpToRepository(cwd);
  const parents = [
    ...projects.flatMap((project) => [PROJECT_FOLDERS[agentHost], ...borrowed].map((name) => path.join(project, name))),
    ...borrowed.map((name) => path.join(homeDir, name)),
  ];
  const ofUser = agentHostRoots(context).filter(
    ({ source }) => source === `${agentHost}-personal` || source === `${agentHost}-plugin`,
  );
  return [...parents.map((parent) => ({ dir: path.join(parent, "skills") })), ...ofUser];
}

/** Returns a function that finds the copies of a skill that the agent host loads, including any that skillmoat overrides. */
export function ownCopyFinder(context: Context, agentHost: AgentHostName): (skill: Skill) => HiddenSkill[] {
  const roots = ownRoots(context, agentHost);
  const holds = ({ dir }: OwnRoot, folder: string): boolean =>
    SEARCHES_SUBFOLDERS.includes(agentHost) ? isInside(dir, folder) : path.dirname(folder) === dir;
  return (skill) =>
    [skill.path, ...skill.shadows].flatMap((folder) => {
      const root = roots.find((each) => holds(each, folder));
      if (root === undefined || !fs.existsSync(path.join(folder, "SKILL.md"))) return [];
      return [{ name: agentHost === "openclaw" ? skill.key : skill.name, folder, plugin: root.plugin }];
    });
}
