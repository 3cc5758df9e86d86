// Resolves and installs a skill's Python packages: with uv where every one has a wheel, and otherwise with pip.

import fs from "node:fs";
import path from "node:path";
import { digestOf, sha256 } from "../../core/base/digest.js";
import { failure, refusal } from "../../core/base/errors.js";
import { findProgram } from "../../core/base/find-program.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { ExecResult } from "../../guard/exec/request.js";
import { interpreterFolders } from "../../guard/exec/runtime.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import { isSystemPath } from "../../guard/sandbox/profile/machine-programs.js";
import { normalPipName, packageNameOf } from "../../skills/format/package-specs.js";
import type { Interpreter } from "../../skills/loading/environments.js";
import { MACHINE_TARGET } from "../../skills/loading/environments.js";
import { type BuildContext, FETCH_HINT, makeFolder, onlineDir, runStep, type Step, stepFailure, tryStep } from "./build-steps.js";
import type { Pins, PlannedPackage, PythonPlan } from "./plan.js";
import { DOWNLOAD, PROBE } from "./python-scripts.js";
import { type PythonAccess, pythonAccess } from "./python-settings.js";

const OLDEST_MINOR = 8;
const NEWEST_MINOR = 20;
const MAX_DOWNLOAD_BYTES = 2 * 1024 ** 3 - 1;
const RESOLVING = "resolve the Python packages";
const GET_PIP = 'Install uv, or pip for that Python ("apt install python3-pip", "dnf install python3-pip").';
/** All settings are passed as variables, so pip's and uv's config files are turned off. */
const QUIET = {
  PIP_CONFIG_FILE: "/dev/null",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  PIP_NO_INPUT: "1",
  PIP_PROGRESS_BAR: "off",
  PIP_ROOT_USER_ACTION: "ignore",
  UV_NO_CONFIG: "1",
  UV_PYTHON_DOWNLOADS: "never",
  NO_COLOR: "1",
};

export interface Python extends Interpreter {
  prefix: string;
  pip: string | null;
}

const minorOf = ({ version }: Python): number => Number(version.split(".")[1]);
const foldersOf = (planDir: string): Record<"packages" | "tools", string> => ({
  packages: path.join(planDir, "wheels"),
  tools: path.join(planDir, "build-tools"),
});

/** The sandbox's `python3`, or a `python3.N` where the skill asks for a newer one. */
export async function findPython(buildContext: BuildContext, wantedMinor: number): Promise<Python> {
  const lowest = Math.max(wantedMinor, OLDEST_MINOR);
  const newer = Array.from({ length: Math.max(0, NEWEST_MINOR - lowest + 1) }, (_, index) => `python3.${lowest + index}`);
  const probe = path.join(makeFolder(path.join(buildContext.scratch, "probe")), "probe.py");
  fs.writeFileSync(probe, PROBE);
  const isNewEnough = `import sys; sys.exit(sys.version_info < (3, ${lowest}))`;
  const script = `for name; do "$name" -I -c '${isNewEnough}' 2>/dev/null && exec "$name" -I "$0"; done; exec python3 -I "$0"`;
  const argv = ["/bin/sh", "-c", script, probe, "python3", "python", ...newer];
  const { exitCode, stdout } = await tryStep(buildContext, { purpose: "find Python", argv, readOnly: [path.dirname(probe)] });
  const python = exitCode === 0 ? (JSON.parse(stdout) as Python) : undefined;
  if (python === undefined || minorOf(python) < OLDEST_MINOR) {
    throw failure(
      "python_missing",
      `${buildContext.skill.name} needs Python packages, and the sandbox has no Python 3.${OLDEST_MINOR} or later.`,
      "Install python3, or with a container, use an image that has it.",
    );
  }
  if (minorOf(python) < wantedMinor)
    buildContext.context.interaction.notice(
      `${buildContext.skill.name} asks for Python 3.${wantedMinor}, but ${python.version} is the newest on PATH.`,
    );
  return python;
}

/**
 * In a container, uses the image's uv. Otherwise this machine's uv is mounted, unless it is inside the workspace, where a
 * sandboxed command could have planted it.
 */
async function findUv(buildContext: BuildContext): Promise<string | undefined> {
  const { context } = buildContext;
  const isImage = environmentTarget(context, "sandbox") !== MACHINE_TARGET;
  const onMachine = findProgram("uv", context.machine.env);
  const program = isImage ? "uv" : onMachine && realPathOf(onMachine);
  if (!program || isInside(realPathOf(context.workspaceDir), program)) return undefined;
  const { exitCode } = await tryStep(buildContext, { purpose: "find uv", ...uvCall(program, ["--version"]) });
  return exitCode === 0 ? program : undefined;
}

function uvCall(uv: string, args: string[], folders: string[] = []): Pick<Step, "argv" | "readOnly" | "env"> {
  const readOnly = path.isAbsolute(uv) ? [uv, ...folders] : folders;
  return { argv: [uv, ...args], readOnly, env: QUIET };
}

const PRINT_PIP_HELP = "import sys; sys.path.insert(0, sys.argv[1]); import pip; pip.main(['install', '--help'])";
const FINDING_INDEX = "find the default index";

