import fs from "node:fs";
import path from "node:path";
import { findProgram } from "../../core/base/find-program.js";
import { realPathOf, resolveUserPath } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { SkillRoot, SkillSource } from "../format/skill.js";
import { agentHostRoots } from "./agent-host-roots.js";

/** The folders that skills load from, highest precedence first. */
export function skillRoots(context: Context): SkillRoot[] {
  const own = ownRoots(context);
  // Missing folders are left out, or every sandbox would need a placeholder to protect each one.
  const ofAgentHosts = agentHostRoots(context).filter(({ dir }) => fs.existsSync(dir) && !own.some((root) => root.dir === dir));
  return [...own, ...ofAgentHosts];
}

/** OpenClaw's roots, plus skillmoat's managed and bundled folders. */
function ownRoots(context: Context): SkillRoot[] {
  const { workspaceDir, agentWorkspaceDir, locations, agentId } = context;
  const { openclaw } = locations;
  const personalDir = openclaw.isDefaultState ? path.join(context.machine.homeDir, ".agents", "skills") : undefined;
  // Of two extra folders, the later one wins.
  const extraDirs = (context.config.skills?.load?.extraDirs ?? []).toReversed();
  const roots: [string | undefined, SkillSource, SkillRoot["links"]][] = [
    [path.join(workspaceDir, "skills"), "openclaw-workspace", "trusted"],
    [path.join(workspaceDir, ".agents", "skills"), "agents-skills-project", "trusted"],
    [agentWorkspaceDir && path.join(agentWorkspaceDir, "skills"), "openclaw-workspace", "trusted"],
    [agentWorkspaceDir && path.join(agentWorkspaceDir, ".agents", "skills"), "agents-skills-project", "trusted"],
    [personalDir, "agents-skills-personal", "anywhere"],
    [locations.managedSkillsDir, "skillmoat-managed", "anywhere"],
    [path.join(openclaw.stateDir, "skills"), "openclaw-managed", "anywhere"],
    [path.join(openclaw.stateDir, "agents", agentId, "agent", "workshop-skills"), "openclaw-workshop", "nowhere"],
    [locations.bundledSkillsDir, "skillmoat-bundled", "nowhere"],
    [openClawBundledDir(context), "openclaw-bundled", "nowhere"],
    ...extraDirs.map((dir): [string, SkillSource, "trusted"] => [dir, "openclaw-extra", "trusted"]),
    // OpenClaw keeps a link here to each skill of its enabled plugins.
    [path.join(openclaw.stateDir, "plugin-skills"), "openclaw-extra", "anywhere"],
  ];
  // A folder can be listed twice, as when the workspace is this checkout or the home folder. The bundled and personal folders
  // keep those roles; otherwise the first entry counts.
  function isRepeat(dir: string, source: SkillSource, index: number): boolean {
    if (dir === locations.bundledSkillsDir) return source !== "skillmoat-bundled";
    if (dir === personalDir) return source !== "agents-skills-personal";
    return roots.findIndex(([other]) => other === dir) < index;
  }
  return roots.flatMap(([dir, source, links], index) =>
    dir === undefined || isRepeat(dir, source, index) ? [] : [{ dir, source, links }],
  );
}

function openClawBundledDir({ env, machine }: Context): string | undefined {
  const named = env.OPENCLAW_BUNDLED_SKILLS_DIR?.trim();
  if (named) return resolveUserPath(named, machine.homeDir, machine.cwd);
  const program = findProgram("openclaw", env, machine.platform);
  if (program === undefined) return undefined;
  const programDir = path.dirname(realPathOf(program));
  // OpenClaw's command is either a link into its package, or a script beside the node_modules that holds it.
  const packageDirs = [programDir, path.dirname(programDir), path.join(programDir, "node_modules", "openclaw")];
  const packageDir = packageDirs.find((dir) => ["package.json", "skills"].every((name) => fs.existsSync(path.join(dir, name))));
  return packageDir && path.join(packageDir, "skills");
}
