// One suite for both methods and every back end. Its scripts need only what busybox has.
import fs from "node:fs";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { BACKENDS, canStart, startEngine, TEST_IMAGE } from "../support/engines.js";
import { readTree } from "../support/temp.js";
import { skillMd } from "../support/world.js";
import { age, describeTree, draftWorld, hasOverlays } from "./world.js";

const SETUPS = [
  ["bubblewrap", "overlay", hasOverlays],
  ["bubblewrap", "copy", canStart.bubblewrap],
  ["docker", "auto", canStart.docker],
  ["podman", "auto", canStart.podman],
  ["kubernetes", "auto", canStart.kubernetes],
].filter(([backend]) => BACKENDS.includes(backend));

for (const [backend, method, canRun] of SETUPS) {
  describe.skipIf(!canRun)(`a draft under ${backend}, by the method ${method}`, () => {
    let engine;
    beforeAll(async () => {
      if (backend !== "bubblewrap") engine = await startEngine(backend);
    });
    afterEach(() => engine?.clear());
    afterAll(() => engine?.stop());

    function worldWith(files, more) {
      const config = { drafts: { method }, agents: { defaults: { sandbox: { backend, docker: { image: TEST_IMAGE } } } } };
      const world = draftWorld(files, { config, more });
      engine?.attach(world);
      return world;
    }

    it("takes any wreckage at the real path, applies it, and undoes it exactly", () => {
      const world = worldWith({
        "a.txt": "a",
        "docs/旧.md": "old",
        "docs/deep/b": "b",
        "photo.png": "pixels",
        "run.sh": "echo",
        "empty/": "",
        swap: "file",
      });
      fs.symlinkSync("a.txt", world.file("link"));
      age(world.project);
      const before = describeTree(world.project, true);
      const script = `pwd; echo more >>a.txt; rm -r docs; mkdir docs pics bare; echo new >docs/新.md; mv photo.png pics/; chmod +x run.sh
        rmdir empty; rm swap; mkdir swap; echo in >swap/in; ln -sfn run.sh link`;
      const { stdout, draft } = world.try(script);
      expect([stdout, draft.folders, describeTree(world.project, true)]).toEqual([`${world.project}\n`, [world.project], before]);
      expect(world.listed(draft)).toEqual([
        ...["modified a.txt", "added bare", "deleted docs/deep/b", "added docs/新.md", "deleted docs/旧.md", "deleted empty"],
        ...["modified link", "renamed photo.png pics/photo.png", "modified run.sh", "deleted swap", "added swap/in"],
      ]);
      expect(draft.counts).toEqual({ added: 3, modified: 3, deleted: 4, renamed: 1 });
      expect(world.json("runs", "list").runs).toMatchObject([{ id: draft.id, skill: "", status: "previewed" }]);

      const inode = fs.statSync(world.file("photo.png")).ino;
      expect(world.json("apply", draft.id)).toMatchObject({
        status: "success",
        run: { status: "applied", sandbox: backend, undo: "exact" },
      });
      expect(world.tree()).toEqual({
        ...{ "a.txt": "amore\n", "bare/": "", "docs/": "", "docs/新.md": "new\n", link: "-> run.sh", "pics/": "" },
        ...{ "pics/photo.png": "pixels", "run.sh": "echo", "swap/": "", "swap/in": "in\n" },
      });
      expect([fs.statSync(world.file("run.sh")).mode & 0o111, fs.statSync(world.file("pics/photo.png")).ino]).toEqual([
        0o111,
        inode,
      ]);
      expect(world.json("undo").status).toBe("success");
      expect(describeTree(world.project, true)).toEqual(before);
    });

    it("is shared by a session's commands, shows the person's later edits, and starts afresh after an apply or a discard", () => {
      const world = worldWith({ mine: "1", gone: "x", "sub/keep": "k" }, { "home/other/o": "o" });
      const first = world.exec("echo one >new; echo s >sub/s", "--folder", "~/p").draft;
      world.write({ "home/p/mine": "edited", "home/p/sub/late": "late" });
      fs.rmSync(world.file("gone"));
      const second = world.exec("cat new mine sub/late; ls; echo two >~/p/more");
      expect([second.stdout, second.draft.id]).toEqual(["one\neditedlatemine\nnew\nsub\n", first.id]);
      expect(world.listed(second.draft)).toEqual(["added more", "added new", "added sub/s"]);
      expect(world.exec("ls", "--folder", "~/p", "--session", "another").stdout).toBe("mine\nsub\n");

      expect(world.exec("cp ~/p/new .", "--folder", "~/other").draft).toMatchObject({ id: first.id, counts: { added: 4 } });
      world.json("apply", first.id);
      expect(readTree(world.at("home/other"))).toEqual({ o: "o", new: "one\n" });
      const next = world.exec("rm o").draft;
      expect([next.id === first.id, next.changes]).toEqual([false, [{ path: world.at("home/other/o"), change: "deleted" }]]);
      expect(world.json("runs", "discard", next.id).run.status).toBe("discarded");
      expect(world.exec("ls")).toMatchObject({ stdout: "new\no\n", draft: { changes: [] } });
      expect(world.run("apply", next.id).status).toBe(3);
    });

    it("changes nothing if the person changed one of its files meanwhile", () => {
      const world = worldWith({ edited: "1", sameSize: "1", touched: "1", doomed: "1", "dir/a": "a", other: "o" });
      age(world.project);
      const { id } = world.exec(
        "for f in edited sameSize touched taken free; do echo draft >$f; done; rm -r doomed dir",
        "--folder",
        ".",
      ).draft;
      world.write({
        "home/p/edited": "mine",
        "home/p/sameSize": "2",
        "home/p/touched": "1",
        "home/p/doomed": "mine",
        "home/p/taken": "mine",
        "home/p/dir/b": "mine",
        "home/p/other": "mine",
      });
      fs.utimesSync(world.file("sameSize"), 1500000000, 1500000000);
      // A later command must not make those edits pass for what the draft started from.
      world.exec("true");
      const before = world.tree();
      const { status, json } = world.run("apply", id);
      const names = ["dir/b", "doomed", "edited", "sameSize", "taken"].map(world.file).join(", ");
      expect([status, json.error.message, world.tree()]).toEqual([
        3,
        `Changed by someone else since the draft was made: ${names}.`,
        before,
      ]);

      const part = world.run("apply", id, "--only", "free", "--only", "touched").json;
      expect(world.tree()).toEqual({ ...before, free: "draft\n", touched: "draft\n" });
      expect(world.listed(world.json("runs", "diff", part.rest.id))).toContain("modified edited");
    });

    it("keeps protected paths hidden or unwritable, and lets none that is new through", () => {
      const settings = { ".mcp.json": "{}", ".claude/settings.json": "{}", "sub/.codex/config.toml": "", ".bashrc": "" };
      const world = worldWith(settings, {
        "home/.ssh/id": "secret",
        "home/.bashrc": "rc",
        "home/.agents/skills/s/SKILL.md": skillMd("s"),
      });
      const before = readTree(world.home);
      const attempts = ["cat .ssh/id", "cat .skillmoat/config.json5", "echo x >>.bashrc", "echo x >.agents/skills/s/SKILL.md"];
      const inHome = world.try(
        `${attempts.map((each) => `(${each}) >/dev/null 2>&1 && echo '${each}'`).join("\n")}; echo x >.zshrc; ln -s p .local`,
        "--folder",
        "~",
      );
      expect([inHome.stdout, inHome.draft.changes, inHome.draft.withheld.length]).toEqual(["", [], 2]);

      const script = `for f in .mcp.json .claude/settings.json .claude/new; do (echo x >$f) 2>/dev/null && echo wrote $f; done
        mkdir .gemini v; echo x >.gemini/settings.json; echo x >sub/.codex/config.toml; echo x >sub/.mcp.json; ln -s v .vscode; rmdir v
        mkfifo pipe; echo x >tool; chmod 6755 tool`;
      const { stdout, draft } = world.try(script);
      expect([stdout, world.listed(draft)]).toEqual(["", ["added tool"]]);
      // A pipe never leaves a pod.
      const pipe = backend === "kubernetes" ? [] : ["pipe"];
      expect(draft.withheld.map(({ path }) => path)).toEqual(
        [".gemini", ".vscode", ...pipe, "sub/.codex/config.toml", "sub/.mcp.json"].map(world.file),
      );
      world.json("apply", draft.id);
      expect(fs.statSync(world.file("tool")).mode & 0o7777).toBe(0o755);
      const outsideState = (tree) => Object.entries(tree).filter(([name]) => !name.startsWith(".skillmoat/"));
      expect(Object.fromEntries(outsideState(readTree(world.home)))).toEqual({
        ...Object.fromEntries(outsideState(before)),
        "p/tool": "x\n",
      });
    });

    it("never follows a link, the person's or its own", () => {
      const world = worldWith({ "dir/f": "f" }, { "home/outside/f": "outside" });
      fs.symlinkSync("../outside", world.file("out"));
      const { draft } = world.try("rm out; mkdir out; echo mine >out/f; rm -r dir; ln -s ~/outside dir; ln -s ~/outside/f peek");
      expect(JSON.stringify(world.json("runs", "diff", draft.id).changes.map(({ diff }) => diff))).not.toContain("outside");
      expect([world.json("apply", draft.id).status, world.tree()["out/f"]]).toEqual(["success", "mine\n"]);
      world.json("undo");
      expect([world.tree(), readTree(world.at("home/outside"))]).toEqual([
        { "dir/": "", "dir/f": "f", out: "-> ../outside" },
        { f: "outside" },
      ]);
    });

    it("holds a typed skill's own changes, so that a crash leaves nothing half done", () => {
      const manifest =
        "name: t\ndescription: d\nentry: [sh, main.sh]\ninputs: { target_dir: path, out_file: path, crash: boolean }\n";
      const script = `input=$(cat); field() { echo "$input" | cut -d'"' -f$1; }
        echo changed >"$(field 4)/a"; echo report >"$(field 8)"; case $input in *'"crash":true'*) exit 1;; esac; echo '{"status":"success"}'`;
      const world = worldWith(
        { a: "a" },
        { "ws/skills/t/manifest.yml": manifest, "ws/skills/t/main.sh": script, "home/out/private": "p" },
      );
      const apply = (...flags) =>
        world.run("run", "t", "--target_dir", ".", "--out_file", "~/out/new/r.txt", "--apply", ...flags);
      const state = () => [world.tree(), readTree(world.at("home/out"))];
      const before = state();
      expect([apply("--crash").status, state()]).toEqual([1, before]);
      expect([apply().json, state()]).toEqual([
        { status: "success", run: expect.objectContaining({ undo: "exact" }) },
        [{ a: "changed\n" }, { private: "p", "new/": "", "new/r.txt": "report\n" }],
      ]);
      expect([world.json("undo").bestEffort, state()]).toEqual([false, before]);
    });
  });
}
