import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { type ChildResult, runChild } from "../../../core/base/child-process.js";
import { isExecutableFile } from "../../../core/base/find-program.js";
import { SYSTEM_FOLDERS } from "../profile/machine-programs.js";
import { type Mount, type SandboxedCommand, type SandboxProfile, unavailable } from "../profile/profile.js";
import { listenOnLoopback } from "./loopback-proxy.js";
import { proxyVariables } from "./proxy-settings.js";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";
const FIX = 'Set agents.defaults.sandbox.backend to "docker" or "podman".';
const SYSTEM_DATA = ["/private/etc/ssl", "/private/var/db/timezone", "/private/var/db/dyld", "/private/var/select", "/dev/fd"];
const SYSTEM_FILES = ["/", "/private/etc/hosts", "/private/etc/localtime", "/dev/random", "/dev/urandom", "/dev/zero"];
const NETWORK_SERVICES = [
  "com.apple.SystemConfiguration.configd",
  "com.apple.SystemConfiguration.DNSConfiguration",
  "com.apple.trustd.agent",
];

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
const subpaths = (folders: readonly string[]): string => folders.map((folder) => `(subpath ${quoted(folder)})`).join(" ");

/** The profile in Seatbelt's language, where a later rule beats an earlier one. Nothing is mounted: paths stay the host's. */
export function seatbeltPolicy(profile: SandboxProfile, tempDir: string, proxyPort?: number): string {
  const network = [
    '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))',
    "(allow network-bind network-inbound (local ip))",
    "(allow system-socket)",
    `(allow mach-lookup ${NETWORK_SERVICES.map((name) => `(global-name ${quoted(name)})`).join(" ")})`,
  ];
  return [
    "(version 1)",
    "(deny default)",
    "(allow process-exec process-fork sysctl-read file-read-metadata)",
    // These would show the arguments and environment of the user's other processes.
    '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
    // The default denial leaves this open, and it shows them too.
    "(deny process-info*)",
    "(allow signal process-info* (target same-sandbox))",
    // F_MAKECOMPRESSED and F_TRANSFEREXTENTS alter a file through a read-only descriptor.
    "(deny system-fcntl (fcntl-command 80 110))",
    '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
    `(allow file-read* ${subpaths([...SYSTEM_FOLDERS, ...SYSTEM_DATA])} ${SYSTEM_FILES.map((file) => `(literal ${quoted(file)})`).join(" ")})`,
    `(allow file-read* file-write* ${subpaths([tempDir, "/dev/null", "/dev/fd"])})`,
    ...(profile.network === "all" ? network : []),
    ...(proxyPort === undefined ? [] : [`(allow network-outbound (remote tcp4 "localhost:${proxyPort}"))`]),
    ...profile.mounts.flatMap(mountRules),
    ...profile.forbidden.map((file) => `(deny file-write* ${subpaths([file])})`),
  ].join("\n");
}

function mountRules({ source, access }: Mount): string[] {
  const tree = subpaths([source]);
  // Metadata stays readable, as a shown folder may lie below a hidden one.
  if (access === "hidden") return [`(deny file-read-data file-read-xattr file-write* ${tree})`];
  const readable = `(allow file-read* file-read-data file-read-xattr ${tree})`;
  if (access === "ro") return [readable, `(deny file-write* ${tree})`];
  return [readable, `(allow file-write* ${tree})`, `(deny file-write-unlink (literal ${quoted(source)}))`];
}

export async function checkSeatbelt(): Promise<void> {
  if (process.platform !== "darwin" || !isExecutableFile(SANDBOX_EXEC)) throw unavailable("Seatbelt", "it needs macOS", FIX);
  const { exitCode, stderr } = await runChild({
    argv: [SANDBOX_EXEC, "-p", "(version 1)(allow default)", "/usr/bin/true"],
    cwd: "/",
    env: {},
  });
  if (exitCode !== 0) throw unavailable("Seatbelt", stderr, FIX);
}

export async function runInSeatbelt(profile: SandboxProfile, command: SandboxedCommand): Promise<ChildResult> {
  if (process.platform !== "darwin") await checkSeatbelt();
  const tempDir = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-")));
  const proxy = command.egress && (await listenOnLoopback(command.egress));
  try {
    const env = {
      PATH: [...profile.programDirs, profile.searchPath].join(":"),
      HOME: profile.state && profile.home?.isPrivate ? profile.home.path : tempDir,
      TMPDIR: tempDir,
      LANG: "en_US.UTF-8",
      ...command.env,
    };
    if (proxy) Object.assign(env, proxyVariables(proxy.address, { takesLoopback: true }));
    const argv = [SANDBOX_EXEC, "-p", seatbeltPolicy(profile, tempDir, proxy?.port), "--", ...command.argv];
    const result = await runChild({ ...command, argv, cwd: profile.cwd, env });
    if (result.exitCode !== 0 && result.stderr.startsWith("sandbox-exec: ")) await checkSeatbelt();
    return result;
  } finally {
    proxy?.close();
    fs.rmSync(tempDir, { recursive: true, force: true });
  }
}
