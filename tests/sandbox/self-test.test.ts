import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { runChild } from "../../src/core/base/child-process.js";
import { findProgram } from "../../src/core/base/find-program.js";
import { requireBackend } from "../../src/guard/sandbox/backends/backends.js";
import { MKTEMP } from "../../src/guard/sandbox/backends/seatbelt.js";
import { seatbeltPolicy } from "../../src/guard/sandbox/backends/seatbelt-policy.js";
import { bareProfile, requireSelfTest, runSelfTest } from "../../src/guard/sandbox/backends/self-test.js";
import { has } from "../support/parts.js";
import { createWorld } from "../support/world.js";

function machineOf(files = {}) {
  const world = createWorld({ files: { "home/diary.txt": "private", ...files } });
  return { env: world.env, sandboxesDir: world.at("sandboxes"), world };
}

const failures = (checks) => checks.filter(({ ok }) => !ok).map(({ name }) => name);
const unconfined = {
  name: "seatbelt",
  run: ({ cwd }, { argv: [name, ...args] }, { env }) => runChild({ argv: [findProgram(name, env), ...args], cwd, env: {} }),
};
const bubblewrap = requireBackend("bubblewrap");
/** Bubblewrap, with one fault in how it follows a profile. */
const faulty = (change) => ({
  name: "bubblewrap",
  run: (profile, command, machine) => bubblewrap.run({ ...profile, ...change(profile, machine) }, command, machine),
});
const swapAccess = (from, to) => (profile) => ({
  mounts: profile.mounts.map((mount) => (mount.role === "private" && mount.access === from ? { ...mount, access: to } : mount)),
});

it("the self-test fails with no confinement, and the sandbox is then refused", async () => {
  const machine = machineOf();
  expect(failures(await runSelfTest(unconfined, machine))).toEqual([
    "a write elsewhere is refused",
    "other files are hidden",
    "the home folder is hidden",
    "this machine's ports are closed",
  ]);
  for (const _attempt of ["first", "second"]) {
    await expect(requireSelfTest(unconfined, machine, [])).rejects.toMatchObject({ code: "sandbox_unavailable" });
  }
});

describe.skipIf(!has("bubblewrap", "git"))("the self-test, through bubblewrap", () => {
  const showHome = ({ mounts }, { env }) => ({
    mounts: [{ source: env.HOME, target: env.HOME, access: "ro", kind: "folder", role: "tools" }, ...mounts],
  });

  it.each([
    ["a write elsewhere is refused", swapAccess("ro", "rw")],
    ["other files are hidden", swapAccess("hidden", "ro")],
    ["its own folder can be written", swapAccess("rw", "ro")],
    ["the home folder is hidden", showHome],
    ["this machine's ports are closed", () => ({ network: "all" })],
  ])("notices when it is not true that %s", async (name, change) => {
    expect(failures(await runSelfTest(faulty(change), machineOf()))).toEqual([name]);
  });

  it("takes a Node that does not start as a failure, and a git that does not as a warning", async () => {
    const noNode = {
      name: "bubblewrap",
      run: (profile, command, machine) => bubblewrap.run(profile, { ...command, argv: ["absent"] }, machine),
    };
    await expect(requireSelfTest(noNode, machineOf(), [])).rejects.toThrow(/node starts \(.*absent/);
    const noGit = faulty(() => ({ searchPath: "/nowhere" }));
    expect(failures(await runSelfTest(noGit, machineOf()))).toEqual(["git starts"]);
    await requireSelfTest(noGit, machineOf(), []);
  });

  it("remembers a pass until a condition changes, or a later test fails", async () => {
    const machine = machineOf();
    const broken = { ...unconfined, name: "bubblewrap" };
    await requireSelfTest(bubblewrap, machine, ["one"]);
    await requireSelfTest(broken, machine, ["one"]);
    await expect(requireSelfTest(broken, machine, ["two"])).rejects.toThrow("self-test");
    await expect(requireSelfTest(broken, machine, ["one"])).rejects.toThrow("self-test");
  });

  it("is part of doctor", () => {
    const { world } = machineOf({ "bin/docker": "#!/bin/sh\nexit 1\n", "bin/podman": "#!/bin/sh\nexit 1\n" });
    const { selfTest } = world.json("doctor");
    expect([selfTest.length, failures(selfTest)]).toEqual([7, []]);
    const { findings } = world.cli(["--json", "doctor"], { env: { TMPDIR: world.at("absent") } }).json;
    expect(findings).toContainEqual(expect.objectContaining({ code: "sandbox_self_test", severity: "error" }));
  });
});

describe("Seatbelt", () => {
  const policyWith = (network, proxy) =>
    seatbeltPolicy({ ...bareProfile("seatbelt"), network }, { tempDir: "/t", toolsDir: "/b", proxy });

  it("opens the certificate service only with a grant, and never the keychain, preferences, other apps or /tmp", () => {
    const policies = [
      policyWith("none"),
      policyWith("none", { port: 1, hasHosts: false }),
      policyWith("none", { port: 1, hasHosts: true }),
      policyWith("all"),
    ];
    expect(policies.map((policy) => policy.includes("trustd"))).toEqual([false, false, true, true]);
    for (const policy of policies) {
      expect(policy).not.toMatch(/SecurityServer|securityd|cfprefs|launchservices|appleevent|\/tmp"|localhost:\*/);
      for (const rule of policy.split("\n")) expect(rule.split("(").length, rule).toBe(rule.split(")").length);
    }
  });

  it("has a mktemp that keeps to TMPDIR unless it is given a template", () => {
    const { world } = machineOf({ "temp/": "", mktemp: MKTEMP });
    const mktemp = (...args) =>
      execFileSync("/bin/sh", [world.at("mktemp"), ...args], { env: { TMPDIR: world.at("temp") }, encoding: "utf8" }).trim();
    expect(mktemp()).toMatch(`${world.at("temp")}/tmp.`);
    const folder = mktemp("-d", "-t", "my job");
    expect([folder.startsWith(world.at("temp/my job.")), fs.statSync(folder).isDirectory()]).toEqual([true, true]);
    expect(mktemp("-d", world.at("ws/aXXXXXX"))).toMatch(world.at("ws/a"));
  });
});
