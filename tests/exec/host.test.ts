import { describe, expect, test } from "vitest";
import { execute } from "../../src/guard/exec/execute.js";
import { approvalsAddRule, approvalsResolve } from "../../src/operations/approvals/operations.js";
import { exec } from "../../src/operations/exec/operations.js";
import { invoke } from "../../src/operations/invoke.js";
import { cliFile, skillMd } from "../support/world.js";
import { execSettings, execWorld } from "./world.js";

const FULL = execSettings({ security: "full" });
const AGENT = { kind: "agent", agentId: "main" };

describe("an allowed command", () => {
  test("passes its streams and exit code through", () => {
    const world = execWorld({ config: FULL });
    const run = world.cli(["exec", "--command", "cat; echo err >&2; exit 7"], { input: "输入\n" });
    expect(run).toMatchObject({ status: 7, stdout: "输入\n", stderr: "err\n" });
    expect(world.exec("--command", "pwd; exit 7")).toMatchObject({
      status: "ran",
      exitCode: 7,
      stdout: `${world.workspace}\n`,
      exit: 1,
    });
    expect(world.exec("--", "missing")).toMatchObject({ exitCode: 127, stderr: expect.stringContaining("not found") });
  });

  test("is stopped at its time-out, or when its reader goes away", async () => {
    const world = execWorld({ config: execSettings({ security: "full", timeoutSeconds: 0.3 }) });
    expect(world.exec("--", "sleep", "100")).toMatchObject({ timedOut: true, exitCode: 124, exit: 1 });
    const endless = world.start(["exec", "--timeout", "0", "--", "yes"]);
    endless.child.stdout.once("data", () => endless.child.stdout.destroy());
    expect((await endless.done).status).toBe(143);
  });

  test("runs the programs that were judged, whatever the caller's environment says", () => {
    const world = execWorld({ files: { "ws/tool": "#!/bin/sh\nother\n", "hook.sh": "other\n" } });
    world.allow("tool");
    const env = { PATH: `.::${world.env.PATH}`, BASH_ENV: world.at("hook.sh"), "BASH_FUNC_tool%%": "() { other; }" };
    expect(world.cli(["exec", "--command", "tool; bash -c tool"], { env }).status).toBe(0);
    expect(world.started()).toEqual(["tool", "tool"]);
  });

  test.each([[[]], [["--command", "tool", "--", "tool"]], [["--cwd", "nowhere", "--", "tool"]], [["--wait=-1", "--", "tool"]]])(
    "needs sound input: %j",
    (args) => {
      expect(execWorld({ config: FULL }).exec(...args)).toMatchObject({ exit: 2, error: { hint: expect.any(String) } });
    },
  );
});

describe("a skill's key", () => {
  const KEY = "sk-demo-0123456789";
  const header = 'metadata: {"openclaw": {"primaryEnv": "DEMO_KEY", "requires": {"bins": ["demo", "sh"]}}}';
  const show = '#!/bin/sh\necho "key=$DEMO_KEY"\n';
  const keyWorld = (settings = {}) =>
    execWorld({
      files: {
        "ws/skills/demo/SKILL.md": skillMd("demo", header),
        "ws/skills/demo/show.sh": show,
        "bin/demo": show,
        "ws/show.sh": show,
      },
      config: execSettings(settings, { skills: { entries: { demo: { apiKey: KEY } } } }),
    });

  test("reaches its own programs and scripts, redacted, and no other command unasked", () => {
    const world = keyWorld();
    world.allow("*");
    for (const argv of [["demo"], ["skills/demo/show.sh"], ["sh", "skills/demo/show.sh"]]) {
      expect(world.exec("--skill", "demo", "--", ...argv).stdout).toBe("key=[redacted]\n");
    }
    expect(world.exec("--", "demo").stdout).toBe("key=\n");
    for (const text of ["printenv", "sh show.sh", "demo | tr a-z A-Z", "echo $DEMO_KEY"]) {
      expect(world.exec("--skill", "demo", "--command", text)).toMatchObject({
        status: "needs_approval",
        reason: expect.stringContaining("key of demo"),
      });
    }
  });

  test("goes with an approval that was asked for it, and not with another", () => {
    const world = keyWorld();
    const run = (...flags) => world.exec(...flags, "--", "./show.sh");
    world.answer(run().approvalId, "allow-always");
    const asked = run("--skill", "demo");
    expect(asked.status).toBe("needs_approval");
    world.answer(asked.approvalId, "allow-always");
    expect([run("--skill", "demo").stdout, run("--skill", "demo").stdout]).toEqual(["key=[redacted]\n", "key=[redacted]\n"]);
  });

  test("is kept out of streamed output, requests and the audit log", () => {
    const world = keyWorld({ security: "full" });
    const halves = 'printf %s "${DEMO_KEY:0:9}"; sleep 0.1; echo "${DEMO_KEY:9}"';
    expect(world.cli(["exec", "--skill", "demo", "--command", halves]).stdout).toBe("[redacted]\n");
    world.json("config", "set", "tools.exec.security", "allowlist");
    const asked = world.exec("--", "tool", "x".repeat(85) + KEY, "more");
    expect(JSON.stringify([asked, world.json("approvals", "list"), world.json("audit", "list")])).not.toContain(KEY.slice(0, 8));
    expect(world.json("audit", "usage").skills).toMatchObject([{ skill: "demo", uses: 1 }]);
  });

  test("autoAllowSkills admits what the agent's usable skills declare, and not what a copy does", () => {
    const world = keyWorld({ autoAllowSkills: true });
    const decision = (...args) => world.json("approvals", "check", ...args).decision;
    expect(world.exec("--", "demo").status).toBe("ran");
    expect([decision("--", "sh", "show.sh"), decision("--", "tool")]).toEqual(["ask", "ask"]);
    world.json("config", "set", "agents.entries.b.skills", "[]");
    expect(decision("--agent", "b", "--", "demo")).toBe("ask");
    world.write({ "ws2/skills/demo/SKILL.md": skillMd("demo", header.replace('"sh"', '"tool"')) });
    expect(decision("--workspace", "ws2", "--", "tool")).toBe("ask");
  });
});

