import fs from "node:fs";
import { shellQuote } from "../../core/base/inert-text.js";
import { msg } from "../../core/base/message.js";
import { realPathOf } from "../../core/base/paths.js";
import { type Context, notify } from "../../core/context/context.js";
import { noticeUnusedAgentWorkspace } from "./agent-workspace.js";
import { holdsSkill, workspaceSkillRoots } from "./discover.js";
import { skillRoots } from "./roots.js";

/** Tells the user about skills that they may expect to load, but that are outside the workspace. */
export function noticeUntrustedSkills(context: Context): void {
  noticeUnusedAgentWorkspace(context);
  const { cwd } = context.machine;
  const present = workspaceSkillRoots(cwd);
  if (present.length === 0 || context.settings.trustedFolder === realPathOf(cwd)) return;
  const roots = skillRoots(context).flatMap(({ dir }) => (fs.existsSync(dir) ? [realPathOf(dir)] : []));
  const unloaded = present.find((folder) => !roots.includes(realPathOf(folder)) && holdsSkill(folder));
  if (unloaded === undefined) return;
  const command = `skillmoat trust ${shellQuote(cwd)}`;
  notify(
    context,
    msg`The skills in ${unloaded} are not loaded, because this folder is not trusted. To load them: \`${command}\``,
  );
}
