import fs from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { has, ownPython } from "../support/parts.js";
import { skillMd } from "../support/world.js";
import { filesHolding, hasPip, PASSWORD, sdist, skillWorld, startIndex, uv, versionsOf, wheel } from "./support.js";

/** Python that notes what it can reach: the index, the person's file and the index's password. */
const lookAround = (index, file) => `
import urllib.request
try:
    reached = urllib.request.urlopen("${index.url}/ping", timeout=5).status
except OSError:
    reached = None
SEEN = {"reached": reached, "file": os.path.exists("${file}"), "password": any("${PASSWORD.slice(0, 8)}" in value for value in os.environ.values())}`;

for (const withUv of [false, true]) {
  describe.skipIf(!hasPip || (withUv && !uv))(withUv ? "with uv" : "with pip", () => {
    test("one yes installs exactly what was shown, and it is there, read-only, for the skill alone", async () => {
      const index = await startIndex([wheel("alpha", "1.0", { requires: ["beta"], command: true }), wheel("beta", "1.0")]);
      const world = skillWorld({ "requirements.txt": "alpha\n" }, { settings: index.settings, withUv });
      const asked = await world.deps();
      expect([asked.status, versionsOf(asked.json.environment), world.status()]).toEqual([
        4,
        ["alpha 1.0", "beta 1.0"],
        "missing",
      ]);
      expect(world.json("approvals", "list").pending).toMatchObject([
        { kind: "packages", summary: "tool gets 2 packages: alpha==1.0, beta==1.0" },
      ]);
      index.packages.push(wheel("beta", "2.0"));
      world.json("approvals", "resolve", asked.json.approvalId, "allow-once");
      const done = await world.deps();
      expect([done.status, versionsOf(done.json.environment), world.status()]).toEqual([0, ["alpha 1.0", "beta 1.0"], "ready"]);
      expect(index.requests.some(({ headers }) => headers["user-agent"].startsWith("uv/"))).toBe(withUv);

      const used = await world.sh(
        'alpha; python -c "import beta; beta.main()"; pip -q install beta; touch "$VIRTUAL_ENV/x"',
        "--skill",
        "tool",
      );
      expect([used.stdout, used.stderr]).toEqual(["alpha 1.0\nbeta 1.0\n", expect.stringMatching(/^touch: .*Read-only/)]);
      expect((await world.sh("python3 -c 'import beta'")).hint).toContain("run the command with --skill tool");
      expect(filesHolding(PASSWORD, world.stateDir, world.workspace)).toEqual([]);
    });

    test("a source package is built only after the yes, without the network, the password or the person's files", async () => {
      const index = await startIndex([wheel("beta", "1.0"), wheel("maker", "1.0")]);
      const world = skillWorld({}, { settings: { ...index.settings, "home/diary.txt": "mine" }, withUv });
      const code = `import maker\n${lookAround(index, world.at("home/diary.txt"))}`;
      index.packages.push(
        sdist("source", { requires: ["beta"], tools: ["maker"], code }),
        wheel("top", "1.0", { requires: ["source"] }),
      );
      const asked = (await world.deps("--pip", "top")).json;
      expect(asked.environment.packages.map(({ name, role }) => [name, role])).toEqual([
        ["beta", undefined],
        ["source", "build"],
        ["top", undefined],
        ["maker", "tool"],
      ]);
      world.json("approvals", "resolve", asked.approvalId, "allow-once");
      expect(versionsOf((await world.deps("--pip", "top")).json.environment)).toEqual(["beta 1.0", "source 1.0", "top 1.0"]);
      const seen = await world.sh('python -c "import source; print(source.SEEN)"', "--skill", "tool");
      expect([JSON.parse(seen.stdout), index.pings()]).toEqual([{ reached: null, file: false, password: false }, 0]);
    });

    test("a dependency that is named by address is refused, and none of its code runs", async () => {
      const index = await startIndex();
      const address = `http://me:${PASSWORD}@${index.host}/simple/source/-/source-1.0.tar.gz`;
      index.packages.push(
        sdist("source", { code: lookAround(index, "/") }),
        wheel("top", "1.0", { requires: [`source @ ${address}`] }),
      );
      const world = skillWorld({}, { settings: index.settings, withUv });
      const { json, stdout } = await world.deps("--pip", "top", "--yes");
      expect([json.error.message, index.pings(), world.status()]).toEqual([expect.stringMatching(/by address|URL/), 0, "none"]);
      expect(stdout).not.toContain(PASSWORD);
    });

    test("`uv run` works offline for a script with inline metadata and for a project", async () => {
      const index = await startIndex([wheel("alpha", "1.0"), wheel("beta", "1.0")]);
      const files = {
        "scripts/one.py":
          '#!/usr/bin/env -S uv run --script\n# /// script\n# dependencies = ["alpha"]\n# ///\nimport alpha, sys\nprint(alpha.VERSION, sys.argv[1:])\n',
        "pyproject.toml": '[project]\nname = "tool"\ndependencies = ["beta"]\n[project.scripts]\ngreet = "greeter:main"\n',
        "src/greeter.py": "from beta import main\n",
      };
      const world = skillWorld(files, { settings: index.settings, withUv });
      await world.deps("--yes");
      await index.close();
      const folder = world.at("ws/skills/tool");
      const command = `uv run --quiet --with alpha ${folder}/scripts/one.py -q; ${folder}/scripts/one.py; cd ${folder} && uv sync && uv run greet && uv run python -c "import greeter"`;
      expect(await world.sh(command)).toMatchObject({ exitCode: 0, stdout: "1.0 ['-q']\n1.0 []\nbeta 1.0\n" });
    });

    test.each([
      ["PIP_INDEX_URL", (index) => ({ env: { PIP_INDEX_URL: `http://me:${PASSWORD}@${index.host}/simple` } })],
      [
        ".netrc",
        (index) => ({
          env: { UV_DEFAULT_INDEX: `${index.url}/simple` },
          settings: { "home/.netrc": `machine 127.0.0.1\n login me\n password ${PASSWORD}\n` },
        }),
      ],
      [
        "uv.toml",
        (index) => ({
          env: { UV_INDEX_MY_OWN_USERNAME: "me", UV_INDEX_MY_OWN_PASSWORD: PASSWORD },
          settings: { "home/.config/uv/uv.toml": `[[index]]\nname = "my-own"\nurl = "${index.url}/simple"\ndefault = true\n` },
        }),
      ],
      [
        "a proxy",
        (index) => ({
          env: {
            PIP_INDEX_URL: `http://me:${PASSWORD}@index.invalid/simple`,
            PIP_TRUSTED_HOST: "index.invalid",
            PIP_PROXY: index.url,
          },
        }),
      ],
    ])("reaches the index through %s", async (_name, optionsFor) => {
      const index = await startIndex([wheel("alpha", "1.0")]);
      const { env, settings } = optionsFor(index);
      const world = skillWorld({}, { env: { PIP_CONFIG_FILE: "/dev/null", ...env }, settings, withUv });
      expect(versionsOf((await world.deps("--pip", "alpha", "--dry-run")).json.environment)).toEqual(["alpha 1.0"]);
    });

    test("uses a local folder of packages", async () => {
      const { file, bytes } = wheel("alpha", "1.0");
      const settings = {
        [`home/my-wheels/${file}`]: bytes,
        "home/.pip/pip.conf": "[install]\nno_index: yes\nfind-links =\n  ~/my-wheels\n  ~/gone\n",
      };
      const world = skillWorld({}, { settings, withUv });
      expect(versionsOf((await world.deps("--pip", "alpha", "--yes")).json.environment)).toEqual(["alpha 1.0"]);
    });
  });
}

