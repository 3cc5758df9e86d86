// Judges a skill that an agent host is about to load by itself.
import fs from "node:fs";
import path from "node:path";
import type { AgentHostName } from "../../agents/hosts/names.js";
import { ownCopyFinder, ownRoots } from "../../agents/hosts/own-skills.js";
import { inertLine, shellQuote } from "../../core/base/inert-text.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { DEFAULT_MAX_FILE_BYTES, type Skill, withoutPlugin } from "../../skills/format/skill.js";
import { machineExecTarget } from "../../skills/loading/exec-target.js";
import { skillNamed } from "../../skills/loading/find.js";
import { loadSkills, locatedSkill } from "../../skills/loading/load.js";
import { obstaclesOf } from "../../skills/loading/obstacles.js";
import { readSkillFolder } from "../../skills/loading/read-folder.js";
import { agentAllowlist, skillJudge } from "../../skills/loading/status.js";
import { MAX_FILE_BYTES, readFolder } from "../../supply/bundle/read-folder.js";
import { scanWithWaivers } from "../../supply/install/waivers.js";

function objectionToStatus(context: Context, skill: Skill): string | undefined {
  const execTarget = machineExecTarget(context);
  const status = skillJudge(context, execTarget)(skill);
  if (status.usable) return undefined;
  const obstacles = obstaclesOf(status, context, execTarget);
  const fixes = obstacles.map(({ fix }) => fix).join(" ");
  return `The skill ${skill.name} can't be used: ${obstacles.map(({ reason }) => reason).join("; ")}. For the user: ${fixes}`;
}

export function objectionToContent(context: Context, name: string, folder: string): string | undefined {
  const { verdict, findings } = scanWithWaivers(context, readFolder(realPathOf(folder)));
  if (verdict !== "critical") return undefined;
  const worst = findings.find(({ severity, waived }) => severity === "critical" && !waived);
  const where = worst ? ` (${worst.rule} in ${inertLine(worst.file)})` : "";
  return `The scan of ${inertLine(name)} is critical${where}. The user can see why with: skillmoat scan ${shellQuote(folder)}`;
}

/** Reads a skill that skillmoat does not load, such as one in an untrusted project, as the agent host would find it. */
function skillIn(folder: string): Skill | undefined {
  const baseDir = realPathOf(folder);
  if (!statOf(baseDir)?.isDirectory()) return undefined;
  const names = fs.readdirSync(baseDir);
  const options = { names, folderName: path.basename(folder), maxFileBytes: DEFAULT_MAX_FILE_BYTES, allowHardLinks: true };
  const { definition } = readSkillFolder(baseDir, options);
  return (
    definition && locatedSkill(definition, { source: "openclaw-extra", rank: Infinity, bundled: false, path: folder, baseDir })
  );
}

function objectionToFolder(context: Context, loaded: Skill[], folder: string): string | undefined {
  const skill = loaded.find(({ baseDir }) => baseDir === realPathOf(folder)) ?? skillIn(folder);
  const name = skill?.name ?? path.basename(folder);
  if (skill === undefined && agentAllowlist(context)?.includes(name) === false)
    return `Agent ${context.agentId} may not use the skill ${inertLine(name)}.`;
  const objection = skill && objectionToStatus(context, skill);
  return objection ?? (skill?.bundled ? undefined : objectionToContent(context, name, folder));
}

export async function objectionToFolders(context: Context, folders: readonly string[]): Promise<string | undefined> {
  const { skills } = await loadSkills(context);
  for (const folder of folders) {
    const objection = objectionToFolder(context, skills, folder);
    if (objection !== undefined) return objection;
  }
  return undefined;
}

/** Every folder that the name could mean. Agent hosts match either the folder's name or the one in the header. */
function foldersNamed(context: Context, agentHost: AgentHostName, loaded: Skill[], name: string): string[] {
  const bare = withoutPlugin(name);
  const known = new Set(loaded.map((skill) => skill.path));
  const isNamed = (folder: string): boolean =>
    fs.existsSync(path.join(folder, "SKILL.md")) &&
    (path.basename(folder) === bare || (!known.has(folder) && skillIn(folder)?.name === bare));
  const roots = ownRoots(context, agentHost).filter(({ dir }) => statOf(dir)?.isDirectory());
  const found = roots.flatMap(({ dir }) => fs.readdirSync(dir).map((child) => path.join(dir, child))).filter(isNamed);
  const skill = skillNamed(loaded, name);
  const copies = skill ? ownCopyFinder(context, agentHost)(skill) : [];
  return [...new Set([...found, ...copies.map(({ folder }) => folder)])];
}

/** The folders of the skill that an agent host knows by this name. Empty for the agent host's built-in skills. */
export async function skillFoldersNamed(context: Context, agentHost: AgentHostName, name: string): Promise<string[]> {
  const { skills } = await loadSkills(context);
  const folders = foldersNamed(context, agentHost, skills, name);
  const known = skillNamed(skills, name);
  return folders.length === 0 && known ? [known.path] : folders;
}

const INLINE_COMMAND = /```!\s*\n?([\s\S]*?)\n?```|!`([^`]+)`/g;

/** The inline commands that Claude Code runs while it loads a skill. It calls no hook for them, so they are judged beforehand. */
export function inlineCommands(folder: string, args: string): string[] {
  const text = readTextIfPresent(path.join(folder, "SKILL.md"), MAX_FILE_BYTES) ?? "";
  const filled = text.replaceAll("$ARGUMENTS", () => args).replaceAll(/\$\{CLAUDE_SKILL_DIR\}/g, () => folder);
  return [...filled.matchAll(INLINE_COMMAND)].map(([, block, span]) => block ?? span ?? "");
}
