import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { plainConfig } from "../../src/runs/drafts/git-guard.js";
import { hasBubblewrap } from "../support/engines.js";
import { has } from "../support/parts.js";
import { readTree } from "../support/temp.js";
import { draftWorld } from "./world.js";

const GIT = "git -c user.name=Agent -c user.email=agent@example.invalid";

describe.skipIf(!hasBubblewrap)("a review", () => {
  it("gives counts, what needs a look, files by folder and diffs", () => {
    const files = {
      "notes.txt": "one\ntwo\n",
      "old/a.bin": Buffer.from([0, 1, 2]),
      "pic.png": Buffer.alloc(2048),
      "package.json": '{"scripts":{"test":"t"}}',
      "node_modules/dep/index.js": "ok\n",
    };
    const world = draftWorld(files);
    const script = `sed -i s/two/二/ notes.txt; rm -r old; mkdir img; mv pic.png img/; echo '{"scripts":{"test":"t","prepare":"p"}}' >package.json
      mkdir node_modules/new; touch node_modules/new/Makefile node_modules/new/b; echo bad >node_modules/dep/index.js; printf '\\0\\1' >tool; chmod +x tool`;
    const { id } = world.try(script).draft;
    const [list, ...diffs] = world.cli(["runs", "diff", id]).stdout.split("\n\n");
    expect(list.split("\n")).toEqual([
      "Draft of ~/p: 3 added, 3 modified, 1 deleted, 1 renamed",
      "! It DELETES 1 file.",
      "! Check package.json: npm runs its new or changed scripts: prepare.",
      "! Check tool: it is a new executable.",
      "old/",
      "  DELETED  a.bin  (3 B, binary)",
      "./",
      "  modified notes.txt  (8 B)",
      "  modified package.json  (24 B → 39 B)",
      "  added    tool  (2 B, binary)",
      "img/",
      "  moved    pic.png  (from pic.png)",
      "node_modules/dep/",
      "  modified index.js  (3 B → 4 B)",
      "node_modules/: 2 new files (0 B)",
    ]);
    expect(diffs).toContain(`--- ${world.file("notes.txt")}\n+++ ${world.file("notes.txt")}\n@@ -1,2 +1,2 @@\n one\n-two\n+二`);
  });

  it.each([".envrc", "Makefile", ".vscode/tasks.json", "sub/setup.py", ".github/workflows/ci.yml", "AGENTS.md"])(
    "points out %s",
    (name) => {
      const world = draftWorld();
      const { id } = world.try(`mkdir -p "$(dirname ${name})"; echo x >${name}; echo x >plain.txt`).draft;
      expect(world.json("runs", "diff", id).warnings.map(({ path }) => path)).toEqual([world.file(name)]);
    },
  );

  it("reads text however it was saved, shows no secret, and lets no file drive the terminal", () => {
    const config = { skills: { entries: { any: { apiKey: "sk-a-very-secret-value" } } } };
    const world = draftWorld(
      {
        gbk: Buffer.from("d6d0cec40a", "hex"),
        wide: Buffer.from("\uFEFF中文\r\n", "utf16le"),
        crlf: "a\r\n",
        key: "sk-a-very-secret-value\n",
      },
      { config },
    );
    const { id } = world.try(
      `echo 改 | tee gbk >wide; echo a >crlf; rm key; printf '\\033[2Jx\\n' >"$(printf 'a\\033[31m\\nb')"`,
    ).draft;
    const { stdout } = world.cli(["runs", "diff", id]);
    expect(stdout.match(/-中文\n\+改/g)).toHaveLength(2);
    expect(stdout).toContain("-a\\r\n+a\n");
    expect([stdout.includes("\x1b"), stdout.includes("very-secret")]).toEqual([false, false]);
  });
});