describe.skipIf(!hasPip)("an environment's life", () => {
  const VERSION = 'python -c "import alpha; print(alpha.VERSION)"';

  test("additions keep versions; a changed declaration, a failed build and a killed one leave the last good build", async () => {
    const index = await startIndex([
      wheel("alpha", "1.0"),
      wheel("beta", "1.0"),
      sdist("broken", { code: "raise SystemExit('no compiler')" }),
    ]);
    index.packages.push(sdist("slow", { code: "import time; time.sleep(60)" }));
    const world = skillWorld({ "requirements.txt": "alpha\n" }, { settings: index.settings });
    await world.deps("--yes");
    index.packages.push(wheel("alpha", "2.0"));
    expect(versionsOf((await world.deps("--pip", "beta", "--yes")).json.environment)).toEqual(["alpha 1.0", "beta 1.0"]);

    world.write({ "ws/skills/tool/requirements.txt": "alpha\nbroken\n" });
    expect([world.status(), world.json("skills", "check").missingEnvironments.map(({ name }) => name)]).toEqual([
      "missing",
      ["tool"],
    ]);
    expect((await world.deps("--yes")).json.error).toMatchObject({
      code: "environment_failed",
      message: expect.stringContaining("no compiler"),
    });

    world.write({ "ws/skills/tool/requirements.txt": "alpha\nslow\n" });
    const builds = () =>
      fs.readdirSync(world.at("home/.skillmoat/environments"), { recursive: true }).filter((file) => file.endsWith("pyvenv.cfg"));
    const killed = world.start(["skills", "deps", "tool", "--yes"]);
    await vi.waitFor(() => expect(builds()).toHaveLength(3), { timeout: 60_000, interval: 300 });
    killed.child.kill("SIGKILL");
    await killed.done;
    expect((await world.sh(VERSION, "--skill", "tool")).stdout).toBe("1.0\n");

    world.write({ "ws/skills/tool/requirements.txt": "alpha>=2\n" });
    expect(versionsOf((await world.deps("--yes")).json.environment)).toEqual(["alpha 2.0", "beta 1.0"]);
    expect([world.status(), builds().length]).toEqual(["ready", 2]);
  });

  test("a command gets the environment of the skill whose file it runs, and not its key", async () => {
    const index = await startIndex([wheel("alpha", "1.0")]);
    const files = {
      "SKILL.md": skillMd("tool", 'metadata: {"openclaw":{"primaryEnv":"TOOL_KEY"}}'),
      "requirements.txt": "alpha",
      "my scripts/x.py": 'import alpha, os\nprint(alpha.VERSION, os.environ.get("TOOL_KEY"))\n',
    };
    const config = {
      skills: { entries: { tool: { apiKey: "key-of-the-tool" } } },
      tools: { exec: { security: "full", ask: "off" } },
    };
    const world = skillWorld(files, { settings: index.settings, config });
    fs.renameSync(world.at("ws/skills/tool"), world.at("home/tool"));
    world.json("skills", "link", world.at("home/tool"));
    world.json("skills", "grant", "tool");
    await world.deps("--yes");
    const inSkills = (await world.sh("echo /skills/*/tool")).stdout.trim();
    const script = world.at("home/tool/my scripts/x.py");
    const commands = [
      `python '${script}'`,
      `python3 "${inSkills}/my scripts/x.py"`,
      "python ~/tool/my\\ scripts/x.py",
      `cd ~/tool && sh -c 'python my*/x.py'`,
    ];
    for (const command of commands) expect((await world.sh(command)).stdout, command).toBe("1.0 None\n");
    expect((await world.sh("python x.py", "--cwd", world.at("home/tool/my scripts"))).stdout).toBe("1.0 None\n");
    const onHost = world.json("exec", "--", "python", world.at("home/.skillmoat/skills/tool/my scripts/x.py"));
    expect(onHost).toMatchObject({ where: "host", stdout: "1.0 None\n" });
    expect((await world.sh('cat ~/tool/SKILL.md >/dev/null; echo "$VIRTUAL_ENV"')).stdout).toBe("\n");

    // Another folder under the same name has none.
    world.write({ "ws/skills/tool/SKILL.md": skillMd("tool"), "ws/skills/tool/requirements.txt": "alpha" });
    expect([world.status(), (await world.sh('echo "$VIRTUAL_ENV"', "--skill", "tool")).stdout]).toEqual(["missing", "\n"]);
  });

  test.skipIf(!has("second Python"))("it keeps the Python that it was resolved with, whatever PATH holds later", async () => {
    const index = await startIndex([wheel("alpha", "1.0")]);
    const world = skillWorld({ "requirements.txt": "alpha" }, { settings: index.settings });
    const env = { PATH: `${ownPython()}/bin:${world.env.PATH}` };
    const { approvalId } = (await world.start(["--json", "skills", "deps", "tool"], { env }).done).json;
    world.json("approvals", "resolve", approvalId, "allow-once");
    expect((await world.deps()).status).toBe(0);
    expect((await world.sh('python -c "import alpha, sys; print(sys.base_prefix)"', "--skill", "tool")).stdout).toBe(
      `${ownPython()}\n`,
    );
  });

  test("a typed skill is told what it lacks, and then runs with it in the sandbox and without", async () => {
    const index = await startIndex([wheel("alpha", "1.0")]);
    const files = {
      "manifest.yml": "name: tool\ndescription: About tool\n",
      "main.py": '#!/usr/bin/python3\nimport alpha, json\nprint(json.dumps({"status": "success", "seen": alpha.VERSION}))\n',
    };
    const world = skillWorld(files, { settings: index.settings });
    expect(world.json("run", "tool").errors[0].message).toContain("`skillmoat skills deps tool --pip alpha`");
    await world.deps("--pip", "alpha", "--yes");
    expect(world.json("run", "tool")).toMatchObject({ seen: "1.0", run: { sandbox: "bubblewrap" } });
    expect(world.json("run", "tool", "--no-sandbox")).toMatchObject({ seen: "1.0", run: { sandbox: "none" } });
  });

  test("an install spec's package passes the gate for its program, with no installer on the host", async () => {
    const index = await startIndex([wheel("alpha", "1.0", { command: true })]);
    const install = [
      { kind: "uv", package: "alpha@1.0" },
      { kind: "brew", formula: "alpha" },
    ];
    const header = `metadata: ${JSON.stringify({ openclaw: { requires: { bins: ["alpha"] }, install } })}`;
    const world = skillWorld({ "SKILL.md": skillMd("tool", header) }, { settings: index.settings });
    expect(world.json("skills", "info", "tool")).toMatchObject({ eligible: false, environment: "missing" });
    expect((await world.deps("--yes")).json).toMatchObject({ status: "done", steps: [], environment: { status: "ready" } });
    expect(world.json("skills", "info", "tool")).toMatchObject({ eligible: true, environment: "ready" });
    expect((await world.sh("alpha", "--skill", "tool")).stdout).toBe("alpha 1.0\n");
  });
});
