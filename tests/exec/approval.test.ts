import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { shellQuote } from "../../src/core/base/inert-text.js";
import { execute } from "../../src/guard/exec/execute.js";
import { has } from "../support/parts.js";
import { cliFile } from "../support/world.js";
import { execSettings, execWorld } from "./world.js";

describe("a command that misses the allowlist", () => {
  test("waits as a durable request, runs once when allowed, then asks again", () => {
    const world = execWorld();
    const asked = world.exec("--", "tool", "项目 a");
    expect(asked).toMatchObject({ status: "needs_approval", where: "host", exitCode: null, exit: 4 });
    expect(world.exec("--", "tool", "项目 a").approvalId).toBe(asked.approvalId);
    expect(world.json("approvals", "list").pending).toMatchObject([
      { id: asked.approvalId, kind: "command", agent: "main", summary: "tool '项目 a'" },
    ]);
    expect(world.started()).toEqual([]);

    expect(world.answer(asked.approvalId).status).toBe(0);
    expect(world.answer(asked.approvalId, "deny").json.error.code).toBe("approval_closed");
    expect(world.exec("--", "tool", "项目 a")).toMatchObject({
      status: "ran",
      stdout: "tool 项目 a\n",
      approvalId: asked.approvalId,
      exit: 0,
    });
    expect(world.exec("--", "tool", "项目 a").status).toBe("needs_approval");
    expect(world.started()).toEqual(["tool"]);
  });

  test("is denied once the operator says so", () => {
    const world = execWorld();
    world.answer(world.exec("--", "tool").approvalId, "deny");
    expect(world.exec("--", "tool")).toMatchObject({ status: "denied", exit: 3 });
    expect(world.cli(["exec", "--", "tool"])).toMatchObject({
      status: 126,
      stdout: "",
      stderr: expect.stringContaining("approvals resolve"),
    });
    expect(world.started()).toEqual([]);
  });

  test("with nobody to ask is denied by the part that failed, and that is logged", () => {
    const world = execWorld({ config: execSettings({ mode: "allowlist" }) });
    world.allow("tool");
    const reason = "`cat SKILL.md` is not on the allowlist.";
    expect(world.exec("--command", "cat SKILL.md && tool list")).toMatchObject({ status: "denied", reason });
    expect(world.json("audit", "list", "--outcome", "denied").events).toMatchObject([{ action: "exec", details: { reason } }]);
  });

  test("is spent once by racing processes", async () => {
    const world = execWorld();
    const racers = [1, 2, 3, 4].map(() => world.start(["exec", "--json", "--wait", "100", "--", "tool"]));
    const ids = await Promise.all(racers.map(world.awaitedId));
    expect(new Set(ids).size).toBe(1);
    world.answer(ids[0]);
    const results = await Promise.all(racers.map((racer) => racer.done));
    expect(results.map((result) => result.json.status).sort()).toEqual([
      "needs_approval",
      "needs_approval",
      "needs_approval",
      "ran",
    ]);
    expect(world.started()).toEqual(["tool"]);
  });

  test("expires, answered or not", async () => {
    const world = execWorld();
    const [unanswered, answered] = [world.exec("--", "tool").approvalId, world.exec("--", "other").approvalId];
    world.answer(answered);
    const context = await world.context();
    vi.spyOn(Date, "now").mockReturnValue(Date.now() + 31 * 60_000);
    const late = await execute(context, { kind: "command", argv: ["other"] }).finally(() => vi.restoreAllMocks());
    expect(late.status).toBe("needs_approval");
    expect(world.answer(unanswered).json.error.code).toBe("approval_expired");
    expect(world.started()).toEqual([]);
  });
});

