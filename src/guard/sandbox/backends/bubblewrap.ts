import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { writeAtomically } from "../../../core/base/atomic-write.js";
import { type ChildResult, runChild } from "../../../core/base/child-process.js";
import { sha256 } from "../../../core/base/digest.js";
import { failure, invalid, refusal } from "../../../core/base/errors.js";
import { findProgram } from "../../../core/base/find-program.js";
import { inheritedDescriptors } from "../../../core/base/inherited-descriptors.js";
import { isInside } from "../../../core/base/paths.js";
import { isSystemPath, SYSTEM_FOLDERS } from "../profile/host-programs.js";
import { statIfReachable } from "../profile/path-rules.js";
import {
  type Limits,
  type Mount,
  type SandboxedCommand,
  type SandboxHost,
  type SandboxProfile,
  unavailable,
} from "../profile/profile.js";
import type { LimitGaps } from "./backends.js";
import { seccompFilter } from "./seccomp.js";

const O_PATH = 0o10000000;
const TMP_BYTES = 2 * 1024 ** 3;
const PROBE_TIMEOUT_MS = 10_000;
/** The parts of /etc that programs need in order to load, and those that name lookups and TLS need. */
const SYSTEM_FILES = ["/etc/alternatives", "/etc/ld.so.cache"];
const NETWORK_FILES = ["/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ca-certificates"];
const RED_HAT_CERTIFICATES = ["/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem"];
const INSTALL_FIX =
  'Install it ("apt install bubblewrap", "dnf install bubblewrap"), or set agents.defaults.sandbox.backend to "docker" or "podman".';
const NAMESPACE_FIX =
  'Allow unprivileged user namespaces (on Ubuntu, with an AppArmor profile for bwrap), or set agents.defaults.sandbox.backend to "docker" or "podman".';

/** Runs a command under bubblewrap. Whether bubblewrap works at all is asked only after a run that may not have started. */
export async function runInBubblewrap(
  profile: SandboxProfile,
  command: SandboxedCommand,
  host: SandboxHost,
): Promise<ChildResult> {
  const program = findBubblewrap(host, profile.mounts);
  const result = await launch(program, profile, command, host);
  if (result.ending !== "exited" || result.exitCode === 0 || result.stdout !== "") return result;
  await probe(program, host);
  if (result.exitCode !== 1 || !result.stderr.startsWith("bwrap: ")) return result;
  throw failure(
    "sandbox_failed",
    "bubblewrap could not set up the sandbox's folders.",
    'Check the mounts in "skillmoat sandbox explain".',
  );
}

/** Throws `sandbox_unavailable`, with the fix, unless bubblewrap can start a sandbox here. */
export async function checkBubblewrap(host: SandboxHost): Promise<void> {
  await probe(findBubblewrap(host, []), host);
}

/** The limits that resource limits cannot enforce on this machine, each with the reason. */
export function bubblewrapGaps(): LimitGaps {
  if (process.getuid?.() === 0) return { processes: "the kernel exempts root" };
  const [major = 0, minor = 0] = os.release().split(".").map(Number);
  return major * 1000 + minor < 5014 ? { processes: "Linux before 5.14 counts the user's other processes too" } : {};
}

export function findBubblewrap(host: SandboxHost, mounts: readonly Mount[]): string {
  if (process.platform !== "linux")
    throw unavailable("bubblewrap", "it runs only on Linux", "Set agents.defaults.sandbox.backend to another.");
  // A `bwrap` that an earlier command left in a writable folder would run on the host.
  const isTrusted = (folder: string): boolean =>
    isSystemPath(folder) || !mounts.some((mount) => mount.access === "rw" && isInside(mount.source, folder));
  const program = findProgram("bwrap", { PATH: (host.env.PATH ?? "").split(":").filter(isTrusted).join(":") });
  if (program === undefined) throw unavailable("bubblewrap", "bwrap is not on PATH", INSTALL_FIX);
  return program;
}

async function probe(program: string, host: SandboxHost): Promise<void> {
  const { exitCode, stderr } = await launch(
    program,
    bareWith([]),
    { argv: ["true"], env: {}, timeoutMs: PROBE_TIMEOUT_MS },
    host,
  );
  if (exitCode !== 0)
    throw unavailable("bubblewrap", stderr.split("\n")[0] || `bwrap exited with code ${exitCode}`, NAMESPACE_FIX);
}

type Confinement = Pick<SandboxProfile, "mounts" | "cwd" | "searchPath" | "programDirs" | "network" | "limits">;

function bareWith(mounts: Mount[]): Confinement {
  const limits = { memoryBytes: undefined, processes: undefined };
  return { mounts, cwd: "/", searchPath: "/usr/bin:/bin", programDirs: [], network: "none", limits };
}

/** Runs one of skillmoat's own scripts with these mounts and the system's programs. */
export function runBare(mounts: Mount[], command: SandboxedCommand, host: SandboxHost): Promise<ChildResult> {
  return launch(findBubblewrap(host, mounts), bareWith(mounts), command, host);
}

