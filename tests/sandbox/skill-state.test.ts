// A skill's private home and layer, on every back end that runs here. The scripts need only what busybox has.

import fs from "node:fs";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { backendMachine } from "../../src/guard/sandbox/profile/settings.js";
import { folderInSandbox } from "../../src/guard/sandbox/profile/skill-folders.js";
import { runProfile } from "../../src/guard/sandbox/run.js";
import { sessionProfile } from "../../src/guard/sandbox/session-profile.js";
import { objectionToName } from "../../src/guard/sandbox/state/filter.js";
import { canStart, hasBubblewrap, startEngine, TEST_IMAGE } from "../support/engines.js";
import { has } from "../support/parts.js";
import { readTree } from "../support/temp.js";
import { asOrdinaryUser } from "../support/typed-skills.js";
import { skillMd } from "../support/world.js";
import { sandboxWorld, succeeding } from "./world.js";

const SHIPPED = {
  "home/.skillmoat/skills/demo/scripts/helper.js": "shipped",
  "home/.skillmoat/skills/demo/data/seed.json": "{}",
};

for (const backend of ["bubblewrap", "docker", "podman"]) {
  describe.skipIf(!canStart[backend])(backend, () => {
    let engine: Awaited<ReturnType<typeof startEngine>> | undefined;
    beforeAll(async () => {
      if (backend !== "bubblewrap") engine = await startEngine(backend);
    });
    afterEach(() => engine?.clear());
    afterAll(() => engine?.stop());

    function stateWorld(files = {}) {
      const world = sandboxWorld({ files: { ...SHIPPED, ...files }, sandbox: { backend, docker: { image: TEST_IMAGE } } });
      if (engine) world.env.PATH = `${engine.bin}:${world.env.PATH}`;
      async function run(script, { caller, ...request } = {}) {
        const context = await world.context(caller);
        const owner = { baseDir: world.skill, holdsKey: false };
        const profile = sessionProfile(context, { skillFolders: [world.skill], owner, ...request });
        return runProfile(profile, { argv: ["sh", "-c", script], env: {} }, backendMachine(context));
      }
      return Object.assign(world, { run });
    }

    it("keeps data in the home for one skill, agent and kind of access, and never in the real one", async () => {
      const world = stateWorld({ "home/note": "private", "other/SKILL.md": "" });
      await world.run(
        "mkdir -p ~/.demo ~/.config/demo ~/empty; echo 1 >~/.demo/state.json; echo 2 >~/.config/demo/config; touch ~/old",
      );
      await world.run("echo 3 >>~/.demo/state.json; rm ~/old");
      const read = "echo $HOME; cat ~/.demo/state.json ~/.config/demo/config ~/note; ls ~";
      expect((await world.run(read)).stdout).toBe(`${world.home}\n1\n3\n2\nempty\n`);
      expect(engine?.containers().length ?? 1).toBe(1);
      const others = [
        { owner: undefined },
        { owner: { baseDir: world.skill, holdsKey: true } },
        { owner: { baseDir: world.at("other"), holdsKey: false } },
        { caller: { agent: "other" } },
      ];
      for (const other of others)
        expect((await world.run(`touch ~/a && rm ~/a && ${read}`, other)).stdout).toBe(`${world.home}\n`);
      expect(fs.readdirSync(world.home).sort()).toEqual([".skillmoat", "note"]);
    });

    it("adds files beside the skill at both its paths, while the shipped ones stay as they are", async () => {
      const world = stateWorld();
      const before = readTree(world.skill);
      const allowed = ["echo a >log.txt", "echo b >data/state.json", "mkdir -p new/deep", "echo c >scripts/count"];
      const refused = [
        ...["echo x >>SKILL.md", "rm SKILL.md", "mv SKILL.md a", "cp log.txt b.txt && mv b.txt SKILL.md", "chmod 777 SKILL.md"],
        ...["mv scripts moved", "rm scripts/helper.js", "echo x >data/seed.json", "ln SKILL.md hard"],
      ];
      expect((await world.run(`cd ${world.skill}; ${succeeding(...allowed, ...refused)}`)).stdout).toBe(
        `${allowed.join("\n")}\n`,
      );
      const read = `cd ${folderInSandbox(world.skill)}; cat log.txt data/state.json scripts/count scripts/helper.js`;
      expect((await world.run(read)).stdout).toBe("a\nb\nc\nshipped");
      expect((await world.run(read, { owner: undefined })).stdout).toBe("shipped");
      expect(readTree(world.skill)).toEqual(before);
    });

    it("sets code, instructions and links aside with a notice, also where a kept file became one", async () => {
      const world = stateWorld();
      await world.run("echo 1 >~/a; echo 1 >~/b; echo 1 >~/kept");
      const { notices } =
        await world.run(`cd; echo '#!/bin/sh' >a; chmod +x b; ln -s /etc c; echo x >.bashrc; mkdir -p .cache/x; touch .cache/x/a.py
        cd ${world.skill}; echo x >NOTES.md; echo x >scripts/json.py; echo x >scripts/helper`);
      const { stdout } = await world.run(`cd; find . -type l -o -type f | sort`);
      const shipped = ["SKILL.md", "data/seed.json", "scripts/helper.js"].map((name) => `./.skillmoat/skills/demo/${name}\n`);
      expect(stdout).toBe(`${shipped.join("")}./kept\n`);
      const aside = readTree(/Set aside in (\S+):/.exec(notices[0])[1]);
      expect(
        Object.keys(aside)
          .filter((name) => !name.endsWith("/"))
          .sort(),
      ).toEqual([
        ...["home/.bashrc", "home/a", "home/b", "home/c"],
        ...["layer/NOTES.md", "layer/scripts/helper", "layer/scripts/json.py"],
      ]);
    });

    it("runs two commands of one skill at once, and keeps what both wrote", async () => {
      const world = stateWorld();
      await world.run("touch ~/log.txt");
      const meet = (own, other) =>
        world.run(
          `touch /workspace/${own} ~/${own}; until [ -e /workspace/${other} ]; do sleep 0.1; done; echo ${own} >>~/log.txt`,
        );
      await Promise.all([meet("a", "b"), meet("b", "a")]);
      expect((await world.run("ls ~; sort ~/log.txt")).stdout).toBe("a\nb\nlog.txt\na\nb\n");
    });

    it("shows the skill again after a command put a link on the way to it", async () => {
      const world = stateWorld({ "target/": "" });
      await world.run(`cd; mv .skillmoat moved; ln -s ${world.at("target")} .skillmoat`);
      expect((await world.run(`cat ${world.skill}/scripts/helper.js`)).stdout).toBe("shipped");
      expect(readTree(world.at("target"))).toEqual({});
    });
  });
}

