import fs from "node:fs";
import path from "node:path";
import { refusal } from "../../core/base/errors.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { sessionBackend } from "./backends/backends.js";
import { machineShares } from "./machine-shares.js";
import { agentFileRules } from "./profile/agent-files.js";
import { bindShares } from "./profile/binds.js";
import { containerSpec } from "./profile/container-spec.js";
import { gitRules } from "./profile/git-rules.js";
import { withSessionHome } from "./profile/home.js";
import {
  draftRules,
  draftShare,
  fileBehind,
  inMountOrder,
  layOut,
  mountAt,
  runtimeShares,
  type Share,
} from "./profile/layout.js";
import { type PathRule, pathRule, ruleAgainst } from "./profile/path-rules.js";
import type { DraftView, Mount, Network, SandboxProfile, SkillRuntime, StateOwner } from "./profile/profile.js";
import { protectedPaths, SKILL_ROOT } from "./profile/protected-paths.js";
import { scopeOf } from "./profile/scopes.js";
import { limitsOf, opensNetwork, type SandboxSettings, sandboxSettings, workdirOf } from "./profile/settings.js";
import { ownFolders, READ_ONLY_WORKSPACE, SKILLS_TARGET, skillMounts } from "./profile/skill-folders.js";
import { draftCwd, insideCwd } from "./start-folder.js";

export interface SessionRequest {
  /** The real folders of the skills that the agent may use. */
  skillFolders: readonly string[];
  /** A path on the machine or inside the sandbox. Default: the workspace. */
  cwd?: string | undefined;
  /** The granted skill that this command runs for. */
  grant?: { skill: string; network: Network } | undefined;
  /** Set for a command whose keys are placeholders, which only the proxy fills in. It then gets no direct network access. */
  needsProxy?: boolean | undefined;
  draft?: DraftView | undefined;
  runtime?: SkillRuntime | undefined;
  owner?: StateOwner | undefined;
}

/** The sandbox for one of this session's commands. */
export function sessionProfile(context: Context, request: SessionRequest): SandboxProfile {
  const settings = sandboxSettings(context);
  const { docker, workspaceAccess } = settings;
  const backend = sessionBackend(context);
  const scope = scopeOf(context, settings);
  const workspace = realPathOf(context.workspaceDir);
  const workdir = workdirOf(docker);
  const guards = protectedPaths(context);
  const binds = bindShares(docker, guards, [workdir, READ_ONLY_WORKSPACE, SKILLS_TARGET]);
  const layers = request.draft?.layers ?? [];
  const rules = [...guards, ...draftRules(layers), ...writeProtections(settings, workspace, binds, request, guards)];
  const homeDir = realPathOf(context.machine.homeDir);
  const draftFolders = layers.map(({ folder }) => folder);

  const scratch: Share = { source: realPathOf(scope.scratch), target: workdir, access: "rw", role: "private" };
  const start = workspaceAccess === "none" ? scratch : workspaceShare(workspace, workspaceAccess, workdir, guards);
  const view = machineShares(context, backend, guards, binds);
  // If the draft is of a real /workspace folder, the sandbox's own is not mounted there.
  const own = (workspaceAccess === "ro" ? [start, scratch] : [start]).filter(
    ({ target }) => !draftFolders.some((folder) => isInside(folder, target)),
  );
  const shares = [...view.shares, ...runtimeShares(request.runtime), ...own, ...binds, ...layers.map(draftShare)];
  const layout = layOut(shares, rules, view.covers);
  const skills = skillMounts(request.skillFolders, { mounts: layout.mounts, rules, own: ownFolders(homeDir, workdir) });
  const mounts = inMountOrder([...layout.mounts, ...skills]);
  const cwd = request.draft
    ? draftCwd(request.cwd, request.draft, homeDir, mounts)
    : insideCwd(request.cwd, context.workspaceDir, start, mounts);
  const isOpen = opensNetwork(docker) || request.grant?.network === "all";
  const network = isOpen && !request.needsProxy ? "all" : "none";
  const bare: SandboxProfile = {
    backend: backend.name,
    ...layout,
    mounts,
    cwd,
    programDirs: request.runtime?.programDirs ?? [],
    env: { ...view.env, ...request.runtime?.env },
    searchPath: view.searchPath,
    network,
    limits: limitsOf(docker),
    staged: [],
    scope,
    container: backend.containers ? containerSpec(docker, network, request.grant?.skill ?? "") : undefined,
    gitFolders: gitFoldersOf(request.draft, workspaceAccess === "rw" ? [workspace] : []),
    outside: {
      homeDir,
      workspaceDir: workspace,
      searchPath: context.machine.env.PATH,
      rules,
      draftFolders,
      skillFolders: request.skillFolders,
    },
  };
  const profile = withSessionHome(context, bare, request.owner, draftFolders);
  return backend.canMount ? profile : { ...profile, ...withoutMounting(profile.mounts, cwd) };
}

function gitFoldersOf(draft: DraftView | undefined, workspaces: readonly string[]): string[] {
  if (draft === undefined) return [...workspaces];
  const folders = draft.layers.filter(({ isGitDir }) => !isGitDir).map(({ folder }) => folder);
  return [...new Set([draft.start, ...folders])];
}

/** Seatbelt can't mount, so everything stays at its real path, and a draft is at the path of its copy. */
function withoutMounting(mounts: readonly Mount[], cwd: string): Pick<SandboxProfile, "mounts" | "cwd"> {
  const holder = mountAt(mounts, cwd);
  const inPlace = mounts.filter(({ aliasOf }) => aliasOf === undefined).map((mount) => ({ ...mount, target: mount.source }));
  return { mounts: inMountOrder(inPlace), cwd: holder ? fileBehind(holder, cwd).file : cwd };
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
function writeProtections(
  settings: SandboxSettings,
  workspace: string,
  binds: Share[],
  { skillFolders, draft }: SessionRequest,
  guards: readonly PathRule[],
): PathRule[] {
  const workspaces = settings.workspaceAccess === "rw" ? [workspace] : [];
  const bound = binds.filter(({ access }) => access === "rw").map(({ source }) => source);
  const locked = guards.filter(({ what }) => what === SKILL_ROOT).map((rule) => rule.path);
  const writable = [...workspaces, ...bound, ...(draft?.layers ?? []).map(({ folder }) => folder)];
  const exposed = skillFolders.filter((folder) => writable.some((outer) => isInside(outer, folder)));
  return [
    ...workspaces.flatMap((folder) => gitRules(folder, "reserve")),
    ...bound.flatMap((folder) => gitRules(folder, "ignore")),
    ...workspaces.flatMap((folder) => agentFileRules(folder, "reserve")),
    ...bound.flatMap((folder) => agentFileRules(folder)),
    ...exposed
      .filter((folder) => !locked.some((root) => isInside(root, folder)))
      .map((folder) => pathRule(folder, "read-only", "a skill")),
  ];
}
