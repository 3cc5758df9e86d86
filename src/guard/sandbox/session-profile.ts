import fs from "node:fs";
import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { sessionBackend } from "./backends/backends.js";
import { hostView } from "./host-view.js";
import { bindShares } from "./profile/binds.js";
import { containerSpec } from "./profile/container-spec.js";
import { gitRules } from "./profile/git-rules.js";
import { layOut, mountAt, type Share } from "./profile/layout.js";
import { type PathRule, pathRule, ruleAgainst } from "./profile/path-rules.js";
import type { Mount, Network, SandboxProfile } from "./profile/profile.js";
import { protectedPaths, SKILL_ROOT } from "./profile/protected-paths.js";
import { scopeOf } from "./profile/scopes.js";
import { limitsOf, opensNetwork, type SandboxSettings, sandboxSettings } from "./profile/settings.js";
import { SKILLS_TARGET, skillShares } from "./profile/skill-folders.js";

const READ_ONLY_WORKSPACE = "/agent";

export interface SessionRequest {
  /** The real folders of the skills that the agent may use. */
  skillFolders: readonly string[];
  /** A path on the host or inside the sandbox. Default: the workspace. */
  cwd?: string | undefined;
  /** The granted skill that this command runs for. */
  grant?: { skill: string; network: Network } | undefined;
}

/** The sandbox for one of this session's commands. */
export function sessionProfile(context: Context, request: SessionRequest): SandboxProfile {
  const settings = sandboxSettings(context);
  const { docker, workspaceAccess } = settings;
  const backend = sessionBackend(context);
  const scope = scopeOf(context, settings);
  const workspace = realPathOf(context.workspaceDir);
  const workdir = path.posix.resolve("/", docker.workdir ?? "/workspace");
  const guards = protectedPaths(context);
  const binds = bindShares(docker, guards, [workdir, READ_ONLY_WORKSPACE, SKILLS_TARGET]);
  const rules = [...guards, ...writeGuards(settings, workspace, binds, request.skillFolders, guards)];

  const scratch: Share = { source: realPathOf(scope.scratch), target: workdir, access: "rw" };
  const start = workspaceAccess === "none" ? scratch : workspaceShare(workspace, workspaceAccess, workdir, guards);
  const skills = skillShares(request.skillFolders);
  const view = hostView(context, backend, guards, binds);
  const shares = [...view.shares, ...skills.shares, start, ...(workspaceAccess === "ro" ? [scratch] : []), ...binds];
  // Seatbelt cannot move a folder, so everything stays at its host path.
  const placed = <T extends Share | Mount>(item: T): T => (backend.canMount ? item : { ...item, target: item.source });
  const layout = layOut(shares.map(placed), rules, [...view.covers, ...skills.covers].map(placed));
  const network = opensNetwork(docker) || request.grant?.network === "all" ? "all" : "none";
  return {
    backend: backend.name,
    ...layout,
    cwd: insideCwd(request.cwd, context.workspaceDir, placed(start), layout.mounts),
    searchPath: view.searchPath,
    network,
    limits: limitsOf(docker),
    staged: [],
    scope,
    container: backend.engine ? containerSpec(docker, network, request.grant?.skill ?? "") : undefined,
  };
}

function workspaceShare(source: string, access: "ro" | "rw", workdir: string, rules: readonly PathRule[]): Share {
  const exposed = source === path.parse(source).root ? "the whole machine" : ruleAgainst(rules, source, "read")?.what;
  if (exposed !== undefined) {
    throw refusal(
      "protected_path",
      `The workspace ${source} would show the sandbox ${exposed}.`,
      "Use a project folder as the workspace.",
    );
  }
  fs.mkdirSync(source, { recursive: true, mode: 0o700 });
  return { source, target: access === "rw" ? workdir : READ_ONLY_WORKSPACE, access };
}

/** What must stay unchanged in the folders that the sandbox can write: git's hooks, and skills that are linked from there. */
function writeGuards(
  settings: SandboxSettings,
  workspace: string,
  binds: Share[],
  skillFolders: readonly string[],
  guards: readonly PathRule[],
): PathRule[] {
  const workspaces = settings.workspaceAccess === "rw" ? [workspace] : [];
  const bound = binds.filter(({ access }) => access === "rw").map(({ source }) => source);
  const locked = guards.filter(({ what }) => what === SKILL_ROOT).map((rule) => rule.path);
  const exposed = skillFolders.filter((folder) => [...workspaces, ...bound].some((outer) => isInside(outer, folder)));
  return [
    ...workspaces.flatMap((folder) => gitRules(folder, "reserve")),
    ...bound.flatMap((folder) => gitRules(folder, "ignore")),
    ...exposed
      .filter((folder) => !locked.some((root) => isInside(root, folder)))
      .map((folder) => pathRule(folder, "read-only", "a skill")),
  ];
}

/** The workspace stands for the folder that the sandbox starts in, whichever that is. */
function insideCwd(cwd: string | undefined, workspaceDir: string, start: Share, mounts: readonly Mount[]): string {
  if (cwd === undefined) return start.target;
  const named = path.resolve(workspaceDir, cwd);
  const real = realPathOf(named);
  const shown = [{ ...start, source: realPathOf(workspaceDir) }, ...mounts].find(({ source }) => isInside(source, real));
  const inside =
    mountAt(mounts, named) || shown === undefined ? named : path.posix.join(shown.target, real.slice(shown.source.length));
  const mount = mountAt(mounts, inside);
  if (inside === start.target || (mount === undefined && inside === "/tmp")) return inside;
  if (mount && mount.access !== "hidden" && statOf(path.join(mount.source, inside.slice(mount.target.length)))?.isDirectory())
    return inside;
  const hint = `Use a folder below ${start.target}. "skillmoat sandbox explain" lists what the sandbox shows.`;
  throw invalid("cwd_not_in_sandbox", `${cwd} is not a folder in the sandbox.`, hint);
}
