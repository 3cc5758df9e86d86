import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../src/core/base/find-program.js";
import { hasBubblewrap } from "../support/engines.js";
import { readTree } from "../support/temp.js";
import { describeTree, draftWorld } from "./world.js";

const hasGit = findProgram("git", process.env) !== undefined;
const GIT = "git -c user.name=Agent -c user.email=agent@example.invalid";

describe.skipIf(!hasBubblewrap || !hasGit).each(["auto", "copy"])("by the method %s", (method) => {
  function worldWith(files, more) {
    const world = draftWorld(files, { config: { drafts: { method } }, more });
    return Object.assign(world, {
      init(folder, settings = {}) {
        world.git("init", "-q", "-b", "main", folder);
        world.git("-C", folder, "add", "-A");
        world.git("-C", folder, "commit", "-qm", "First", "--allow-empty");
        for (const setting of Object.entries(settings)) world.git("-C", folder, "config", ...setting);
      },
      apply: (script, ...flags) => world.json("apply", world.try(script, ...flags).draft.id),
      held: ({ withheld }) => withheld.map((item) => path.relative(world.project, item.path)),
      has: (name) => fs.existsSync(world.file(name)),
    });
  }
  /** `proj` has agent files, a hook, settings that run code, and a submodule with a commit of its own. */
  function withProject(files = {}, more = {}) {
    const own = { "proj/a": "a", "proj/.claude/settings.json": "{}", "proj/team.gitconfig": "", "lib/x": "x" };
    const world = worldWith({ ...own, ...files }, more);
    world.init("lib");
    world.init("proj", { "core.sshCommand": "ssh -i k", "remote.origin.url": "/srv/x.git", "include.path": "../team.gitconfig" });
    world.git("-C", "proj", "-c", "protocol.file.allow=always", "submodule", "-q", "add", world.file("lib"), "lib");
    world.git("-C", "proj/lib", "commit", "-qm", "Unpushed", "--allow-empty");
    world.write({ "home/p/proj/.git/hooks/pre-commit": "echo hook" });
    fs.symlinkSync("a", world.file("proj/link"));
    return world;
  }

  describe("a move to a withheld path", () => {
    it.each([
      ["as it is", "mv review.md app/.claude/commands/"],
      ["under another name", "mv review.md app/.claude/commands/other.md"],
      ["and edited", "mv review.md app/.claude/commands/; echo more >>app/.claude/commands/review.md"],
      ["with a folder in its place", "mv review.md app/.claude/; mkdir review.md; echo x >review.md/x"],
      ["by a name that is not UTF-8", "mv review.md $'\\xce\\xc4'"],
      ["over a folder that must stay", "rm -r sub; mv review.md sub"],
    ])("keeps the source, %s", (_how, script) => {
      const world = worldWith({ "review.md": "precious", junk: "junk", "sub/keep": "k" });
      fs.writeFileSync(Buffer.concat([Buffer.from(world.file("sub/")), Buffer.from([0xd6])]), "stays");
      const result = world.apply(`rm junk; mkdir -p app/.claude/commands; ${script}`);
      expect([fs.readFileSync(world.file("review.md"), "utf8"), world.has("junk"), world.has("app/.claude")]).toEqual([
        "precious",
        false,
        false,
      ]);
      expect(result.withheld).toContainEqual({
        path: world.file("review.md"),
        reason: expect.stringContaining("stays where it is"),
      });
    });

    it("leaves what was withheld where the person can get it", () => {
      const world = worldWith();
      const { id } = world.try("echo written >.mcp.json").draft;
      expect(world.held(world.json("runs", "diff", id))).toEqual([".mcp.json"]);
      const { withheldIn } = world.json("apply", id);
      expect([world.tree(), readTree(withheldIn + world.project)]).toEqual([{}, { ".mcp.json": "written\n" }]);
    });
  });

  describe("a repository", () => {
    it("moves whole, also in two commands, and comes back", () => {
      const world = withProject();
      const before = describeTree(world.file("proj"));
      world.exec("mkdir old; cp -a proj old/renamed", "--folder", ".");
      const { id, counts, withheld } = world.exec("rm -rf proj").draft;
      expect([counts, withheld]).toMatchObject([{ added: 0, deleted: 0, modified: 0 }, []]);
      expect(world.json("runs", "diff", id)).toMatchObject({ git: [], warnings: [] });
      world.json("apply", id, "--only", "old/renamed/.claude");
      expect([describeTree(world.file("old/renamed")), world.has("proj")]).toEqual([before, false]);
      expect([world.json("undo").status, describeTree(world.file("proj")), world.has("old")]).toEqual(["success", before, false]);
    });

    it("moves whole with an edit and a commit", () => {
      const world = withProject();
      const result = world.apply(`mv proj renamed; cd renamed; echo b >a; ${GIT} commit -qam Second`);
      expect([result.withheld, world.has("proj"), world.has("renamed/.git/hooks/pre-commit")]).toEqual([[], false, true]);
      expect(world.git("-C", "renamed", "log", "--format=%s")).toBe("Second\nFirst\n");
    });

    it.each([
      ["a changed hook", "mv proj new; echo bad >new/.git/hooks/pre-commit"],
      ["a hook made executable", "mv proj new; chmod +x new/.git/hooks/pre-commit"],
      ["a changed included config", "mv proj new; echo bad >new/team.gitconfig"],
      ["a new agent file", "mv proj new; echo bad >new/.claude/more.json"],
      ["a folder that was there before", "cp -a proj/. there; rm -rf proj"],
    ])("stays whole where it is if it would arrive with %s", (_what, script) => {
      const world = withProject({ "there/mine": "m" });
      const before = describeTree(world.file("proj"));
      expect(world.held(world.apply(script))).toContain("proj");
      expect(describeTree(world.file("proj"))).toEqual(before);
      const arrived = Object.entries(world.tree()).filter(([name]) => /^(new|there)\//.test(name));
      expect(
        arrived.filter(
          ([name, text]) => /\.claude|hooks\/./.test(name) || /sshCommand|include/.test(`${name.endsWith("config") && text}`),
        ),
      ).toEqual([]);
    });

    it("is copied without its hooks, and takes no relative path to another place", () => {
      const world = worldWith({ "proj/a": "a", "proj/.mcp.json": "{}" });
      world.init("proj", { "core.hooksPath": "../hooks" });
      world.apply("cp -a proj copy");
      world.apply("mkdir -p to/hooks; echo bad >to/hooks/pre-commit; mv proj to/");
      const configs = ["copy", "to/proj", "proj"].map((folder) => /hooksPath/.test(world.tree()[`${folder}/.git/config`]));
      expect([configs, world.has("copy/.mcp.json")]).toEqual([[false, false, true], false]);
    });

    it("leaves no link behind that would lead its absolute hook folder elsewhere", () => {
      const world = worldWith({ "proj/tools/README": "r" });
      world.init("proj", { "core.hooksPath": world.file("proj/tools") });
      world.apply("mv proj new; mkdir -p other/tools; echo bad >other/tools/pre-commit; ln -s other proj");
      expect([world.has("proj/tools/pre-commit"), world.has("new/tools/README")]).toEqual([false, true]);
    });

    it("loses its hooks and settings only when it goes as a whole", () => {
      const world = withProject();
      const removed = ["proj/.claude/settings.json", "proj/.git/config", "proj/.git/hooks/pre-commit"];
      expect(world.held(world.try(`rm ${removed.join(" ")}`).draft)).toEqual(removed);
      expect([world.apply("rm -rf proj; git init -q fresh").withheld, world.has("proj")]).toEqual([[], false]);
    });

    it.each([
      ["whole", "", 0],
      ["not at all", "echo x >>archive/proj/.git/hooks/pre-commit", 3],
    ])("is moved by a typed skill %s", (_how, extra, exitCode) => {
      const world = withProject(
        {},
        {
          "ws/skills/t/manifest.yml": "name: t\ndescription: d\nentry: [sh, main.sh]\ninputs: { target_dir: path }\n",
          "ws/skills/t/main.sh": `cd "$(cut -d'"' -f4)"; mkdir archive; mv proj archive/; ${extra}\necho '{"status":"success"}'`,
        },
      );
      const before = describeTree(world.file("proj"));
      const { status } = world.run("run", "t", "--target_dir", ".", "--apply");
      const at = exitCode === 0 ? "archive/proj" : "proj";
      const gone = exitCode === 0 ? "proj" : "archive";
      expect([status, describeTree(world.file(at)), world.has(gone)]).toEqual([exitCode, before, false]);
    });
  });

  describe("what git's config names", () => {
    it("is withheld in a new repository, where the user's config names a hook folder", () => {
      const world = worldWith({}, { "home/.gitconfig": "[core]\nhooksPath = tools\n" });
      expect(world.held(world.try("git init -q r; mkdir r/tools; echo x >r/tools/pre-commit").draft)).toEqual(["r/tools"]);
    });

    it.each([
      ["GIT_CONFIG_GLOBAL", "settings/git/config"],
      ["GIT_CONFIG_SYSTEM", "settings/git/config"],
      ["XDG_CONFIG_HOME", "settings"],
    ])("is withheld where %s chooses the config, and so is that config", (variable, value) => {
      const world = worldWith({ "settings/git/config": "[core]\nhooksPath = ~/p/hooks\n", "hooks/": "" });
      world.env[variable] = world.file(value);
      const { draft } = world.try("for f in hooks/pre-commit settings/git/config plain; do echo '#' >>$f; done");
      expect([world.held(draft), world.listed(draft)]).toEqual([["hooks/pre-commit", "settings/git/config"], ["added plain"]]);
    });

    it("is withheld in a nested repository, beside one, above the draft and for the user", () => {
      const more = { "home/.gitconfig": '[includeIf "gitdir:/"]\n\tpath = "~/p/my git.conf" ; mine\n' };
      const world = worldWith({ "r/team.gitconfig": "[include]\npath = deeper\n", "r/tools/": "", "r/scripts/check": "" }, more);
      world.init("r", { "core.hooksPath": "tools", "include.path": "../team.gitconfig" });
      world.init("s", { "core.hooksPath": "../shared/hooks" });
      fs.symlinkSync("../../scripts/check", world.file("r/.git/hooks/pre-push"));
      const files = ["my git.conf", "r/deeper", "r/scripts/check", "r/team.gitconfig", "r/tools/pre-commit"];
      const { draft } = world.try(`for f in '${files.join("' '")}' r/plain; do echo '#' >>"$f"; done; ln -s r shared`);
      expect([world.held(draft), world.listed(draft)]).toEqual([[...files, "shared"], ["added r/plain"]]);
      expect(world.try("echo x >pre-commit", "--folder", "r/tools").draft.changes).toEqual([]);
      expect(world.try("echo x >>team.gitconfig", "--folder", "r")).toMatchObject({ exitCode: 1, draft: { changes: [] } });
    });
  });

  describe("a new worktree", () => {
    it("is applied whole, takes later commits, and can be removed", () => {
      const world = worldWith({ a: "1", ".claude/settings.json": "{}", "tools/pre-push": "true", ".gitignore": ".worktrees" });
      world.init(".", { "core.hooksPath": "tools" });
      const { id, withheld } = world.try(
        `git worktree add .worktrees/feat -b feat && cd .worktrees/feat && echo 2 >a && ${GIT} commit -qam Two`,
      ).draft;
      expect([withheld, world.json("runs", "diff", id).git]).toMatchObject([
        [],
        [{ head: null, refs: [{ name: "feat", change: "added" }] }],
      ]);
      world.json("apply", id);
      world.apply(`git worktree add .worktrees/more; cd .worktrees/feat; ${GIT} commit -qm Three --allow-empty`);
      expect(world.git("-C", ".worktrees/feat", "status", "-sb") + world.git("log", "--format=%s", "feat")).toBe(
        "## feat\nThree\nTwo\nFirst\n",
      );
      expect([world.apply("git worktree remove .worktrees/more").withheld, world.has(".git/worktrees/more")]).toEqual([
        [],
        false,
      ]);
    });

    it("brings no new hooks, and points nowhere else", () => {
      const world = worldWith({ "tools/pre-push": "true", "there/": "" });
      world.init(".", { "core.hooksPath": "tools" });
      const script = `git worktree add w; echo x >w/tools/pre-push; echo x >w/.mcp.json; git worktree add there
        git worktree add v; echo ../../../v >.git/worktrees/v/commondir`;
      const held = world.held(world.try(script).draft).filter((name) => !name.startsWith(".git/"));
      expect(held).toEqual(["there/.git", "v/.git", "w/.mcp.json", "w/tools/pre-push"]);
    });
  });

  describe("code that the host runs", () => {
    it("is withheld in start-up files and in any dot folder's servers and hooks, and pointed out in other settings", () => {
      const world = worldWith();
      const held = [
        ".bash_aliases",
        ".xprofile",
        ".vimrc",
        ".local/lib/python3.11/site-packages/x.pth",
        ".copilot/mcp-config.json",
      ];
      held.push(".codeium/windsurf/mcp_config.json", "p/.kilocode/mcp.json", "p/.novel/mcp.json", "p/.novel/settings/hooks.yaml");
      const passing = [".novelrc", "p/.github/workflows/hooks.yml", "p/src/hooks.json"];
      const script = `for f in ${[...held, ...passing].join(" ")}; do mkdir -p $(dirname $f); echo x >$f; done`;
      const { id } = world.try(script, "--folder", "~").draft;
      const warned = world.json("runs", "diff", id).warnings.map((item) => path.relative(world.home, item.path));
      world.json("apply", id);
      expect([...held, ...passing].filter((name) => fs.existsSync(path.join(world.home, name)))).toEqual(passing);
      expect(warned).toEqual(expect.arrayContaining(passing.slice(0, 2)));
    });

    it("gets one line for each generated folder", () => {
      const world = worldWith();
      const script = `mkdir -p .venv/lib/python3.12/site-packages node_modules/{.bin,dep/bin}; echo x >.venv/lib/python3.12/site-packages/x.pth
        cd node_modules; touch dep/bin/cli; chmod +x dep/bin/cli; for n in aa ab ac ad git; do ln -s ../dep/bin/cli .bin/$n; done`;
      expect(world.json("runs", "diff", world.try(script).draft.id).warnings).toEqual([
        { path: world.file(".venv"), reason: "Python runs x.pth at every start" },
        { path: world.file("node_modules"), reason: "it puts git, aa, ab and 2 more on the project's PATH" },
      ]);
    });
  });

  it("has a hint for a repository's subfolder, and for a submodule", () => {
    const world = withProject({ "proj/src/s": "s" });
    expect(world.try("git status", "--folder", "proj/src").hint).toContain(`The repository is in "${world.file("proj")}"`);
    expect(world.try(`cd lib; echo y >x; ${GIT} commit -qam y`, "--folder", "proj").hint).toMatch(/^A submodule's/);
  });
});