describe("an approval is bound", () => {
  const files = { "ws/run.sh": "#!/bin/sh\ntool\n", "ws/copy.sh": "#!/bin/sh\ntool\n", "ws/data.txt": "1", "ws/sub/": "" };
  const append = (file) => (world) => fs.appendFileSync(world.at(file), "\nother\n");

  test.each([
    ["a script operand", ["--", "sh", "run.sh"], append("ws/run.sh"), "run.sh changed"],
    ["a program in shell text", ["--command", "cd sub && ../run.sh"], append("ws/run.sh"), "run.sh changed"],
    ["the executable", ["--", "tool"], append("bin/tool"), "tool changed"],
    ["a file in an option", ["--", "tool", "--input=data.txt"], append("ws/data.txt"), "data.txt changed"],
    ["a redirected input", ["--command", "sh < run.sh"], append("ws/run.sh"), "run.sh changed"],
    ["an operand that was missing", ["--", "sh", "new.sh"], append("ws/new.sh"), "new.sh appeared"],
    ["an operand that goes", ["--", "tool", "data.txt"], (world) => fs.rmSync(world.at("ws/data.txt")), "data.txt is gone"],
    [
      "the program that PATH finds",
      ["--", "hostname"],
      (world) => world.write({ "bin/hostname": "#!/bin/sh\ntool\n" }),
      "hostname",
    ],
    [
      "where a link leads",
      ["--", "sh", "run.sh"],
      (world) => {
        fs.rmSync(world.at("ws/run.sh"));
        fs.symlinkSync("copy.sh", world.at("ws/run.sh"));
      },
      "run.sh now leads to",
    ],
  ])("to %s", (_what, args, change, named) => {
    const world = execWorld({ files });
    world.answer(world.exec(...args).approvalId);
    change(world);
    expect(world.exec(...args)).toMatchObject({ status: "denied", reason: expect.stringContaining(named), exit: 3 });
    expect(world.exec(...args).status).toBe("needs_approval");
    expect(world.started()).toEqual([]);
  });

  test("to its folder, arguments, environment and agent", () => {
    const world = execWorld({ files });
    world.answer(world.exec("--", "tool", "a").approvalId);
    for (const args of [
      ["--cwd", "sub", "--", "tool", "a"],
      ["--", "tool", "b"],
      ["--agent", "b", "--", "tool", "a"],
    ]) {
      expect(world.exec(...args).status).toBe("needs_approval");
    }
    expect(world.cli(["exec", "--", "tool", "a"], { env: { MODE: "x" } }).status).toBe(126);
    expect(world.cli(["exec", "--", "tool", "a"], { env: { SHLVL: "9" } }).status).toBe(0);
  });

  test.each([
    ["a file changes", (world) => append("ws/run.sh")(world), "run.sh changed"],
    ["the denylist grows", (world) => world.json("approvals", "denylist", "add", "run.sh"), "denylist"],
    ["the config turns commands off", (world) => world.setConfig(execSettings({ mode: "deny" })), '"deny"'],
  ])("also when %s while the command waits", async (_what, change, named) => {
    const world = execWorld({ files });
    const waiting = world.start(["exec", "--json", "--wait", "100", "--", "./run.sh"]);
    const id = await world.awaitedId(waiting);
    change(world);
    world.answer(id);
    expect((await waiting.done).json).toMatchObject({ status: "denied", reason: expect.stringContaining(named) });
    expect(world.started()).toEqual([]);
  });
});

describe("allow-always", () => {
  test("remembers the inner command for the agent that asked, until the rule is removed", () => {
    const world = execWorld();
    const run = (text) => world.exec("--agent", "b", "--", "sh", "-c", text);
    world.answer(run("tool a").approvalId, "allow-always");
    expect(world.json("approvals", "get").agents).toMatchObject({
      b: { allowlist: [{ pattern: world.at("bin/tool"), source: "allow-always" }] },
    });
    expect([run("tool a").status, run("tool a").status, run("other").status]).toEqual(["ran", "ran", "needs_approval"]);
    world.json("--agent", "b", "approvals", "allowlist", "remove", world.at("bin/tool"));
    expect(run("tool a").status).toBe("needs_approval");
  });

  test("holds once for inline code", () => {
    const world = execWorld();
    const run = () => world.exec("--", "node", "-e", "1");
    expect(world.answer(run().approvalId, "allow-always").json.remembered).toEqual([]);
    expect([run().status, run().status]).toEqual(["ran", "needs_approval"]);
  });
});

test.each([
  ["deny", "denied"],
  ["allowlist", "denied"],
  ["full", "ran"],
])("askFallback %s decides only when --wait runs out: %s", (askFallback, status) => {
  const world = execWorld({ config: execSettings({ askFallback }) });
  expect(world.exec("--", "tool").status).toBe("needs_approval");
  expect(world.exec("--wait", "0.2", "--", "tool").status).toBe(status);
  expect(world.json("approvals", "list").pending).toEqual([]);
});

test("an agent can't hurry askFallback by choosing a short wait", async () => {
  const world = execWorld({ config: execSettings({ askFallback: "full" }) });
  const context = await world.context({ principal: { kind: "agent", agentId: "main" } });
  const hurry = async () => (await execute(context, { kind: "command", argv: ["tool"], waitSeconds: 0 })).status;
  expect([await hurry(), await hurry()]).toEqual(["needs_approval", "needs_approval"]);
  context.store.run("UPDATE approval_requests SET created_at = created_at - 120000");
  expect(await hurry()).toBe("ran");
});

describe("the prompt", () => {
  test("shows control and bidi characters escaped, and takes no answer for no", async () => {
    const world = execWorld();
    const ask = vi.fn(async () => undefined);
    const context = await world.context({ interaction: { notice: vi.fn(), ask } });
    const result = await execute(context, { kind: "command", command: "tool '\u202e\x1b[2K\n  folder x'" });
    expect(ask.mock.calls[0][0].message).toContain("  command   tool '\\u202e\\u001b[2K\\n  folder x'\n");
    expect(result.status).toBe("denied");
  });

  test.skipIf(!has("util-linux"))("is answered on a real terminal", () => {
    const world = execWorld();
    const command = [process.execPath, cliFile, "exec", "--", "tool", "x"].map(shellQuote).join(" ");
    const { stdout, status } = spawnSync("script", ["-qec", command, "/dev/null"], {
      env: world.env,
      input: "2\n",
      encoding: "utf8",
    });
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining("[2] allow-always") });
    expect(world.exec("--", "tool", "x").status).toBe("ran");
  });
});
