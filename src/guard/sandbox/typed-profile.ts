import path from "node:path";
import { refusal } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { typedBackend } from "./backends/backends.js";
import { machineShares } from "./machine-shares.js";
import { agentFileRules } from "./profile/agent-files.js";
import { bindShares } from "./profile/binds.js";
import { containerSpec } from "./profile/container-spec.js";
import { gitRules } from "./profile/git-rules.js";
import { withTypedHome } from "./profile/home.js";
import { draftRules, draftShare, layOut, mountAt, runtimeShares, type Share } from "./profile/layout.js";
import { isSystemPath } from "./profile/machine-programs.js";
import { type PathRule, pathRule, ruleAgainst } from "./profile/path-rules.js";
import type { DraftLayer, Mount, Network, SandboxProfile, SkillRuntime, StagedPath, StateOwner } from "./profile/profile.js";
import { protectedPaths } from "./profile/protected-paths.js";
import { limitsOf, sandboxSettings } from "./profile/settings.js";

const KERNEL_FOLDERS = /^\/(proc|sys|dev(?!\/shm(\/|$)))(\/|$)/;

export interface TypedRequest {
  /** The skill's folder, which is also the working folder. */
  folder: string;
  /** Absolute path inputs. Each may be a file or a folder, and need not exist. */
  readOnly: readonly string[];
  writable: readonly string[];
  network: Network;
  runtime?: SkillRuntime | undefined;
  owner?: StateOwner | undefined;
  /** Drafts that stand in for the writable inputs. */
  layers?: readonly DraftLayer[] | undefined;
}

/** The sandbox for one run of a typed skill: its own folder and its path inputs, each at its own absolute path. */
export function typedProfile(context: Context, request: TypedRequest): SandboxProfile {
  const { docker } = sandboxSettings(context);
  const backend = typedBackend(context);
  const guards = protectedPaths(context);
  const view = machineShares(context, backend, guards);
  const { layers = [] } = request;
  const changeable = request.writable.map((file) => inputShare(file, "rw", guards));
  const writable = layers.length > 0 ? [] : changeable;
  const inputs = [...request.readOnly.map((file) => inputShare(file, "ro", guards)), ...writable];
  const own: Share = { source: realPathOf(request.folder), target: request.folder, access: "ro", role: "tools" };
  const code =
    changeable.length === 0 ? [] : [own, ...view.shares].map(({ source }) => pathRule(source, "read-only", "a skill's code"));
  const rules = [
    ...guards,
    ...code,
    ...draftRules(layers),
    ...writable.flatMap(({ source }) => (statOf(source) ? [...gitRules(source, "ignore"), ...agentFileRules(source)] : [])),
  ];

  // An image may get its interpreters from read-only binds. Writable ones hold data, which a typed skill must not see.
  const tools = backend.containers ? bindShares(docker, guards, []).filter(({ access }) => access === "ro") : [];
  const present = [own, ...inputs].filter(({ source }) => !backend.canMount || statOf(source) !== undefined);
  const missing = writable.filter(
    (input) => !present.some((share) => share.access === "rw" && isInside(share.source, input.source)),
  );
  const staged = stage(missing, rules);
  const standIns = staged.map(({ standIn, ancestor }): Share => ({ source: standIn, target: ancestor, access: "rw" }));
  const shares = [
    ...view.shares,
    ...runtimeShares(request.runtime),
    ...tools,
    ...present.map((share) => ({ ...share, target: share.source })),
    ...standIns,
    ...layers.map(draftShare),
  ];
  // A path that was named through a link works under that name too, unless the link itself is visible.
  const aliases = [...present, ...standInAliases(missing, staged), ...draftAliases(changeable, layers)].filter(
    ({ target }) => !shares.some((share) => isInside(share.target, target)),
  );
  const profile: SandboxProfile = {
    backend: backend.name,
    ...layOut([...shares, ...aliases], rules, view.covers),
    cwd: own.source,
    searchPath: view.searchPath,
    programDirs: request.runtime?.programDirs ?? [],
    env: { ...view.env, ...request.runtime?.env },
    network: request.network,
    limits: limitsOf(docker),
    staged,
    scope: undefined,
    container: backend.containers ? containerSpec(docker, request.network, "") : undefined,
  };
  return withTypedHome(context, profile, request.owner);
}

