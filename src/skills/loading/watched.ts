// An open session watches the skill folders, so its calls can use what the watcher last saw instead of reading them again.

import fs from "node:fs";
import path from "node:path";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../format/skill.js";
import { stampOf } from "./folder-stamp.js";
import { loadSkills } from "./load.js";

export interface WatchedSkills {
  /** The same array for as long as no skill has changed. */
  skills: Skill[];
  /** The wall-clock time at which the skill folders were last read. */
  readAt: number;
}

interface Source {
  /** Undefined while no watcher is running. */
  read?(context: Context): Promise<WatchedSkills | undefined>;
}

/** The shared slot through which this agent's and workspace's watcher offers its skills. */
export function watchedSource(context: Context): Source {
  return context.shared<Source>(`watched-skills:${context.agentId}:${context.workspaceDir}`, () => ({}));
}

/** The skills as a watcher last saw them, or else as they are now. */
export async function recentSkills(context: Context): Promise<Skill[]> {
  return ((await watchedSource(context).read?.(context)) ?? (await loadSkills(context))).skills;
}

/** The skill of exactly that name, if a watcher has it. A watch can miss a change, so the skill's own files are checked again. */
export async function watchedSkill(context: Context, name: string): Promise<Skill | undefined> {
  const watched = await watchedSource(context).read?.(context);
  const skill = watched?.skills.find((each) => each.name === name);
  if (watched === undefined || skill === undefined || !fs.existsSync(skill.filePath)) return undefined;
  const files = [path.basename(skill.filePath), skill.instructionsFile, skill.manifestFile].filter((file) => file !== undefined);
  return stampOf(skill.baseDir, files, watched.readAt) === undefined ? undefined : skill;
}
