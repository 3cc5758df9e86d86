import fs from "node:fs";
import path from "node:path";
import { shellQuote } from "../../core/base/inert-text.js";
import { msg } from "../../core/base/message.js";
import { realPathOf } from "../../core/base/paths.js";
import { type Context, notify } from "../../core/context/context.js";
import { isInstructionsFile, isManifestFile } from "../format/skill.js";
import { PROJECT_FOLDERS } from "./agent-host-roots.js";
import { skillRoots } from "./roots.js";

const LOOK_DEPTH = 3;
const LOOK_WIDTH = 30;

function holdsSkill(folder: string, depth: number): boolean {
  try {
    const entries = fs.readdirSync(folder, { withFileTypes: true });
    if (entries.some(({ name }) => isInstructionsFile(name) || isManifestFile(name))) return true;
    const subfolders = entries.filter((entry) => !entry.isFile()).slice(0, LOOK_WIDTH);
    return depth > 0 && subfolders.some(({ name }) => holdsSkill(path.join(folder, name), depth - 1));
  } catch {
    return false;
  }
}

/** Where OpenClaw has several agents, it gives each a workspace that its config does not name. */
function noticeAgentsOwnFolder({ settings, locations, agentId, agent, workspaceDir, interaction }: Context): void {
  const { entries = {}, defaults } = settings.inherited.agents ?? {};
  if (agent.workspace !== undefined || Object.keys(entries).length < 2 || !Object.hasOwn(entries, agentId)) return;
  const folder = defaults?.workspace
    ? path.join(defaults.workspace, agentId)
    : path.join(locations.openclaw.stateDir, `workspace-${agentId}`);
  if (folder === workspaceDir || !skillFoldersIn(folder).some((root) => holdsSkill(root, LOOK_DEPTH))) return;
  const command = `skillmoat config set agents.entries.${agentId}.workspace ${shellQuote(folder)}`;
  interaction.notice(`The skills in ${folder}, OpenClaw's folder for this agent, are not loaded. To load them: \`${command}\``);
}

function skillFoldersIn(workspace: string): string[] {
  const parents = ["", ".agents", ...Object.values(PROJECT_FOLDERS)];
  return parents.map((parent) => path.join(workspace, parent, "skills")).filter((folder) => fs.existsSync(folder));
}

/** Says so where skills that the user may expect do not load, because their folder is not the workspace. */
export function noticeUntrustedSkills(context: Context): void {
  noticeAgentsOwnFolder(context);
  const { cwd } = context.machine;
  const present = skillFoldersIn(cwd);
  if (present.length === 0 || context.settings.trustedFolder === realPathOf(cwd)) return;
  const roots = skillRoots(context).flatMap(({ dir }) => (fs.existsSync(dir) ? [realPathOf(dir)] : []));
  const unloaded = present.find((folder) => !roots.includes(realPathOf(folder)) && holdsSkill(folder, LOOK_DEPTH));
  if (unloaded === undefined) return;
  const command = `skillmoat trust ${shellQuote(cwd)}`;
  notify(
    context,
    msg`The skills in ${unloaded} are not loaded, because this folder is not trusted. To load them: \`${command}\``,
  );
}