/**
 * Makes the program's path valid inside the sandbox. If the path is not visible there, as in a container, the bare name is looked
 * up on the sandbox's PATH.
 */
export function argvInside(profile: SandboxProfile, [program = "", ...args]: readonly string[]): string[] {
  if (!path.isAbsolute(program)) return [program, ...args];
  const isShown = (file: string): boolean =>
    isVisible(profile.mounts, file) || (profile.container === undefined && isSystemPath(file));
  return [[program, realPathOf(program)].find(isShown) ?? path.basename(program), ...args];
}

function isVisible(mounts: readonly Mount[], file: string): boolean {
  return (mountAt(mounts, file)?.access ?? "hidden") !== "hidden";
}

function inputShare(file: string, access: Share["access"], rules: readonly PathRule[]): Share {
  const source = realPathOf(file);
  const isSystem = source === path.parse(source).root || KERNEL_FOLDERS.test(source);
  const what = isSystem ? "the system" : ruleAgainst(rules, source, access === "rw" ? "write" : "read")?.what;
  if (what === undefined) return { source, target: path.resolve(file), access };
  const verb = access === "rw" ? "change" : "see";
  throw refusal("protected_path", `${file} belongs to ${what}, which no skill may ${verb}.`, "Name a folder of your own files.");
}

/** Inputs below the same existing folder share one stand-in for it. */
function stage(missing: readonly Share[], rules: readonly PathRule[]): StagedPath[] {
  const name = `.${newId("skillmoat")}`;
  const outermost = missing.filter(
    ({ source }) => !missing.some((outer) => outer.source !== source && isInside(outer.source, source)),
  );
  return [...new Set(outermost.map(({ source }) => source))].map((source) => {
    let ancestor = path.dirname(source);
    while (statOf(ancestor) === undefined) ancestor = path.dirname(ancestor);
    const held = rules.find((rule) => rule.effect !== "open" && isInside(source, rule.path));
    if (held === undefined && ancestor !== path.parse(source).root)
      return { path: source, ancestor, standIn: path.join(ancestor, name) };
    throw refusal(
      "protected_path",
      `${source} does not exist, and a skill may not create it.`,
      "Create it yourself, or name another path.",
    );
  });
}

function standInAliases(missing: readonly Share[], staged: readonly StagedPath[]): Share[] {
  return missing.flatMap(({ source, target }): Share[] => {
    const stand = staged.find((item) => item.path === source);
    const tail = source.slice(stand?.ancestor.length);
    return stand && target.endsWith(tail) ? [{ source: stand.standIn, target: target.slice(0, -tail.length), access: "rw" }] : [];
  });
}

/** An overlay can be mounted only once, so an input that was named through a link is drafted as a copy. */
function draftAliases(inputs: readonly Share[], layers: readonly DraftLayer[]): Share[] {
  return inputs.flatMap(({ source, target }): Share[] => {
    const layer = layers.findLast(({ folder }) => isInside(folder, source));
    const tail = source.slice(layer?.folder.length);
    return layer?.method === "copy" && target.endsWith(tail)
      ? [{ ...draftShare(layer), target: target.slice(0, target.length - tail.length) }]
      : [];
  });
}

interface BuildFolders {
  /** Real paths that skillmoat chose: its own folders, a tool, or a local index from the person's settings. */
  readOnly: readonly string[];
  writable: readonly string[];
  cwd: string;
}

/** The sandbox for one step of building an environment: a typed skill's, with these folders in place of the skill and its inputs. */
export function buildProfile(context: Context, { readOnly, writable, cwd }: BuildFolders): SandboxProfile {
  const folders = [...readOnly, ...writable].map((folder) => ({ source: folder, target: folder }));
  const runtime = { folders, programDirs: [], env: {} };
  const profile = typedProfile(context, { folder: cwd, readOnly: [], writable: [], network: "none", runtime });
  const unlock = (mount: Mount): Mount => (writable.includes(mount.target) ? { ...mount, access: "rw", role: "private" } : mount);
  return { ...profile, mounts: profile.mounts.map(unlock) };
}
