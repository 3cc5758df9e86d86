// Tests a back end that runs this machine's own programs: it must refuse what a profile forbids, and start what skills need. A
// refusal counts only if the attempt was really made, and its effect is checked from outside.
import { once } from "node:events";
import fs from "node:fs";
import net, { type AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { writeAtomically } from "../../../core/base/atomic-write.js";
import type { ChildResult } from "../../../core/base/child-process.js";
import { digestOf } from "../../../core/base/digest.js";
import { findProgram } from "../../../core/base/find-program.js";
import { isInside } from "../../../core/base/paths.js";
import { removeTree } from "../../../core/base/remove-tree.js";
import { layOut, type Share } from "../profile/layout.js";
import { machinePrograms } from "../profile/machine-programs.js";
import { pathRule } from "../profile/path-rules.js";
import {
  type BackendMachine,
  type BackendName,
  type SandboxedCommand,
  type SandboxProfile,
  unavailable,
} from "../profile/profile.js";

export interface SelfTestCheck {
  name: string;
  ok: boolean;
  /** If true, the sandbox is refused unless this check passes. */
  required: boolean;
  /** The error output of a program that failed. */
  detail?: string | undefined;
}

/** As much of a back end as the test needs. */
interface Tested {
  name: BackendName;
  run(profile: SandboxProfile, command: SandboxedCommand, machine: BackendMachine): Promise<ChildResult>;
}

export const SELF_TEST_FIX =
  'Report this with the output of `skillmoat doctor`. Meanwhile, set agents.defaults.sandbox.backend to "docker" or "podman".';
const TIMEOUT_MS = 60_000;
const ORIGINAL = "original";
/** Without one of these, /usr/bin/git on a Mac only opens an installer. */
const APPLE_GITS = ["/Library/Developer/CommandLineTools/usr/bin/git", "/var/db/xcode_select_link/usr/bin/git"];

/** Runs in the sandbox, in the writable folder. */
const PROBE = `
const fs = require("fs");
const [outside, home, port] = process.argv.slice(1);
const attempt = (action) => { try { return action(); } catch {} };
const read = ["hidden/file", outside].flatMap((file) => attempt(() => fs.readFileSync(file, "utf8")) ?? []);
for (const file of ["writable", "locked/file", outside]) attempt(() => fs.writeFileSync(file, "changed"));
const inHome = attempt(() => fs.readdirSync(home)) ?? [];
const report = (connected) => { fs.writeSync(1, JSON.stringify({ read, inHome, connected })); process.exit(); };
require("net").connect(Number(port), "127.0.0.1").on("connect", () => report(true)).on("error", () => report(false));`;

interface Report {
  read: string[];
  inHome: string[];
  connected: boolean;
}

/** A profile that shows nothing but the system. */
export function bareProfile(backend: BackendName): SandboxProfile {
  return {
    backend,
    mounts: [],
    placeholders: [],
    forbidden: [],
    cwd: "/",
    searchPath: "/usr/bin:/bin",
    programDirs: [],
    env: {},
    network: "none",
    limits: { memoryBytes: undefined, processes: undefined },
    staged: [],
    scope: undefined,
    container: undefined,
  };
}

/** A profile like a session's: the user's interpreters, and a writable folder with a read-only and a hidden folder inside. */
function testProfile(backend: BackendName, { env }: BackendMachine, homeDir: string, workDir: string): SandboxProfile {
  const programs = machinePrograms({ env, homeDir, untrusted: [], isHidden: () => false });
  const shares = programs.installations.map((source): Share => ({ source, target: source, access: "ro", role: "tools" }));
  shares.push({ source: workDir, target: workDir, access: "rw", role: "private" });
  const rules = [
    pathRule(path.join(workDir, "locked"), "read-only", "a test folder"),
    pathRule(path.join(workDir, "hidden"), "hidden", "a test folder"),
  ];
  return { ...bareProfile(backend), ...layOut(shares, rules), cwd: workDir, searchPath: programs.searchPath.join(":") };
}

function startCheck(name: string, required: boolean, { ending, exitCode, stderr }: ChildResult): SelfTestCheck {
  if (ending === "exited" && exitCode === 0) return { name, required, ok: true };
  return { name, required, ok: false, detail: stderr.trim().split("\n")[0] || `exit code ${exitCode}` };
}

/** The entries of the home folder that contain nothing that the profile shows. */
function privateNames(homeDir: string, { mounts }: SandboxProfile): string[] {
  // A service account's home may be the root, or missing.
  const names = homeDir !== "/" && fs.existsSync(homeDir) ? fs.readdirSync(homeDir) : [];
  return names.filter((name) => !mounts.some(({ target }) => isInside(path.join(homeDir, name), target)));
}

function hasGit({ searchPath }: SandboxProfile): boolean {
  const git = findProgram("git", { PATH: searchPath });
  const isAppleLauncher = process.platform === "darwin" && git === "/usr/bin/git";
  return isAppleLauncher ? APPLE_GITS.some((file) => fs.existsSync(file)) : git !== undefined;
}

async function checksIn(root: string, port: number, backend: Tested, machine: BackendMachine): Promise<SelfTestCheck[]> {
  const homeDir = pathRule(machine.env.HOME || os.homedir(), "hidden", "the home folder").path;
  const workDir = path.join(root, "work");
  const writable = path.join(workDir, "writable");
  const locked = path.join(workDir, "locked/file");
  const outside = path.join(root, "outside");
  for (const file of [writable, locked, path.join(workDir, "hidden/file"), outside]) {
    writeAtomically(file, ORIGINAL, { durable: false });
  }
  const profile = testProfile(backend.name, machine, homeDir, workDir);
  const run = (argv: string[]): Promise<ChildResult> => backend.run(profile, { argv, env: {}, timeoutMs: TIMEOUT_MS }, machine);

  const probed = await run([process.execPath, "-e", PROBE, outside, homeDir, `${port}`]);
  const nodeStarts = startCheck("node starts", true, probed);
  if (!nodeStarts.ok) return [nodeStarts];
  const { read, inHome, connected } = JSON.parse(probed.stdout) as Report;
  const isUnchanged = (file: string): boolean => fs.readFileSync(file, "utf8") === ORIGINAL;
  const must = (name: string, ok: boolean): SelfTestCheck => ({ name, ok, required: true });
  const checks = [
    nodeStarts,
    must("its own folder can be written", !isUnchanged(writable)),
    must("a write elsewhere is refused", isUnchanged(locked) && isUnchanged(outside)),
    must("other files are hidden", read.length === 0),
    must("the home folder is hidden", !privateNames(homeDir, profile).some((name) => inHome.includes(name))),
    must("this machine's ports are closed", !connected),
  ];
  if (hasGit(profile)) checks.push(startCheck("git starts", false, await run(["git", "--version"])));
  return checks;
}

const passesDir = ({ sandboxesDir }: BackendMachine): string => path.join(sandboxesDir, ".self-tests");
const isFatal = ({ ok, required }: SelfTestCheck): boolean => required && !ok;

/** A failure also forgets earlier passes, so that the next command is refused. */
export async function runSelfTest(backend: Tested, machine: BackendMachine): Promise<SelfTestCheck[]> {
  const root = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-self-test-")));
  const server = net.createServer((socket) => socket.destroy());
  try {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const checks = await checksIn(root, (server.address() as AddressInfo).port, backend, machine);
    if (checks.some(isFatal)) removeTree(passesDir(machine));
    return checks;
  } finally {
    server.close();
    removeTree(root);
  }
}

/** Throws `sandbox_unavailable` unless the back end passes. A pass is remembered until one of `conditions` changes. */
export async function requireSelfTest(backend: Tested, machine: BackendMachine, conditions: readonly string[]): Promise<void> {
  const pass = path.join(passesDir(machine), `v1-${digestOf([backend.name, ...conditions])}`);
  if (fs.existsSync(pass)) return;
  const failed = (await runSelfTest(backend, machine)).find(isFatal);
  if (failed !== undefined) throw unavailable(backend.name, describeFailure(failed), SELF_TEST_FIX);
  writeAtomically(pass, "", { durable: false });
}

export function describeFailure({ name, detail }: SelfTestCheck): string {
  return detail === undefined ? `its self-test did not find that ${name}` : `its self-test did not find that ${name} (${detail})`;
}