describe.skipIf(!hasBubblewrap)("a skill's state", () => {
  it("is thrown away for a command that names no skill", () => {
    const world = sandboxWorld();
    expect([world.sh("touch ~/a && ls ~").stdout, world.sh("ls ~").stdout]).toEqual(["a\n", ""]);
  });

  it("lies beside a draft's folders, and stays out of the draft and of `skills read`", () => {
    const world = sandboxWorld({ files: { "home/docs/in/a.txt": "a" } });
    const script = `echo 1 >>~/count; echo 1 >>${world.skill}/log.txt; cat ~/count ~/docs/in/a.txt`;
    world.try("home/docs/in", script, "--skill", "demo");
    expect(world.try("home/docs/in", script, "--skill", "demo")).toMatchObject({ stdout: "1\n1\na", draft: { changes: [] } });
    expect(world.cli(["skills", "read", "demo", "log.txt"]).status).not.toBe(0);
  });

  it.each(["auto", "copy"])("has a layer for a skill that lies in the draft's folder (%s)", (method) => {
    const world = sandboxWorld({ files: { "ws/skills/own/SKILL.md": skillMd("own") }, config: { drafts: { method } } });
    const run = () =>
      world.try("ws", "echo 1 >>skills/own/log.txt; cat skills/own/log.txt; rm skills/own/SKILL.md", "--skill", "own");
    run();
    expect(run()).toMatchObject({ stdout: "1\n1\n", exitCode: 1, draft: { changes: [] } });
  });

  it.skipIf(!has("python"))("holds a SQLite database, in either journal mode", () => {
    const world = sandboxWorld();
    const code = `import sqlite3, os
for mode in ["wal", "delete"]:
  db = sqlite3.connect(os.path.expanduser(f"~/{mode}.db"), isolation_level=None); db.execute(f"pragma journal_mode={mode}")
  db.execute("create table if not exists t(a)"); db.execute("insert into t values(1)")
  print(db.execute("select count(*) from t").fetchone()[0], flush=True); globals()[mode] = db
os._exit(0)`;
    const run = () => world.json("exec", "--skill", "demo", "--", "python3", "-c", code).stdout;
    expect([run(), run(), run()]).toEqual(["1\n1\n", "2\n2\n", "3\n3\n"]);
  });

  it("survives locked files and odd names, and stops at its limit, for an ordinary user", () => {
    const world = sandboxWorld();
    const run = (script) => asOrdinaryUser(world, ["exec", "--skill", "demo", "--command", script]);
    const first = run(`cd; mkdir d; echo 1 >d/a; chmod 0 d/a d; touch $'\\xff'; truncate -s 300M big`);
    expect(first.stderr).toMatch(/up to 256 MiB.*"~\/big" \(over the limit\)/);
    expect(run("cat ~/d/a; ls ~").stdout).toBe("1\nd\n");
  });

  it("lasts for a typed skill, whose home is apart from the user's", () => {
    const files = {
      "ws/skills/count/manifest.yml": "name: count\ndescription: Counts\nentry: [sh, main.sh]\n",
      "ws/skills/count/main.sh": `echo >>~/n; echo >>log.txt; echo "{\\"status\\": \\"success\\", \\"seen\\": \\"$HOME $(cat ~/n log.txt | wc -l)\\"}"`,
    };
    const world = sandboxWorld({ files });
    expect([1, 2].map(() => world.json("run", "count").seen)).toEqual(["/sandbox/home 2", "/sandbox/home 4"]);
  });

  it("is listed, deleted on request, and pruned once its skill is gone", () => {
    const world = sandboxWorld();
    const count = () => world.sh("echo >>~/n; wc -l <~/n", "--skill", "demo").stdout;
    expect([count(), count()]).toEqual(["1\n", "2\n"]);
    const [state] = world.json("sandbox", "list").skillStates;
    expect([state.skillFolder, readTree(state.homeDir)]).toEqual([world.skill, { n: "\n\n" }]);
    expect(world.json("sandbox", "prune").removedStates).toEqual([]);
    expect([world.json("sandbox", "recreate", "--skill", "demo").removedStates, count()]).toEqual([[state], "1\n"]);
    fs.rmSync(world.skill, { recursive: true });
    expect([world.json("sandbox", "prune").removedStates, fs.existsSync(state.homeDir)]).toEqual([[state], false]);
  });
});