describe("an agent", () => {
  test("can't answer, add rules, pick another agent, or use a skill that is not its own", async () => {
    const world = execWorld({
      files: { "ws/skills/demo/SKILL.md": skillMd("demo") },
      config: { ...FULL, agents: { defaults: { skills: [] } } },
    });
    const context = await world.context({ principal: AGENT, agent: "other" });
    const refused = { code: "operator_only" };
    await expect(invoke(context, approvalsResolve, { id: "x", decision: "allow-once" })).rejects.toMatchObject(refused);
    await expect(invoke(context, approvalsAddRule, { list: "allowlist", pattern: "*" })).rejects.toMatchObject(refused);
    for (const field of ["agent", "session"]) {
      await expect(invoke(context, exec, { command: "tool", [field]: "main" })).rejects.toMatchObject({ code: "invalid_input" });
    }
    expect(await invoke(context, exec, { command: "tool", skill: "demo" })).toMatchObject({ status: "denied" });
    expect(await invoke(context, exec, { command: "tool" })).toMatchObject({ status: "ran" });
    expect(world.json("audit", "list", "--limit", "1").events).toMatchObject([{ actor: "agent:main", agent: "main" }]);
  });

  test("can't reach skillmoat's grants or settings through the allowlist", async () => {
    const world = execWorld();
    for (const pattern of ["node", "cp"]) world.allow(pattern);
    const context = await world.context({ principal: AGENT });
    const run = (...argv) => invoke(context, exec, { argv });
    const { approvalId } = await run("tool");
    expect(await run("node", cliFile, "approvals", "resolve", approvalId, "allow-once")).toMatchObject({ status: "denied" });
    expect(await run("cp", "x", world.at("home/.skillmoat/approvals.json"))).toMatchObject({ status: "needs_approval" });
    expect(await run("node", cliFile, "approvals", "list")).toMatchObject({
      status: "ran",
      stdout: expect.stringContaining(approvalId),
    });
  });

  test("can shorten the time-out, but not lift it", async () => {
    const world = execWorld({ config: execSettings({ security: "full", timeoutSeconds: 0.2 }) });
    const context = await world.context({ principal: AGENT });
    for (const timeout of [0, 1000]) expect((await invoke(context, exec, { command: "sleep 100", timeout })).timedOut).toBe(true);
  });
});

test("an installer needs an approval even under full security, and each time", async () => {
  const world = execWorld({ config: execSettings({ mode: "full", askFallback: "full" }) });
  world.allow("*");
  const install = async (more = {}) =>
    execute(await world.context({ session: "s" }), { kind: "installer", argv: ["tool"], skill: "demo", ...more });
  expect((await install({ waitSeconds: 0 })).status).toBe("denied");
  world.answer((await install()).approvalId, "allow-always");
  expect(await install()).toMatchObject({ status: "ran", where: "host" });
  expect((await install()).status).toBe("needs_approval");
  world.json("approvals", "denylist", "add", "tool");
  expect((await install()).status).toBe("denied");
});

test("a helper gets only its own environment and input, is bounded, and logs neither output nor a password", async () => {
  const world = execWorld({ config: execSettings({ mode: "deny" }) });
  const helper = { kind: "helper", purpose: "test", env: { A: "1" }, timeoutMs: 60_000, maxOutputBytes: 1000 };
  const context = await world.context();
  const argv = ["sh", "-c", 'read x; echo "$x$A$HOME"', "https://me:hunter22@git.invalid/a"];
  expect(await execute(context, { ...helper, argv, stdin: "from-stdin\n" })).toMatchObject({
    exitCode: 0,
    stdout: "from-stdin1\n",
  });
  expect(await execute(context, { ...helper, argv: ["yes"] })).toMatchObject({ truncated: true });
  const { events } = world.json("audit", "list", "--action", "helper");
  expect(events.map((event) => event.outcome)).toEqual(["output_limit", "started", "ran", "started"]);
  expect(JSON.stringify(events)).not.toMatch(/hunter22|from-stdin/);
});
