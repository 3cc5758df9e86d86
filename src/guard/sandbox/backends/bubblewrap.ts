import fs from "node:fs";
import os from "node:os";
import { type ChildResult, inheritedDescriptors, runChild } from "../../../core/base/child-process.js";
import { failure, invalid } from "../../../core/base/errors.js";
import { keptFile } from "../profile/kept-files.js";
import { inMountOrder, mountAt } from "../profile/layout.js";
import { findMachineProgram } from "../profile/machine-programs.js";
import { foldersBetween } from "../profile/path-rules.js";
import type { LimitGaps } from "../profile/profile.js";
import {
  type BackendMachine,
  type Limits,
  type Mount,
  type SandboxedCommand,
  type SandboxProfile,
  unavailable,
} from "../profile/profile.js";
import { openInfoFile, sandboxGroup, untilAllEnded } from "./bubblewrap-end.js";
import type { Confinement, Setup } from "./bubblewrap-options.js";
import { fileOptions } from "./bubblewrap-options.js";
import { bubblewrapCovers, socketBan } from "./machine-sockets.js";
import { keepSpare, openNetworkNamespace, takeSpare } from "./network-namespace.js";
import { PROXY_PORT, proxyVariables, refuseIfNeeded } from "./proxy-settings.js";
import { overlayable } from "./read-only-overlays.js";
import { seccompFilter } from "./seccomp.js";
import { installBubblewrapFix, namespacesFix } from "./set-up-fixes.js";
import { systemMounts } from "./system-files.js";

const ISOLATION = "--unshare-all --unshare-user --die-with-parent --new-session --cap-drop ALL --hostname sandbox".split(" ");
const PROBE: SandboxedCommand = { argv: ["true"], env: {}, timeoutMs: 10_000 };
/** With more alias mounts (a skill's second path) than this, symlinks are used instead, since each mount slows the start. */
const MAX_ALIAS_MOUNTS = 16;

/** Runs a command under bubblewrap. Whether bubblewrap works at all is checked only after a run that may not have started. */
export async function runInBubblewrap(
  profile: SandboxProfile,
  command: SandboxedCommand,
  machine: BackendMachine,
): Promise<ChildResult> {
  const program = openBubblewrap(machine, profile.mounts);
  const result = await launchWithEgress(await planFor(program, profile, machine), command, machine);
  if (result.ending !== "exited" || result.exitCode === 0 || result.stdout !== "") return result;
  await probe(program, machine);
  if (result.exitCode !== 1 || !result.stderr.startsWith("bwrap: ")) return result;
  throw failure(
    "sandbox_failed",
    "bubblewrap could not set up the sandbox's folders.",
    'Check the mounts in "skillmoat sandbox explain".',
  );
}

/** Throws `sandbox_unavailable`, with the fix, unless bubblewrap can start a sandbox here. */
export async function checkBubblewrap(machine: BackendMachine): Promise<void> {
  await probe(openBubblewrap(machine, []), machine);
}

/** The limits that rlimits cannot enforce on this machine, each with the reason. */
export function bubblewrapGaps(): LimitGaps {
  if (process.getuid?.() === 0) return { processes: "the kernel exempts root" };
  const [major = 0, minor = 0] = os.release().split(".").map(Number);
  return major * 1000 + minor < 5014 ? { processes: "Linux before 5.14 counts the user's other processes too" } : {};
}

export function findBubblewrap(machine: BackendMachine, mounts: readonly Mount[]): string {
  if (process.platform !== "linux")
    throw unavailable("bubblewrap", "it runs only on Linux", "Set agents.defaults.sandbox.backend to another.");
  const program = findMachineProgram("bwrap", machine.env, mounts);
  if (program === undefined) throw unavailable("bubblewrap", "bwrap is not on PATH", installBubblewrapFix());
  return program;
}

interface Bubblewrap {
  file: string;
  has(option: string): boolean;
}

function openBubblewrap(machine: BackendMachine, mounts: readonly Mount[]): Bubblewrap {
  const file = findBubblewrap(machine, mounts);
  // Releases differ in their options, and searching the binary for one is far quicker than running it with --help.
  const text = fs.readFileSync(file);
  const known = ["--size", "--ro-bind-fd", "--overlay-src"].filter((option) => text.includes(option));
  return { file, has: (option) => known.includes(option) };
}