describe("the filter", () => {
  const lasts = (file) =>
    file.split("/").every((_, index, parts) => {
      const name = parts.slice(0, index + 1).join("/");
      return objectionToName(name, name !== file, { area: "home", skillFolder: "/skills/my-notes" }) === undefined;
    });

  it("lets ordinary state last", () => {
    const files = [
      ".my-notes/state.json",
      ".config/my-notes/config",
      ".config/my-notes/config.yaml",
      ".my_notes.conf",
      "log.txt",
    ];
    const more = [".local/share/x/db.sqlite", ".counter", "count", ".cache/x/a.json", ".openclaw/workspace/a.csv", "git/a.log"];
    expect([...files, ...more].filter((file) => !lasts(file))).toEqual([]);
  });

  it("stops what a program or a model would follow", () => {
    const files = `.bashrc .zshenv .profile .bash_aliases .gitconfig .config/git/config .npmrc a/.npmrc .curlrc .Rprofile .env .env.local
      .config/libreoffice/4/user/basic/a.xml package.json a/pyproject.toml A.PY a.pth a.pyc node_modules/a/b.json .ssh/config
      .local/lib/python3/a .local/bin/a NOTES.md a.pickle a.so.1 .tool-versions .config/pip/pip.conf .pydistutils.cfg .jq
      .magick/a.xml .cargo/config.toml .claude/settings.json .mcp.json Makefile .tmux.conf requirements.txt .m2/settings.xml`;
    expect(files.split(/\s+/).filter(lasts)).toEqual([]);
  });
});
