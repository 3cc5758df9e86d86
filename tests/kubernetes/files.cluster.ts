import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { TEST_IMAGE } from "../support/engines.js";
import { TOOLS_IMAGE, toolsRootFs } from "../support/images.js";
import { readTree, tempDir } from "../support/temp.js";
import { PATIENTLY, podWorld } from "./world.js";

const ODD_NAMES = [
  "空 格.txt",
  "line\nbreak",
  "back\\new",
  "-dash",
  "quote'\"$(x)",
  "a|b",
  `${"长".repeat(80)}/${"n".repeat(200)}`,
];

async function workspaceWorld(files, image = TEST_IMAGE) {
  const inWorkspace = Object.entries(files).map(([name, content]) => [`ws/${name}`, content]);
  const world = await podWorld({ sandbox: { workspaceAccess: "rw", docker: { image } }, files: Object.fromEntries(inWorkspace) });
  if (image === TOOLS_IMAGE) world.cluster.addImage(TOOLS_IMAGE, toolsRootFs);
  return world;
}

/** The workspace without the folders that stand in for protected ones. */
const treeOf = (folder) => Object.fromEntries(Object.entries(readTree(folder)).filter(([name]) => !/^(\.|skills\/)/.test(name)));

describe.each([
  ["BusyBox", TEST_IMAGE],
  ["GNU tools", TOOLS_IMAGE],
])("files, with %s", (_tools, image) => {
  it("cross both ways under any name, and only when they changed", async () => {
    const world = await workspaceWorld(
      { ...Object.fromEntries(ODD_NAMES.map((name) => [`in/${name}`, name])), still: "s", edited: "1" },
      image,
    );
    fs.writeFileSync(world.at("ws/in/large"), Buffer.alloc(5_000_001, "abc"));
    fs.symlinkSync(`${"far/".repeat(40)}away`, world.at("ws/link"));
    const identity = (file) => fs.statSync(world.at(file), { bigint: true }).ctimeNs;
    const before = identity("ws/still");
    const first = world.sh("cp -r in out; ln out/large out/twin; cp -P link link2; stat -c %i/%z still");
    expect(readTree(world.at("ws/out"))).toEqual({ ...readTree(world.at("ws/in")), twin: "abc".repeat(1_666_667) });
    expect(fs.readlinkSync(world.at("ws/link2"))).toBe(fs.readlinkSync(world.at("ws/link")));

    world.write({ "ws/edited": "2" });
    fs.rmSync(world.at("ws/in"), { recursive: true });
    world.write({ "ws/in": "now a file" });
    expect(world.sh("cat edited in; stat -c %i/%z still").stdout).toBe(`2now a file${first.stdout}`);
    expect(identity("ws/still")).toBe(before);
  });

  it("end up as after the same commands on this machine, whichever side makes each change", async () => {
    const world = await workspaceWorld({}, image);
    const local = tempDir();
    const name = fc.constantFrom("a", "b", "a/a", "a/b", "b/a", "a/a/a");
    const step = fc.oneof(
      fc.tuple(name, fc.nat(9)).map(([file, digit]) => `echo ${digit} >${file}`),
      name.map((file) => `mkdir -p ${file}`),
      name.map((file) => `rm -rf ${file}`),
      fc.tuple(name, name).map(([from, to]) => `[ -e ${to} ] || mv ${from} ${to}`),
    );
    for (const [isInPod, steps] of fc.sample(fc.tuple(fc.boolean(), fc.array(step, { minLength: 3 })), {
      seed: 7,
      numRuns: 16,
    })) {
      const script = `exec 2>/dev/null; ${steps.map((each) => `(${each})`).join("; ")}; true`;
      execFileSync("sh", ["-c", script], { cwd: local });
      if (isInPod) expect(world.sh(script).status).toBe("ran");
      else execFileSync("sh", ["-c", script], { cwd: world.workspace });
      expect(treeOf(world.workspace), script).toEqual(readTree(local));
    }
  });
});