async function launch(program: string, profile: Confinement, command: SandboxedCommand, host: SandboxHost): Promise<ChildResult> {
  const filter = seccompFilter();
  if (filter === undefined) throw unavailable("bubblewrap", `there is no system call filter for ${process.arch}`, INSTALL_FIX);
  const descriptors: (Uint8Array | number | undefined)[] = [];
  const pass = (item: Uint8Array | number): string => String(2 + descriptors.push(item));
  const passFile = (content: string | Buffer): string => pass(openWithContent(host, content));
  // Releases differ in their options, and reading the program's text is far quicker than asking it.
  const programText = fs.readFileSync(program);
  const byDescriptor = programText.includes("--ro-bind-fd");
  const tmpfs = (target: string): string[] => [
    ...(programText.includes("--size") ? ["--size", `${TMP_BYTES}`] : []),
    "--tmpfs",
    target,
  ];
  const mountOptions = (mount: Mount): string[] => {
    if (mount.access === "hidden")
      return mount.kind === "file" ? ["--ro-bind", "/dev/null", mount.target] : ["--tmpfs", mount.target];
    if (mount.overlay) return ["--overlay-src", mount.source, "--overlay", mount.overlay.upper, mount.overlay.work, mount.target];
    const option = mount.access === "ro" ? "--ro-bind" : "--bind";
    return byDescriptor ? [`${option}-fd`, pass(openExactly(mount.source)), mount.target] : [option, mount.source, mount.target];
  };

  try {
    const env = { PATH: [...profile.programDirs, profile.searchPath].join(":"), HOME: "/tmp", LANG: "C.UTF-8", ...command.env };
    const covers = profile.mounts.filter((mount) => mount.access === "hidden" && mount.kind === "folder");
    const options = [
      ...["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"],
      ...["--seccomp", passFile(filter), "--proc", "/proc", "--dev", "/dev", ...tmpfs("/tmp")],
      ...[...SYSTEM_FOLDERS, "/etc/localtime"].flatMap(mirrorOptions),
      ...[...SYSTEM_FILES, ...(profile.network === "all" ? [...NETWORK_FILES, ...RED_HAT_CERTIFICATES] : [])].flatMap((file) => [
        "--ro-bind-try",
        file,
        file,
      ]),
      ...(profile.network === "all"
        ? ["--share-net"]
        : ["--file", passFile("127.0.0.1 localhost sandbox\n::1 localhost\n"), "/etc/hosts"]),
      ...["--file", passFile(`sandbox:x:${process.getuid?.()}:${process.getgid?.()}::/tmp:/bin/sh\n`), "/etc/passwd"],
      ...profile.mounts.flatMap(mountOptions),
      ...[...covers.map((mount) => mount.target), "/"].flatMap((target) => ["--remount-ro", target]),
      ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
      ...["--chdir", profile.cwd],
    ];
    if (options.some((option) => option.includes("\0"))) {
      throw invalid("invalid_argument", "A path or variable for the sandbox holds a NUL byte.", "Remove it.");
    }
    // The options travel through a pipe, where no other process can read a secret, and bwrap itself gets no variables.
    const argv = [
      program,
      "--args",
      pass(Buffer.from(`${options.join("\0")}\0`)),
      "--",
      ...limiter(profile.limits),
      ...command.argv,
    ];
    // bwrap hands on what it inherits, and an open file or folder would be a way out of the sandbox.
    for (const open of inheritedDescriptors()) descriptors[open - 3] ??= fs.openSync("/dev/null", "r");
    return await runChild({ ...command, argv, cwd: "/", env: {}, descriptors });
  } finally {
    for (const item of descriptors) if (typeof item === "number") fs.closeSync(item);
  }
}

/** Opening a kept file is much quicker than setting up a pipe. Not for secrets. */
function openWithContent(host: SandboxHost, content: string | Buffer): number {
  const file = path.join(host.sandboxesDir, ".files", sha256(content));
  if (statIfReachable(file)?.size !== Buffer.byteLength(content)) writeAtomically(file, content);
  return fs.openSync(file, "r");
}

/** Holds on to the very file that was judged, so that swapping it for a link before the mount gains nothing. */
function openExactly(realPath: string): number {
  const descriptor = fs.openSync(realPath, O_PATH);
  if (fs.readlinkSync(`/proc/self/fd/${descriptor}`) === realPath) return descriptor;
  fs.closeSync(descriptor);
  throw refusal(
    "path_changed",
    `${realPath} became a link while the sandbox was being set up.`,
    "Check it, then run the command again.",
  );
}

function mirrorOptions(folder: string): string[] {
  const stats = statIfReachable(folder);
  if (stats === undefined) return [];
  return stats.isSymbolicLink() ? ["--symlink", fs.readlinkSync(folder), folder] : ["--ro-bind", folder, folder];
}

/** The data limit, unlike the one on address space, leaves alone the huge reservations that JavaScript engines make. */
function limiter({ memoryBytes, processes }: Limits): string[] {
  const steps = [
    ...(memoryBytes === undefined ? [] : [`ulimit -d ${Math.ceil(memoryBytes / 1024)}`]),
    // bash calls the process limit -u, and dash calls it -p.
    ...(processes === undefined || bubblewrapGaps().processes ? [] : [`ulimit -u ${processes} || ulimit -p ${processes}`]),
  ];
  // Setting a limit fails only where a lower one holds already.
  return ["/bin/sh", "-c", `{ ${[":", ...steps].join("; ")}; } 2>/dev/null; exec "$@"`, "sandbox"];
}
