// Resolves and installs a skill's Node packages with npm.

import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { failure, refusal } from "../../core/base/errors.js";
import { statOf } from "../../core/base/paths.js";
import { npmRangeOf, packageNameOf } from "../../skills/format/package-specs.js";
import { NpmTree } from "../install/lockfile.js";
import { type BuildContext, makeFolder, onlineDir, runStep, tryStep } from "./build-steps.js";
import { npmAccess } from "./npm-settings.js";
import type { NodePlan, Pins, PlannedPackage } from "./plan.js";

const PROBE =
  'JSON.stringify({version: process.versions.node.split(".")[0], prefix: path.resolve(process.execPath, "../.."), os: process.platform, cpu: process.arch, libc: process.report.getReport().header.glibcVersionRuntime ? "glibc" : "musl"})';
/**
 * npm runs a git dependency's scripts even with `--ignore-scripts`. It does so in a child process, so this preload stops npm from
 * starting any process.
 */
const NO_PROCESSES = `require("node:child_process").ChildProcess.prototype.spawn = () => {
  throw new Error("A package asks for another by git or by path, and only packages of the registry are installed.");
};
`;
const QUIET = { npm_config_audit: "false", npm_config_fund: "false", npm_config_update_notifier: "false", NO_COLOR: "1" };
/**
 * Keeps registry addresses, which may hold a login, out of the lock. Any address that remains is therefore not the registry's.
 */
const FETCH_ONLY = ["--ignore-scripts", "--omit-lockfile-registry-resolved", "--lockfile-version=3"];
const REGISTRY_ONLY = Object.fromEntries(
  ["git", "remote", "file", "directory"].map((kind) => [`npm_config_allow_${kind}`, "none"]),
);

export interface Node {
  version: string;
  prefix: string;
  os: string;
  cpu: string;
  libc: string;
}

export async function findNode(buildContext: BuildContext): Promise<Node> {
  const argv = ["/bin/sh", "-c", 'command -v npm >/dev/null && exec node -p "$0"', PROBE];
  const { exitCode, stdout } = await tryStep(buildContext, { purpose: "find Node", argv });
  if (exitCode === 0) return JSON.parse(stdout) as Node;
  throw failure(
    "npm_missing",
    `${buildContext.skill.name} needs Node packages, and the sandbox has no npm.`,
    "Install Node with npm, or with a container, use an image that has them.",
  );
}

async function fetchWithNpm(
  buildContext: BuildContext,
  prefix: string,
  purpose: string,
  args: string[],
  project: string,
): Promise<void> {
  const guard = path.join(onlineDir(buildContext), "no-processes.cjs");
  fs.writeFileSync(guard, NO_PROCESSES);
  const env = { ...QUIET, ...REGISTRY_ONLY, NODE_OPTIONS: `--require ${JSON.stringify(guard)}` };
  const argv = ["npm", ...args, ...FETCH_ONLY, "--loglevel=error"];
  await runStep(buildContext, { purpose, argv, env, cwd: project, writable: [project], access: npmAccess(buildContext, prefix) });
}

function writeProject(project: string, dependencies: unknown, tree: NpmTree | undefined): void {
  const write = (name: string, value: unknown): void =>
    fs.writeFileSync(path.join(makeFolder(project), name), JSON.stringify(value));
  write("package.json", { name: "environment", private: true, dependencies });
  if (tree !== undefined) write("package-lock.json", { name: "environment", lockfileVersion: 3, requires: true, packages: tree });
}

/** Two files may ask for one package, and then both ranges must hold. */
function dependenciesOf(specs: readonly string[]): Record<string, string> {
  const ranges = new Map<string, string>();
  for (const spec of specs) {
    const name = packageNameOf("npm", spec) ?? "";
    const both = [ranges.get(name) ?? "*", npmRangeOf(spec)].filter((range) => range !== "*");
    const versions = both.filter((range) => !/^[a-z]{2}/i.test(range));
    ranges.set(name, versions.join(" ") || both[0] || "*");
  }
  return Object.fromEntries(ranges);
}

/** Resolves the specs into a lockfile, and installs nothing. */
export async function resolveNode(buildContext: BuildContext, node: Node, specs: string[], pins: Pins): Promise<NodePlan> {
  const project = path.join(buildContext.scratch, "npm");
  writeProject(project, dependenciesOf(specs), pins.npmTree);
  await fetchWithNpm(buildContext, node.prefix, "resolve the Node packages", ["install", "--package-lock-only"], project);
  const lock = JSON.parse(fs.readFileSync(path.join(project, "package-lock.json"), "utf8")) as { packages: unknown };
  const parsed = v.safeParse(NpmTree, lock.packages);
  if (!parsed.success) {
    const name = String(parsed.issues[0].path?.[0].key).replace(/.*node_modules\//, "");
    throw refusal(
      "package_by_address",
      `${name} is asked for by address or path.`,
      "Only packages of your registry are installed.",
    );
  }
  const tree = parsed.output;
  const admits = (list: string[] | string | undefined, own: string): boolean => {
    const names = [list ?? []].flat();
    return (
      !names.includes(`!${own}`) && (names.includes(own) || names.includes("any") || names.every((name) => name.startsWith("!")))
    );
  };
  const packages = new Map<string, PlannedPackage>();
  for (const [location, { name = location.replace(/.*node_modules\//, ""), version = "", ...entry }] of Object.entries(tree)) {
    const isForeign =
      entry.optional && !(admits(entry.os, node.os) && admits(entry.cpu, node.cpu) && admits(entry.libc, node.libc));
    if (location === "" || isForeign) continue;
    packages.set(`${name}@${version}`, { manager: "npm", name, version, role: entry.hasInstallScript ? "build" : undefined });
  }
  return { version: node.version, prefix: node.prefix, tree, packages: [...packages.values()] };
}

/** Unpacks exactly the tree that was approved. npm checks each file against the tree's hash. */
export async function fetchNode(buildContext: BuildContext, { prefix, tree }: NodePlan, project: string): Promise<void> {
  writeProject(project, tree[""]?.dependencies, tree);
  await fetchWithNpm(buildContext, prefix, "fetch the Node packages", ["ci"], project);
  // Remove npm's hidden lockfile, which records the address that each file came from.
  fs.rmSync(path.join(makeFolder(path.join(project, "node_modules")), ".package-lock.json"), { force: true });
}

/** Runs the packages' install scripts. */
export async function buildNode(buildContext: BuildContext, { prefix, packages }: NodePlan, project: string): Promise<void> {
  if (!packages.some(({ role }) => role === "build")) return;
  // `nodedir` points node-gyp at the headers in Node's own folder, which it would otherwise try to download.
  const env = { ...QUIET, npm_config_nodedir: prefix, npm_config_dangerously_allow_all_scripts: "true" };
  const argv = ["npm", "rebuild", "--offline", "--loglevel=error"];
  await runStep(buildContext, {
    purpose: "run the Node packages' install scripts",
    argv,
    env,
    cwd: project,
    writable: [project],
  });
  // node_modules is mounted later, so if a script replaced it with a link, the link would decide what the sandbox sees.
  if (statOf(path.join(project, "node_modules"), "link")?.isDirectory()) return;
  throw refusal("environment_failed", "An install script replaced node_modules.", "Do not use that package.");
}