describe("what comes back", () => {
  it("never replaces or removes a file that changed here meanwhile", async () => {
    const world = await workspaceWorld({ both: "old", removed: "old", "folder/old": "old" });
    const run = world.begin("echo pod | tee both new; rm -r removed folder; until [ -e /tmp/go ]; do sleep 0.1; done");
    await expect.poll(() => run.output.stdout, PATIENTLY).toBe("pod\n");
    world.write({ "ws/both": "mine", "ws/new": "mine", "ws/removed": "mine", "ws/folder/new": "mine" });
    world.inPod("touch /tmp/go");
    expect((await run.done).stderr).toContain("changed here while the command changed it in the pod");
    const tree = Object.entries(treeOf(world.workspace)).map(([name, text]) => `${name.replace(/_.*/, "")} ${text}`.trim());
    expect(tree.sort()).toEqual([
      ...["both mine", "both.conflict pod", "folder/", "folder/new mine", "new mine", "new.conflict pod", "removed mine"],
    ]);
    expect(world.sh("cat both new removed folder/new").stdout).toBe("mine".repeat(4));
  });

  it("is not lost under a file that another command brings in", async () => {
    const world = await workspaceWorld({ keep: "precious" });
    const run = world.begin("mv keep moved; echo started; until [ -e /tmp/go ]; do sleep 0.1; done");
    await expect.poll(() => run.output.stdout, PATIENTLY).toBe("started\n");
    world.write({ "ws/moved": "mine" });
    expect(world.sh("cat moved; touch /tmp/go").stdout).toBe("mine");
    await run.done;
    expect(Object.values(treeOf(world.workspace)).sort()).toEqual(["mine", "precious"]);
  });

  it("removes nothing when the pod's files can't be listed", async () => {
    const world = await workspaceWorld({ a: "a", "sub/b": "b" });
    // No program can name a path this long, so every listing fails.
    const deepen = `for i in $(seq 22); do mkdir up; mv deep up/${"d".repeat(200)}; mv up deep; done`;
    expect(world.sh(`mkdir deep; mv a deep; ${deepen}`)).toMatchObject({ status: "unknown" });
    expect(treeOf(world.workspace)).toEqual({ a: "a", "sub/": "", "sub/b": "b" });
  });

  it("replaces nothing after a file could not be written, and keeps what the command wrote", async () => {
    const world = await workspaceWorld({ a: "precious", "old/": "" });
    // Root can write any folder, but none that is mounted read-only.
    execFileSync("mount", ["--bind", "-o", "ro", world.at("ws/old"), world.at("ws/old")]);
    const result = world.sh("mv a old/a; echo new >a");
    execFileSync("umount", [world.at("ws/old")]);
    expect([result.status, treeOf(world.workspace)]).toEqual(["unknown", { a: "precious", "old/": "" }]);
    const [, kept] = /is in (\S+)\)/.exec(result.reason);
    expect(readTree(kept + world.workspace)).toEqual({ a: "new\n", "old/": "", "old/a": "precious" });
  });

  it("has no special file or set-id bit, and survives a closed folder", async () => {
    const world = await workspaceWorld({ "closed/kept": "k" });
    expect(world.sh("mkfifo pipe; echo x >tool; chmod 6755 tool; chmod 0 closed/kept closed").exitCode).toBe(0);
    expect(treeOf(world.workspace)).toEqual({ "closed/": "", "closed/kept": "k", tool: "x\n" });
    expect(fs.statSync(world.at("ws/tool")).mode & 0o7777).toBe(0o755);
  });

  it("is taken only where the command could write, and never through a link", async () => {
    const world = await workspaceWorld({ "skills/a/SKILL.md": "real", "sub/old": "o", "../outside/": "" });
    const run = world.begin("echo x >sub/new; echo started; until [ -e /tmp/go ]; do sleep 0.1; done", "--json");
    await expect.poll(() => world.cluster.pods()[0]?.status.phase, PATIENTLY).toBe("Running");
    await expect.poll(() => world.inPod("ls /workspace/sub || true"), PATIENTLY).toContain("new");
    // As if the pod had been broken into.
    world.inPod(`echo forged >/storage/mirror${world.workspace}/skills/a/SKILL.md`, "files");
    fs.rmSync(world.at("ws/sub"), { recursive: true });
    fs.symlinkSync(world.at("outside"), world.at("ws/sub"));
    world.inPod("touch /tmp/go");
    expect((await run.done).json).toMatchObject({ status: "unknown", reason: expect.stringContaining("not all of its changes") });
    expect([readTree(world.at("outside")), readTree(world.at("ws/skills/a"))]).toEqual([{}, { "SKILL.md": "real" }]);
  });

  it("removes nothing when a file was moved to a name that can't come back", async () => {
    const world = await workspaceWorld({ precious: "p" });
    expect(world.sh("mv precious \"$(printf 'bad\\377')\"")).toMatchObject({
      status: "unknown",
      reason: expect.stringContaining("UTF-8"),
    });
    expect(treeOf(world.workspace)).toEqual({ precious: "p" });
    expect(world.sh("cat precious")).toMatchObject({ status: "ran", stdout: "p" });
  });
});

it("sends no hidden file to the pod", async () => {
  const world = await podWorld({ files: { "home/.ssh/id": "hidden-marker", "home/kube": "", "home/note": "shown-marker" } });
  fs.writeFileSync(world.at("home/kube"), `${fs.readFileSync(world.cluster.kubeconfig)}\n# hidden-marker`);
  world.env.KUBECONFIG = world.at("home/kube");
  expect(world.sh("cat note kube .ssh/id", "--folder", world.home).stdout).toBe("shown-marker");
  expect(world.inPod("grep -rh -- -marker /storage", "files")).toBe("shown-marker\n");
});

it("shows a skill where it belongs after a command moved the folder around it", async () => {
  const world = await podWorld();
  const first = world.sh(
    `mv ~/.skillmoat ~/moved; mkdir -p ${world.skill}; echo fake >${world.skill}/SKILL.md`,
    "--skill",
    "demo",
  );
  expect(first.status).toBe("ran");
  expect(world.sh(`head -n 2 ${world.skill}/SKILL.md`, "--skill", "demo").stdout).toBe("---\nname: demo\n");
});

it("says when a file can't be sent for its name", async () => {
  const world = await workspaceWorld({ "d/plain": "" });
  fs.writeFileSync(Buffer.concat([Buffer.from(world.at("ws/d/")), Buffer.of(0xb1, 0xa8)]), "");
  expect(world.cli(["exec", "--", "ls", "d"])).toMatchObject({ stdout: "plain\n", stderr: expect.stringContaining("not UTF-8") });
  expect(world.cli(["try", "--folder", world.at("ws/d"), "--", "true"]).stderr).toContain("not UTF-8");
});