async function probe(program: Bubblewrap, machine: BackendMachine): Promise<void> {
  const { exitCode, stderr } = await launch(barePlan(program, []), PROBE, machine);
  if (exitCode !== 0)
    throw unavailable(
      "bubblewrap",
      stderr.split("\n")[0] || `bwrap exited with code ${exitCode}`,
      namespacesFix(stderr, machine.env),
    );
}

interface Plan extends Confinement, Pick<Setup, "overlaid" | "links">, Pick<SandboxProfile, "state"> {
  program: Bubblewrap;
  unixSockets: boolean;
}

function barePlan(program: Bubblewrap, mounts: Mount[]): Plan {
  return {
    program,
    mounts,
    cwd: "/",
    searchPath: "/usr/bin:/bin",
    programDirs: [],
    network: "none",
    limits: { memoryBytes: undefined, processes: undefined },
    overlaid: new Set(),
    links: [],
    unixSockets: false,
  };
}

/** Runs one of skillmoat's own scripts with these mounts and the system's programs. */
export function runBare(mounts: Mount[], command: SandboxedCommand, machine: BackendMachine): Promise<ChildResult> {
  // Debian reaches even basic programs, such as awk, through this folder.
  const alternatives = systemMounts().filter(({ target }) => target === "/etc/alternatives");
  return launch(barePlan(openBubblewrap(machine, mounts), [...alternatives, ...mounts]), command, machine);
}

/** Decides how each folder is mounted, which in turn decides whether Unix sockets are safe. */
async function planFor(program: Bubblewrap, profile: SandboxProfile, machine: BackendMachine): Promise<Plan> {
  const { mounts: own, links } = withAliasesAsLinks(profile.mounts);
  const system = systemMounts().filter(({ target }) => mountAt(own, target) === undefined);
  const mounts = inMountOrder([...system, ...own]);
  const plain: Plan = { ...profile, program, mounts, links, overlaid: new Set(), unixSockets: false };
  if (socketBan(plain, () => true)) return plain;

  const works = async (mount: Mount): Promise<boolean> =>
    (await launch({ ...barePlan(program, [mount]), overlaid: new Set([mount]) }, PROBE, machine)).exitCode === 0;
  const overlaid = program.has("--overlay-src") ? await overlayable(mounts, program.file, machine, works) : plain.overlaid;
  const isOverlaid = (mount: Mount): boolean => overlaid.has(mount);
  if (socketBan(plain, isOverlaid)) return plain;
  return { ...plain, mounts: [...mounts, ...bubblewrapCovers(mounts, isOverlaid)], overlaid, unixSockets: true };
}

function withAliasesAsLinks(mounts: readonly Mount[]): Pick<Plan, "mounts" | "links"> {
  const aliases = new Map(mounts.flatMap(({ target, aliasOf }) => (aliasOf === undefined ? [] : [[target, aliasOf] as const])));
  if (aliases.size <= MAX_ALIAS_MOUNTS) return { mounts: [...mounts], links: [] };
  const links = [...aliases].filter(([link]) => !foldersBetween("/", link).some((outer) => aliases.has(outer)));
  return { mounts: mounts.filter(({ aliasOf }) => aliasOf === undefined), links };
}

/** The command prefix that enters the namespaces where the plan's shared overlays are mounted, if it has any. */
function outerOf({ mounts }: Plan): readonly string[] {
  return mounts.find(({ overlay }) => overlay?.shared)?.overlay?.shared?.enter ?? [];
}

async function launchWithEgress(plan: Plan, command: SandboxedCommand, machine: BackendMachine): Promise<ChildResult> {
  const { egress } = command;
  if (egress === undefined) return launch(plan, command, machine);
  const outer = outerOf(plan);
  const isShared = !egress.hasHosts && outer.length === 0;
  const spare = isShared ? takeSpare(egress) : undefined;
  const namespace = spare ?? (await openNetworkNamespace(plan.program.file, egress, machine, plan.mounts, outer));
  if (namespace === undefined) return launch(plan, command, machine);
  const env = { ...command.env, ...proxyVariables(`http://127.0.0.1:${PROXY_PORT}`, egress) };
  const release = isShared ? (): void => keepSpare(namespace) : namespace.close;
  const result = await launch({ ...plan, namespace }, { ...command, env }, machine).finally(release);
  if (result.hasStarted || result.ending !== "exited") return result;
  // A system may allow a sandbox but forbid entering a namespace. The command has not run yet, so it is safe to retry.
  refuseIfNeeded(
    egress,
    "bubblewrap",
    `its network could not be entered (${result.stderr.split("\n")[0]})`,
    namespacesFix(result.stderr, machine.env),
  );
  return launch(plan, command, machine);
}

