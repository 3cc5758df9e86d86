import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net, { type AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { type ChildResult, runChild } from "../../../core/base/child-process.js";
import { isExecutableFile } from "../../../core/base/find-program.js";
import { removeTree } from "../../../core/base/remove-tree.js";
import { type BackendMachine, type Egress, type SandboxedCommand, type SandboxProfile, unavailable } from "../profile/profile.js";
import { proxyVariables } from "./proxy-settings.js";
import { seatbeltPolicy } from "./seatbelt-policy.js";
import { bareProfile, requireSelfTest } from "./self-test.js";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";
const FIX = 'Set agents.defaults.sandbox.backend to "docker" or "podman".';

/**
 * Without a template, macOS's mktemp ignores TMPDIR and uses the per-user temporary folder, which the sandbox can't write. This
 * wrapper supplies a template.
 */
export const MKTEMP = `#!/bin/sh
prefix=tmp flags=
while getopts :dqut: flag; do
  case $flag in
    t) prefix=$OPTARG ;;
    d | q | u) flags="$flags -$flag" ;;
    *) exec /usr/bin/mktemp "$@" ;;
  esac
done
[ $# -lt "$OPTIND" ] || exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp $flags "$TMPDIR/$prefix.XXXXXXXXXX"
`;

/** Apple changes Seatbelt without notice, so each policy is tried once on each release of macOS before a command relies on it. */
export async function checkSeatbelt(machine: BackendMachine): Promise<void> {
  if (process.platform !== "darwin" || !isExecutableFile(SANDBOX_EXEC)) throw unavailable("Seatbelt", "it needs macOS", FIX);
  const policy = seatbeltPolicy(bareProfile("seatbelt"), { tempDir: "", toolsDir: "" });
  await requireSelfTest({ name: "seatbelt", run: launch }, machine, [policy, os.release(), process.execPath]);
}

export async function runInSeatbelt(
  profile: SandboxProfile,
  command: SandboxedCommand,
  machine: BackendMachine,
): Promise<ChildResult> {
  await checkSeatbelt(machine);
  return launch(profile, command);
}

async function launch(profile: SandboxProfile, command: SandboxedCommand): Promise<ChildResult> {
  const { egress } = command;
  const runDir = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-")));
  const proxy = egress && (await listenOnLoopback(egress));
  try {
    const tempDir = path.join(runDir, "tmp");
    const toolsDir = path.join(runDir, "bin");
    fs.mkdirSync(tempDir);
    fs.mkdirSync(toolsDir);
    fs.writeFileSync(path.join(toolsDir, "mktemp"), MKTEMP, { mode: 0o755 });
    const env = {
      PATH: [...profile.programDirs, toolsDir, profile.searchPath].join(":"),
      HOME: profile.state && profile.home?.isPrivate ? profile.home.path : tempDir,
      TMPDIR: tempDir,
      // Zsh and Apple's launchers of git and python3 each have a variable of their own for temporary files.
      TMPPREFIX: path.join(tempDir, "zsh"),
      xcrun_db: path.join(tempDir, "xcrun_db"),
      LANG: "en_US.UTF-8",
      ...command.env,
    };
    if (proxy) Object.assign(env, proxyVariables(proxy.address, { takesLoopback: true }));
    const proxyAccess = proxy && { port: proxy.port, hasHosts: egress?.hasHosts === true };
    const policy = seatbeltPolicy(profile, { tempDir, toolsDir, proxy: proxyAccess });
    return await runChild({ ...command, argv: [SANDBOX_EXEC, "-p", policy, "--", ...command.argv], cwd: profile.cwd, env });
  } finally {
    proxy?.close();
    removeTree(runDir);
  }
}

interface LoopbackProxy {
  port: number;
  /** For the proxy variables. It holds the password. */
  address: string;
  close(): void;
}

/** For a sandbox that shares this machine's network. Every local program can reach the port, so the proxy requires a password. */
export async function listenOnLoopback(egress: Egress): Promise<LoopbackProxy> {
  const login = `sandbox:${randomBytes(16).toString("hex")}`;
  const authorization = `Basic ${Buffer.from(login).toString("base64")}`;
  const server = net.createServer({ noDelay: true }, (socket) => egress.acceptProxied(socket, authorization));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { port, address: `http://${login}@127.0.0.1:${port}`, close: () => server.close() };
}