function uvHelp(uv: string): Step {
  return { purpose: FINDING_INDEX, ...uvCall(uv, ["pip", "install", "--help"]) };
}

function pipHelp({ executable, pip }: Python): Step {
  const argv = [executable, "-I", "-c", PRINT_PIP_HELP, pip ?? ""];
  return { purpose: FINDING_INDEX, argv, env: { COLUMNS: "400" } };
}

interface Resolving {
  buildContext: BuildContext;
  python: Python;
  planDir: string;
  access: PythonAccess;
}

/** Resolves the specs without running package code. pip can resolve only by downloading, so its files go into `planDir` now. */
export async function resolvePython(
  buildContext: BuildContext,
  python: Python,
  specs: string[],
  pins: Pins,
  planDir: string,
): Promise<PythonPlan> {
  const uv = await findUv(buildContext);
  const help = uv ? uvHelp(uv) : pipHelp(python);
  const resolving = {
    buildContext,
    python,
    planDir,
    access: pythonAccess(buildContext, uv ? "uv" : "pip", python.prefix, help),
  };
  const { pip, ...interpreter } = python;
  const pinned = pins.packages.filter(({ manager }) => manager === "pip").map(({ name, version }) => `${name}==${version}`);
  let failed: ExecResult | undefined;
  for (const constraints of pinned.length > 0 && !pins.areBinding ? [pinned, []] : [pinned]) {
    if (uv !== undefined) {
      failed = await compileWithUv(resolving, uv, specs, constraints);
      if (failed.exitCode === 0) return { ...interpreter, installer: { uv }, ...readCompiled(planDir) };
      if (!/wheels/.test(failed.stderr)) continue;
    }
    if (pip === null) continue;
    failed = await download(resolving, pip, ["--prefer-binary", "--dest", foldersOf(planDir).packages], specs, constraints);
    if (failed.exitCode === 0) return { ...interpreter, installer: { pip }, ...(await withBuildTools(resolving, pip)) };
    removeTree(foldersOf(planDir).packages);
  }
  if (failed === undefined) throw failure("pip_missing", `${python.executable} has neither pip nor ensurepip.`, GET_PIP);
  const needsPip = pip === null && /wheels/.test(failed.stderr);
  throw stepFailure(
    buildContext,
    RESOLVING,
    failed,
    needsPip ? "A package without a wheel needs pip, which this Python lacks: install python3-pip." : FETCH_HINT,
  );
}

function writeList(buildContext: BuildContext, name: string, lines: readonly string[]): string {
  const file = path.join(onlineDir(buildContext), name);
  fs.writeFileSync(file, lines.map((line) => `${line}\n`).join(""));
  return file;
}

function compileWithUv(
  { buildContext, python, planDir, access }: Resolving,
  uv: string,
  specs: string[],
  constraints: string[],
): Promise<ExecResult> {
  const args = ["pip", "compile", "--quiet", "--no-build", "--generate-hashes", "--no-header", "--no-annotate"];
  args.push("--python", python.executable);
  if (access.noIndex) args.push("--no-index");
  args.push("--constraint", writeList(buildContext, "constraints.txt", constraints));
  args.push("--output-file", path.join(planDir, "pins.txt"));
  args.push(writeList(buildContext, "requirements.in", specs));
  return tryStep(buildContext, { purpose: RESOLVING, ...uvCall(uv, args), writable: [planDir], access });
}

