import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { has } from "../support/parts.js";
import { asOrdinaryUser, typedSkill } from "../support/typed-skills.js";
import { describeTree, draftWorld, hasOverlays } from "./world.js";

describe.skipIf(!hasBubblewrap)("try", () => {
  it("passes the command's output and exit code on, and shows the draft on stderr", () => {
    const world = draftWorld({ a: "a" });
    const { status, stdout, stderr } = world.cli(["try", "--", "sh", "-c", "echo out; rm a; exit 9"], { cwd: world.project });
    expect([status, stdout, world.tree()]).toEqual([9, "out\n", { a: "a" }]);
    expect(stderr).toMatch(
      /^Draft of ~\/p: 1 deleted\n! It DELETES 1 file.*DELETED {2}a .*To apply: {2}skillmoat apply run_\w+\n$/s,
    );
  });

  it("applies at once only after exit 0, and modifies or deletes only when that is allowed", () => {
    const world = draftWorld({ "d/a": "a" });
    const status = (script, ...flags) => world.run("try", "--apply", ...flags, "--command", script).status;
    expect([status("touch b; false"), status("echo x >d/a"), status("rm d/a"), world.tree()]).toEqual([
      1,
      3,
      3,
      { "d/": "", "d/a": "a" },
    ]);
    expect([status("mv d e; touch b"), world.tree()]).toEqual([0, { b: "", "e/": "", "e/a": "a" }]);
    expect([status("rm -r e", "--allow-destructive"), world.tree()]).toEqual([0, { b: "" }]);
    expect([world.run("undo").status, world.run("undo").status, world.tree()]).toEqual([0, 0, { "d/": "", "d/a": "a" }]);
  });

  it.each([
    ["~/.ssh", 3, "credentials"],
    ["/", 3, "the system"],
    ["/etc", 3, "the system"],
    [".git/hooks", 3, "git's hooks"],
    [".claude", 3, "an agent's hooks"],
    ["a", 2, "not a folder"],
    ["nowhere", 2, "not a folder"],
  ])("makes no draft of %s", (folder, code, reason) => {
    const world = draftWorld({ a: "a", ".git/hooks/": "", ".claude/": "" }, { more: { "home/.ssh/": "" } });
    const { status, stdout } = world.run("try", "--folder", folder, "--", "true");
    expect([status, stdout, world.json("runs", "list").runs]).toEqual([code, expect.stringContaining(reason), []]);
  });

  it("refuses without a sandbox, and never runs on the host", () => {
    const world = draftWorld({ a: "a" });
    world.env.PATH = world.at("bin");
    const { status, json } = world.run("try", "--", "/bin/rm", "a");
    expect([status, json.hint, world.tree()]).toEqual([3, expect.stringContaining("apt install bubblewrap"), { a: "a" }]);
  });
});

