import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { execute } from "../../src/guard/exec/execute.js";
import { folderInSandbox } from "../../src/guard/sandbox/profile/skill-folders.js";
import { saveGrant } from "../../src/guard/secrets/grants.js";
import { requireUsableSkill } from "../../src/skills/loading/find.js";
import { hasBubblewrap } from "../support/engines.js";
import { skillMd } from "../support/world.js";
import { execSettings, execWorld } from "./world.js";

const sandboxSettings = (sandbox) => ({ agents: { defaults: { sandbox } } });
const SESSION = ["--session", "agent:main:cron:a"];

describe.skipIf(!hasBubblewrap)("in a sandboxed session", () => {
  test("a command needs no approval, and one that may lack the network is told both ways out", () => {
    const world = execWorld();
    expect(world.exec(...SESSION, "--command", "pwd; exit 3")).toMatchObject({
      where: "sandbox",
      backend: "bubblewrap",
      stdout: "/workspace\n",
      hint: null,
    });
    const failed = world.exec(...SESSION, "--command", "echo 'Could not resolve host' >&2; exit 6");
    expect(failed.hint).toMatch(/skills grant.*--host/);
  });

  test("git init is refused at the top of a writable workspace, with the way out, and works below it", () => {
    const world = execWorld({ config: sandboxSettings({ workspaceAccess: "rw" }) });
    const git = (...args) => world.exec(...SESSION, "--", "git", ...args);
    expect(git("init").hint).toMatch(/git init.*--host/);
    expect(git("init", "project")).toMatchObject({ exitCode: 0, hint: null });
    expect(fs.readdirSync(world.workspace)).toEqual(["project"]);
    execFileSync("git", ["init", "--quiet", world.workspace]);
    expect(git("config", "user.name", "a").hint).toContain("git -c");
  });

  test("a granted key goes to the skill's own script unasked, and to another command only when approved", async () => {
    const world = execWorld({
      files: {
        "ws/skills/demo/SKILL.md": skillMd("demo", 'metadata: {"openclaw": {"primaryEnv": "DEMO_KEY"}}'),
        "ws/skills/demo/show.sh": 'echo "key=$DEMO_KEY"\n',
      },
      config: { skills: { entries: { demo: { apiKey: "sk-demo-0123456789" } } } },
    });
    const run = (text) => world.exec(...SESSION, "--skill", "demo", "--command", text);
    const script = `sh ${folderInSandbox(world.at("ws/skills/demo"))}/show.sh`;
    expect(run(script).stdout).toBe("key=\n");
    const context = await world.context();
    saveGrant(context, await requireUsableSkill(context, "demo"));
    expect(run(script).stdout).toBe("key=[redacted]\n");
    const asked = run("printenv DEMO_KEY");
    expect(asked).toMatchObject({ status: "needs_approval", where: "sandbox" });
    world.answer(asked.approvalId);
    expect(run("printenv DEMO_KEY")).toMatchObject({ where: "sandbox", stdout: "[redacted]\n" });
  });
});

describe("--host", () => {
  test("needs an approval or an allowlist match, even under full security", () => {
    const world = execWorld({ config: execSettings({ mode: "full", askFallback: "full" }) });
    const run = (...args) => world.exec(...SESSION, "--host", ...args);
    expect(run("--wait", "0", "--", "tool").status).toBe("denied");
    world.answer(run("--", "tool").approvalId);
    expect(run("--", "tool")).toMatchObject({ status: "ran", where: "host" });
    world.allow("other");
    expect(run("--", "other")).toMatchObject({ status: "ran", where: "host" });
  });

  test('is refused by mode "all"', () => {
    const world = execWorld({ config: sandboxSettings({ mode: "all" }) });
    world.allow("tool");
    expect(world.exec("--host", "--", "tool")).toMatchObject({
      status: "denied",
      reason: expect.stringContaining('"all"'),
      exit: 3,
    });
  });
});

describe("a typed skill", () => {
  async function typedWorld({ config, bare = false, caller = {} } = {}) {
    const world = execWorld({
      config,
      files: { "ws/skills/demo/manifest.yml": "name: demo\ndescription: A demo\n", "ws/skills/demo/main.js": "", "data/": "" },
    });
    if (bare) world.write({ "bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n" });
    const context = await world.context(caller);
    const skill = await requireUsableSkill(context, "demo");
    const request = {
      kind: "typed-skill",
      skill,
      stdin: "in",
      readOnly: [world.at("data")],
      writable: [],
      timeoutMs: 60_000,
      maxOutputBytes: 1000,
    };
    const run = (more = {}) =>
      execute(context, { ...request, argv: ["/bin/sh", "-c", `cat; touch ${world.at("data/made")}`], ...more });
    return { world, skill, run, wrote: () => fs.existsSync(world.at("data/made")) };
  }

  test.skipIf(!hasBubblewrap)("is sandboxed with the sandbox mode off, and writes only what is writable", async () => {
    const { world, run, wrote } = await typedWorld({
      config: { ...sandboxSettings({ mode: "off" }), ...execSettings({ mode: "deny" }) },
    });
    expect(await run()).toMatchObject({ status: "ran", backend: "bubblewrap", stdout: "in" });
    expect(wrote()).toBe(false);
    await run({ readOnly: [], writable: [world.at("data")] });
    expect(wrote()).toBe(true);
  });

  test("is refused without a back end, unless it is bundled or the operator says so, and each exception is announced", async () => {
    const { world, skill, run, wrote } = await typedWorld({ bare: true, config: sandboxSettings({ backend: "bubblewrap" }) });
    expect(await run()).toMatchObject({ status: "denied", backend: "none", hint: expect.stringContaining("--no-sandbox") });
    expect((await run({ skill: { ...skill, source: "openclaw-bundled", bundled: true } })).status).toBe("denied");
    expect(world.exec(...SESSION, "--", "tool")).toMatchObject({ status: "denied", where: "sandbox", exit: 3 });
    expect([wrote(), world.notices, world.started()]).toEqual([false, [], []]);
    for (const exception of [{ noSandbox: true }, { skill: { ...skill, source: "skillmoat-bundled" } }]) {
      expect(await run(exception)).toMatchObject({ status: "ran", where: "host", backend: "none" });
      expect(world.notices.pop()).toContain("without a sandbox");
    }
    expect(world.json("audit", "usage").skills).toMatchObject([{ skill: "demo", uses: 2 }]);
  });

  test("can't be taken out of the sandbox by an agent", async () => {
    const { run, wrote } = await typedWorld({ caller: { principal: { kind: "agent", agentId: "main" } } });
    expect((await run({ noSandbox: true })).status).toBe("denied");
    expect(wrote()).toBe(false);
  });
});