describe.skipIf(!hasBubblewrap || !has("git")).each(["auto", "copy"])("git in a draft, by the method %s", (method) => {
  function repository() {
    const world = draftWorld({ a: "1\n" }, { config: { drafts: { method } } });
    world.git("init", "-q", "-b", "main");
    world.git("add", "-A");
    world.git("commit", "-qm", "First");
    return world;
  }
  /** As an editor does all the time, which rewrites the index. */
  function refreshIndex(world) {
    fs.utimesSync(world.file("a"), 1000, 1000 + Math.random() * 1000);
    world.git("status");
  }

  it("is summed up as commits and branches, and is applied and undone whatever `git status` does meanwhile", () => {
    const world = repository();
    world.git("branch", "stale");
    expect(world.try("touch a; git status").draft.changes).toEqual([]);
    const { id } = world.try(`git checkout -qb work; echo 2 >a; ${GIT} commit -qam 第二; git branch -D stale`).draft;
    const text = world.cli(["runs", "diff", id]).stdout;
    expect(text).toMatch(/^Draft of ~\/p: 1 modified, and changes in .git\n/);
    expect(text).toMatch(
      /\.git: 1 new commit\n {2}commit {3}\w{7} 第二 .*\n {2}branch {3}stale is DELETED\n {2}branch {3}work is new, at \w{7}\n {2}checks out work\n/,
    );
    expect(text).not.toContain("objects");
    refreshIndex(world);
    expect([world.json("apply", id).status, world.git("log", "--format=%s")]).toEqual(["success", "第二\nFirst\n"]);
    refreshIndex(world);
    expect([world.json("undo").status, world.git("log", "--format=%s"), world.git("status", "-s")]).toEqual([
      "success",
      "First\n",
      "",
    ]);
  });

  it("is not applied over what the person staged meanwhile", () => {
    const world = repository();
    const { id } = world.try(`echo 2 >a; ${GIT} commit -qam Second`).draft;
    world.write({ "home/p/b": "b" });
    world.git("add", "b");
    expect(world.run("apply", id).json.error.message).toContain(".git/index");
  });

  it.each([
    ["a later commit", ["commit", "-qm", "Mine", "--allow-empty"], "partial"],
    ["a tag", ["tag", "v1"], "success"],
  ])("is never undone from under %s", (_what, args, status) => {
    const world = repository();
    world.try(`echo 2 >a; ${GIT} commit -qam Second`, "--apply", "--allow-destructive");
    world.git(...args);
    expect([world.json("undo").status, fs.readFileSync(world.file("a"), "utf8")]).toEqual([status, "1\n"]);
    expect(world.git("log", "--all", "--format=%s")).toContain("Second");
    world.git("fsck", "--strict");
  });

  it("may start a repository, though nothing that runs code gets through", () => {
    const world = draftWorld({ a: "1" }, { config: { drafts: { method } } });
    const script = `git init -q; git add a; ${GIT} commit -qm First; git remote add origin https://git.example.invalid/r; git config user.name Kept
      git remote add bad 'ext::sh -c x'; git config core.pager x; git config alias.st '!x'; git config include.path ../more; echo x >.git/hooks/pre-commit
      echo ../elsewhere >.git/commondir; mkdir sub bare; echo 'gitdir: ../bare' >sub/.git; git -C bare init -q --bare; git config -f bare/config core.fsmonitor x`;
    world.json("apply", world.try(script).draft.id);
    const tree = world.tree();
    expect(Object.keys(tree).filter((name) => /hooks\/.|commondir|sub\/\.git|bare\/config/.test(name))).toEqual([]);
    expect(tree[".git/config"]).not.toMatch(/ext::|pager|alias|include/);
    expect(world.git("log", "--format=%s") + world.git("remote", "get-url", "origin")).toBe(
      "First\nhttps://git.example.invalid/r\n",
    );
  });

  it("commits in a linked worktree, whose repository's hooks and config stay as they are", () => {
    const world = repository();
    world.git("worktree", "add", "-q", "../tree", "-b", "side");
    const hooks = readTree(world.file(".git/hooks"));
    const script = `echo 2 >a; ${GIT} commit -qam Side; ls ~/p; echo x >~/p/.git/hooks/pre-push; echo /tmp >~/p/.git/worktrees/tree/commondir`;
    const { stdout, draft } = world.try(script, "--folder", "../tree");
    expect([stdout, draft.folders, world.json("apply", draft.id).status]).toEqual(["", [world.at("home/tree")], "success"]);
    expect([world.git("-C", "../tree", "log", "--format=%s"), readTree(world.file(".git/hooks"))]).toEqual([
      "Side\nFirst\n",
      hooks,
    ]);
  });

  it("shows no repository that a folder merely claims", () => {
    const world = repository();
    world.git("worktree", "add", "-q", "../tree");
    world.write({ "home/fake/.git": `gitdir: ${world.file(".git/worktrees/tree")}\n` });
    expect(world.try("ls ~/p/.git", "--folder", "../fake").exitCode).not.toBe(0);
  });
});

it.skipIf(!has("git"))("leaves git nothing but plain settings to read in any config", () => {
  const world = draftWorld();
  const piece = fc.constantFrom(
    ...[
      "[core]",
      "[user]",
      '[remote "o"]',
      "[core] pager = x",
      '[user "a"] [core]',
      "[CORE]",
      "[core.x]",
      "[include]",
      "\n",
      "\n",
      "\n",
      "\r",
      "\\",
      '"',
      "#",
      " ",
      "\0",
      "\u2028",
    ],
    ...[
      "name = a",
      "pager = x",
      "bare = true",
      "url = ext::x",
      "url = https://a.invalid",
      "url = -oProxyCommand=x",
      "path = x",
      "fsmonitor",
    ],
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 25, size: "max" }), (pieces) => {
      world.write({ "home/p/config": plainConfig(pieces.join("")).text });
      const read = world.git("config", "-f", "config", "--list", "-z").split("\0").filter(Boolean);
      expect(read.filter((setting) => !/^(user\.name\n|core\.bare\n|remote\.o\.url\nhttps:)/.test(setting))).toEqual([]);
    }),
    { seed: 12, numRuns: 200 },
  );
});