async function launch(
  plan: Plan,
  command: SandboxedCommand,
  machine: BackendMachine,
): Promise<ChildResult & { hasStarted?: boolean }> {
  const filter = seccompFilter(plan.unixSockets);
  if (filter === undefined)
    throw unavailable(
      "bubblewrap",
      `there is no system call filter for ${process.arch}`,
      "Set agents.defaults.sandbox.backend to another.",
    );
  const descriptors: (Uint8Array | number | undefined)[] = [];
  /** Passes a descriptor to the child, and returns its number in that process. The first three are the standard streams. */
  const pass = (item: Uint8Array | number): string => {
    const descriptor = 3 + descriptors.length;
    descriptors.push(item);
    return String(descriptor);
  };

  try {
    const searchPath = [...plan.programDirs, plan.searchPath].join(":");
    const env = { PATH: searchPath, HOME: plan.home?.path ?? "/tmp", LANG: "C.UTF-8", ...command.env };
    // Wait for every process to end: a leftover one could change the skill's state during its check, or share the next command's
    // network.
    const info = plan.state || plan.namespace ? openInfoFile(machine) : undefined;
    const enter = plan.namespace?.enter ?? outerOf(plan);
    const options = [...ISOLATION];
    if (plan.network === "all" || plan.namespace) options.push("--share-net");
    // bubblewrap starts as the namespace's root, and the command must be the user again.
    if (enter.length > 0) options.push("--uid", `${process.getuid?.()}`, "--gid", `${process.getgid?.()}`);
    if (info !== undefined) options.push("--info-fd", pass(info));
    options.push("--seccomp", pass(fs.openSync(keptFile(machine, filter), "r")));
    options.push(...fileOptions(plan, { machine, has: plan.program.has, pass, overlaid: plan.overlaid, links: plan.links }));
    for (const [name, value] of Object.entries(env)) options.push("--setenv", name, value);
    options.push("--chdir", plan.cwd);
    if (options.some((option) => option.includes("\0"))) {
      throw invalid("invalid_argument", "A path or variable for the sandbox holds a NUL byte.", "Remove it.");
    }
    // The options go through a pipe, so that no other process can read a secret from argv, and bwrap itself gets no variables.
    const passed = pass(Buffer.from(`${options.join("\0")}\0`));
    const argv = [...enter, plan.program.file, "--args", passed, "--", ...prologue(plan.limits), ...command.argv];
    // bwrap passes on the descriptors that it inherits, and an open file or folder would be a way out of the sandbox.
    for (const open of inheritedDescriptors()) descriptors[open - 3] ??= fs.openSync("/dev/null", "r");
    const result = await runChild({ ...command, argv, cwd: "/", env: {}, descriptors, innerGroup: sandboxGroup });
    return info === undefined ? result : { ...result, hasStarted: await untilAllEnded(info) };
  } finally {
    for (const item of descriptors) if (typeof item === "number") fs.closeSync(item);
  }
}

/**
 * Waits until bubblewrap's PID 1 is asleep. That process starts the command first, and only then closes its descriptor of the
 * outer /proc and installs the seccomp filter. A command that ran before then could escape through that descriptor. PID 1 does
 * not sleep until both steps are done.
 */
const AWAIT_FIRST_PROCESS =
  'until read -r skillmoat_stat </proc/1/stat || exit 126; case $skillmoat_stat in *") S "*) ;; *) false;; esac; do :; done';

/** The shell that prepares the sandbox, and then execs the command. */
function prologue(limits: Limits): string[] {
  // Errors are ignored: setting a limit fails only if a lower one already applies.
  const setLimits = `{ ${[":", ...limitCommands(limits)].join("; ")}; } 2>/dev/null`;
  return ["/bin/sh", "-c", `${setLimits}; ${AWAIT_FIRST_PROCESS}; exec "$@"`, "sandbox"];
}

function limitCommands({ memoryBytes, processes }: Limits): string[] {
  const commands: string[] = [];
  // By data size, not address space, since JavaScript engines reserve huge ranges that they never use.
  if (memoryBytes !== undefined) commands.push(`ulimit -d ${Math.ceil(memoryBytes / 1024)}`);
  // bash calls the process limit -u, and dash calls it -p.
  if (processes !== undefined && !bubblewrapGaps().processes) commands.push(`ulimit -u ${processes} || ulimit -p ${processes}`);
  return commands;
}