describe.skipIf(!hasBubblewrap)("a session's draft", () => {
  it("can't go with --host, and ends with the session", () => {
    const world = draftWorld();
    expect(world.run("exec", "--folder", ".", "--host", "--", "true").status).toBe(2);
    const { id } = world.exec("mkdir made", "--folder", ".").draft;
    expect(world.exec("pwd", "--cwd", "made").stdout).toBe(`${world.file("made")}\n`);
    world.json("sessions", "end", "main");
    expect([world.exec("true").where, world.json("apply", id).status]).toEqual(["host", "success"]);
  });

  it("keeps a narrower folder's changes when a wider one joins", () => {
    const world = draftWorld({ "sub/a": "a" });
    world.exec("echo 1 >inner", "--folder", "sub");
    const { stdout, draft } = world.exec("cat sub/inner; echo 2 >outer; rm sub/a", "--folder", ".");
    world.json("apply", draft.id);
    expect([stdout, world.tree()]).toEqual(["1\n", { outer: "2\n", "sub/": "", "sub/inner": "1\n" }]);
  });

  it("has its commands take turns", async () => {
    const world = draftWorld({ n: "" });
    const append = () =>
      world.start(["exec", "--json", "--folder", world.project, "--command", 'n=$(cat n); sleep 0.1; printf "x$n" >n']).done;
    const ids = new Set((await Promise.all([append(), append(), append()])).map(({ json }) => json.draft.id));
    world.json("apply", ...ids);
    expect(world.tree()).toEqual({ n: "xxx" });
  });

  it("notices an edit that the person made while the command ran", async () => {
    const world = draftWorld({ a: "old" });
    const running = world.start(["try", "--folder", world.project, "--command", "echo draft >>a; echo ready; read _"]);
    await expect.poll(() => running.output.stdout, { timeout: 30_000 }).toBe("ready\n");
    world.write({ "home/p/a": "mine" });
    running.child.stdin.end("\n");
    const [id] = /run_\w+/.exec((await running.done).stderr);
    expect([world.run("apply", id).status, world.tree()]).toEqual([3, { a: "mine" }]);
  });

  it("survives a kill in mid-command", async () => {
    const world = draftWorld();
    const running = world.start(["exec", "--folder", world.project, "--command", "echo kept >a; echo ready; sleep 60"]);
    await expect.poll(() => running.output.stdout, { timeout: 30_000 }).toBe("ready\n");
    running.child.kill("SIGKILL");
    await running.done;
    expect(world.listed(world.json("runs", "diff", world.json("runs", "list").runs[0].id))).toEqual(["added a"]);
    expect(world.exec("cat a").stdout).toBe("kept\n");
  });

  it("is checked against the protected paths again at apply", () => {
    const world = draftWorld();
    const { id } = world.try("mkdir extra; echo x >extra/SKILL.md; echo y >plain").draft;
    world.setConfig({ skills: { load: { extraDirs: [world.file("extra")] } } });
    expect([world.run("apply", id).status, world.tree()]).toEqual([3, {}]);
    expect(world.json("runs", "diff", id).withheld).toEqual([
      { path: world.file("extra"), reason: "it belongs to a skill root" },
    ]);
    expect([world.run("apply", id).status, world.tree()]).toEqual([0, { plain: "y\n" }]);
  });

  it.each(["auto", "copy"])("keeps a file whose name is not UTF-8, and its folder, by the method %s", (method) => {
    const world = draftWorld({ "d/a": "a" }, { config: { drafts: { method } } });
    const gbk = Buffer.concat([Buffer.from(world.file("d/")), Buffer.from([0xd6, 0xd0])]);
    fs.writeFileSync(gbk, "kept");
    const { draft } = world.try("rm -r d; touch $'\\xce\\xc4'");
    expect(draft.withheld.map(({ reason }) => reason)).toContain("its name is not UTF-8");
    expect([world.json("apply", draft.id).status, fs.readFileSync(gbk, "utf8"), fs.existsSync(world.file("d/a"))]).toEqual([
      "success",
      "kept",
      false,
    ]);
  });

  it.each(["auto", "copy"])("works in folders without write permission for an ordinary user, by the method %s", (method) => {
    const world = draftWorld({ "locked/a": "a", "doomed/b": "b" }, { config: { drafts: { method } } });
    const run = (...args) => asOrdinaryUser(world, ["--json", ...args]).json;
    run("runs", "list");
    for (const name of ["locked", "doomed"]) fs.chmodSync(world.file(name), 0o555);
    onTestFinished(() => void spawnSync("chmod", ["-R", "u+w", world.root]));
    const before = describeTree(world.project);
    const script =
      "umask 022; chmod u+w locked doomed; echo new >locked/a; touch locked/c; rm -r doomed; mkdir -p go/mod; touch go/mod/f; chmod 555 locked go/mod go";
    expect(run("apply", run("try", "--folder", world.project, "--command", script).draft.id).status).toBe("success");
    expect(describeTree(world.project)).toMatchObject({
      locked: "555 folder",
      "locked/a": "644 new\n",
      "go/mod": "555 folder",
      "go/mod/f": "644 ",
    });
    expect([run("undo").status, describeTree(world.project)]).toEqual(["success", before]);
  });
});

describe.skipIf(!hasBubblewrap)("undo of a draft", () => {
  it("never overwrites a later edit, and finishes once the way is clear", () => {
    const world = draftWorld({ modified: "old", deleted: "old", plain: "old" });
    world.try("echo new >modified; echo new >plain; mkdir d; echo new >d/added; rm deleted", "--apply", "--allow-destructive");
    world.write({ "home/p/modified": "NEW\n", "home/p/d/added": "NEW\n", "home/p/deleted": "mine" });
    const { status, json } = world.run("undo");
    expect([status, json.errors.map(({ reason }) => reason)]).toEqual([1, ["target_exists", "edited_since", "edited_since"]]);
    expect(world.tree()).toEqual({ modified: "NEW\n", "d/": "", "d/added": "NEW\n", deleted: "mine", plain: "old" });
    for (const name of ["modified", "d/added", "deleted"]) fs.rmSync(world.file(name));
    expect([world.run("undo").status, world.tree()]).toEqual([0, { modified: "old", deleted: "old", plain: "old" }]);
    expect(fs.readdirSync(`${world.stateDir}/kept`)).toEqual([]);
  });
});