function readCompiled(planDir: string): Pick<PythonPlan, "packages" | "digest"> {
  const text = fs.readFileSync(path.join(planDir, "pins.txt"), "utf8");
  const packages = (text.match(/^[^\s#].*/gm) ?? []).map((line): PlannedPackage => {
    const [, name, version] = /^([\w.-]+)==([\w.+!-]+)/.exec(line) ?? [];
    if (name !== undefined && version !== undefined) return { manager: "pip", name: normalPipName(name), version };
    throw refusal(
      "package_by_address",
      `${line.split(" ")[0]} is asked for by address.`,
      "Only packages of your index are installed.",
    );
  });
  return { packages, digest: sha256(text) };
}

function download(
  { buildContext, python, planDir, access }: Resolving,
  pip: string,
  options: string[],
  specs: string[],
  constraints: string[],
): Promise<ExecResult> {
  const argv = [
    ...[
      python.executable,
      "-I",
      writeList(buildContext, "download.py", [DOWNLOAD]),
      pip,
      path.join(onlineDir(buildContext), "report.json"),
    ],
    ...options,
    "--constraint",
    writeList(buildContext, "constraints.txt", constraints),
    "--",
    ...specs,
  ];
  return tryStep(buildContext, { purpose: RESOLVING, argv, env: QUIET, writable: [planDir], access });
}

/** A wheel is NAME-VERSION-TAGS.whl. A source archive is NAME-VERSION, where the name may have dashes. */
function packageOfFile(file: string): PlannedPackage {
  const isWheel = file.endsWith(".whl");
  const [, name = file, version = ""] =
    (isWheel ? /^([^-]+)-([^-]+)/ : /^(.+)-(\d.*?)\.(?:zip|t[a-z]+(?:\.\w+)?)$/).exec(file) ?? [];
  return { manager: "pip", name: normalPipName(name), version, role: isWheel ? undefined : "build" };
}

const filesIn = (folder: string): string[] => fs.readdirSync(makeFolder(folder)).sort();

/** Fetches the tools needed to build the source packages offline. Only wheels are accepted, so the tools need no building. */
async function withBuildTools(resolving: Resolving, pip: string): Promise<Pick<PythonPlan, "packages" | "digest">> {
  const { buildContext, planDir } = resolving;
  const folders = foldersOf(planDir);
  const needs = JSON.parse(fs.readFileSync(path.join(onlineDir(buildContext), "report.json"), "utf8")) as Record<
    string,
    string[]
  >;
  const sources = filesIn(folders.packages).filter((file) => !file.endsWith(".whl"));
  const toolSets = new Map(sources.map((file) => [JSON.stringify(needs[file] ?? []), file]));
  for (const file of toolSets.values()) {
    const tools = needs[file] ?? [];
    if (tools.some((spec) => packageNameOf("pip", spec.trim()) === undefined))
      throw refusal(
        "package_by_address",
        `${file} asks for a build tool by address.`,
        "Only packages of your index are installed.",
      );
    if (tools.length === 0) continue;
    const result = await download(resolving, pip, ["--only-binary", ":all:", "--dest", folders.tools], tools, []);
    if (result.exitCode !== 0) throw stepFailure(buildContext, `fetch the tools that build ${file}`, result, FETCH_HINT);
  }
  const tools = filesIn(folders.tools).map((file): PlannedPackage => ({ ...packageOfFile(file), role: "tool" }));
  const hashes = Object.values(folders).flatMap((folder) =>
    filesIn(folder).map((file) => sha256(readBytes(path.join(folder, file), MAX_DOWNLOAD_BYTES))),
  );
  return { packages: [...filesIn(folders.packages).map(packageOfFile), ...tools], digest: digestOf(hashes) };
}

/**
 * The folders of the plan's Python and pip, to mount. The building process may not have the PATH of the one that resolved them.
 */
function toolsOf({ context }: BuildContext, plan: PythonPlan): string[] {
  const target = environmentTarget(context, "sandbox");
  const pip = "pip" in plan.installer && target === MACHINE_TARGET ? [realPathOf(plan.installer.pip)] : [];
  return [...interpreterFolders(context, target, plan), ...pip.filter((folder) => !isSystemPath(folder))];
}

/** The install phase that may use the network. It only unpacks files, and runs no package code. */
export async function fetchPython(buildContext: BuildContext, plan: PythonPlan, planDir: string, venv: string): Promise<void> {
  const writable = [makeFolder(venv)];
  // `--system-site-packages` keeps that Python's installed packages importable. The skill's own packages take precedence.
  const argv = [plan.executable, "-I", "-m", "venv", "--without-pip", "--system-site-packages", venv];
  await runStep(buildContext, { purpose: "create a Python environment", argv, readOnly: toolsOf(buildContext, plan), writable });
  if (!("uv" in plan.installer)) return;
  const access = pythonAccess(buildContext, "uv", plan.prefix, uvHelp(plan.installer.uv));
  const args = ["pip", "install", "--no-build", "--no-deps", "--require-hashes", "--link-mode", "copy"];
  args.push("--python", path.join(venv, "bin/python"));
  if (access.noIndex) args.push("--no-index");
  args.push("--requirement", path.join(planDir, "pins.txt"));
  await runStep(buildContext, {
    purpose: "fetch the Python packages",
    ...uvCall(plan.installer.uv, args, [planDir, ...toolsOf(buildContext, plan)]),
    writable,
    access,
  });
}

/** The offline install phase, which may run package code. Merely starting the environment's Python can run it. */
export async function buildPython(buildContext: BuildContext, plan: PythonPlan, planDir: string, venv: string): Promise<void> {
  const { installer, packages } = plan;
  const python = path.join(venv, "bin/python");
  if ("uv" in installer) {
    // Compile now, because the environment is read-only afterwards. A file that doesn't compile is not an error.
    const argv = [python, "-I", "-m", "compileall", "-qq", "-j", "0", path.join(venv, "lib")];
    await tryStep(buildContext, {
      purpose: "compile the Python packages",
      argv,
      readOnly: toolsOf(buildContext, plan),
      writable: [venv],
    });
    return;
  }
  if (packages.length === 0) return;
  const folders = foldersOf(planDir);
  const argv = [
    ...[
      python,
      "-I",
      path.join(installer.pip, "pip"),
      "install",
      "--no-index",
      "--no-deps",
      "--ignore-installed",
      "--no-cache-dir",
    ],
    "--use-pep517",
    "--no-warn-script-location",
    "--find-links",
    folders.tools,
    "--find-links",
    folders.packages,
    ...filesIn(folders.packages).map((file) => path.join(folders.packages, file)),
  ];
  await runStep(buildContext, {
    purpose: "install the Python packages",
    argv,
    env: QUIET,
    readOnly: [planDir, ...toolsOf(buildContext, plan)],
    writable: [venv],
  });
}