describe.skipIf(!hasBubblewrap)("limits", () => {
  it.each([
    ["maxCopyBytes", 10],
    ["maxCopyFiles", 2],
  ])("refuses a copy past %s before it copies, and the session goes on without that folder", (key, limit) => {
    const world = draftWorld(
      { a: "123456", b: "123456", c: "" },
      { config: { drafts: { method: "copy", [key]: limit } }, more: { "home/small/": "" } },
    );
    world.exec("true", "--folder", "~/small");
    const { status, json } = world.run("exec", "--folder", ".", "--", "true");
    expect([status, json.reason]).toEqual([3, expect.stringContaining(`drafts.${key}`)]);
    expect(execFileSync("find", [world.stateDir, "-name", "a"], { encoding: "utf8" })).toBe("");
    expect(world.exec("pwd").stdout).toBe(`${world.at("home/small")}\n`);
  });

  it.skipIf(!has("root") || !hasOverlays)("copies where a mount lies below the folder, unless an overlay is demanded", () => {
    const world = draftWorld({ "disk/": "" });
    execFileSync("mount", ["-t", "tmpfs", "none", world.file("disk")]);
    try {
      world.write({ "home/p/disk/a": "a" });
      expect([world.try("mv disk/a b; echo c >disk/c", "--apply").exitCode, world.tree()]).toEqual([
        0,
        { b: "a", "disk/": "", "disk/c": "c\n" },
      ]);
      world.setConfig({ drafts: { method: "overlay" } });
      expect(world.try("true").reason).toContain("no mount below");
    } finally {
      execFileSync("umount", [world.file("disk")]);
    }
  });

  it("prunes old kept files for room, but not the latest undo nor a draft that waits", () => {
    const big = "x".repeat(600);
    const world = draftWorld({ a: big, b: big, c: big }, { config: { drafts: { maxBytes: 1000 }, runs: { keepCount: 3 } } });
    const waiting = world.try("touch waits").draft.id;
    const applied = ["a", "b", "c"].map((name) => world.try(`rm ${name}`, "--apply", "--allow-destructive").draft.id);
    for (const _ of [1, 2, 3]) world.try("true");
    expect(fs.readdirSync(`${world.stateDir}/kept`)).toEqual([applied[2]]);
    expect([world.json("undo").status, world.json("apply", waiting).status, world.tree()]).toEqual([
      "success",
      "success",
      { c: big, waits: "" },
    ]);
  });

  it("stops a command whose draft outgrows the disk limit, and takes no more until it is discarded", () => {
    const world = draftWorld({}, { config: { drafts: { maxBytes: 1_000_000 } } });
    const { json, stderr } = world.run(
      "exec",
      "--folder",
      ".",
      "--command",
      "for n in $(seq 100); do head -c 20000000 /dev/zero >f$n; sleep 0.5; done",
    );
    expect([json.reason, stderr]).toEqual(["It was cancelled.", expect.stringContaining("drafts.maxBytes")]);
    expect(world.exec("true")).toMatchObject({ status: "denied", hint: expect.stringContaining("discard") });
    world.json("runs", "discard", json.draft.id);
    expect(world.exec("true").status).toBe("ran");
  });
});

describe.skipIf(!hasBubblewrap)("a typed skill that makes its own changes", () => {
  const MOVER = `const items = fs.readdirSync(input.target_dir).filter((name) => name.endsWith(".txt")).map((name) => ({
  source: path.join(input.target_dir, name), target: path.join(input.target_dir, "texts", name), action: input.preview_only ? "planned" : "moved" }));
if (!input.preview_only) { fs.mkdirSync(path.join(input.target_dir, "texts")); for (const { source, target } of items) fs.renameSync(source, target); }
print({ status: "success", items });`;

  it.each([
    ["an overlay or copy", {}, "exact"],
    ["a folder too large to copy", { drafts: { method: "copy", maxCopyFiles: 1 } }, "best_effort"],
  ])("can't exceed its preview, with %s", (_case, config, undo) => {
    const world = draftWorld({ "a.txt": "a", other: "o" }, { config, more: typedSkill("t", MOVER) });
    const preview = () => world.run("run", "t", "--target_dir", ".").json.run.id;
    const first = preview();
    world.write({ "home/p/late.txt": "l" });
    const before = world.tree();
    const { status, json } = world.run("apply", first);
    expect([status, json.errors, world.tree()]).toEqual([
      3,
      [{ reason: "guard_tripped", message: expect.stringContaining("late.txt") }],
      before,
    ]);

    const applied = world.run("apply", preview());
    expect([applied.json.run.undo, applied.stderr.includes("best effort"), world.tree()["texts/late.txt"]]).toEqual([
      undo,
      undo !== "exact",
      "l",
    ]);
    expect([world.json("undo").status, world.tree()]).toEqual(["success", before]);
  });

  it("works on a folder that was named through a link", () => {
    const world = draftWorld({ "a.txt": "a" }, { more: typedSkill("t", MOVER) });
    fs.symlinkSync(world.project, world.at("link"));
    expect(world.run("run", "t", "--target_dir", world.at("link"), "--apply").json.run.undo).toBe("exact");
    expect(world.tree()).toEqual({ "texts/": "", "texts/a.txt": "a" });
  });
});
