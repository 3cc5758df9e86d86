import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test, vi } from "vitest";
import { commandOutput } from "../../src/guard/exec/execution.js";
import { createRedactor } from "../../src/guard/secrets/redactor.js";
import { connectClient } from "../mcp/client.js";
import { hasBubblewrap } from "../support/engines.js";
import { has } from "../support/parts.js";
import { typedSkill } from "../support/typed-skills.js";
import { cliFile, skillMd } from "../support/world.js";
import { execSettings, execWorld } from "./world.js";

const FULL = execSettings({ security: "full" });
const ON_HOST = { ...FULL, agents: { defaults: { sandbox: { mode: "off" } } } };
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

describe("kept output", () => {
  test("keeps both ends, and no half of a secret, wherever the cut falls", () => {
    const secret = "ZQXJKVWZQXJKVWZQXJKV";
    const pieces = fc.array(fc.constantFrom(secret, "a", "line\n", "bb bb"), { maxLength: 60 });
    const property = fc.property(
      pieces,
      fc.integer({ min: 20, max: 200 }),
      fc.integer({ min: 1, max: 30 }),
      (parts, limit, step) => {
        const bytes = Buffer.from(`<${parts.join("")}>`);
        const output = commandOutput({ keptOutputBytes: limit }, createRedactor([secret]));
        for (let at = 0; at < bytes.length; at += step) output.write("stdout", bytes.subarray(at, at + step));
        output.end();
        const { stdout, truncated } = output.kept();
        expect(stdout).toMatch(/^<[^A-Z]*>$/);
        if (!truncated) expect(stdout).toBe(bytes.toString().replaceAll(secret, "[redacted]"));
      },
    );
    fc.assert(property, { seed: 7, numRuns: 500 });
  });

  test.each([
    ["gbk", "找不到指定的文件。"],
    ["big5", "找不到指定的檔案。"],
    ["shift_jis", "ファイルが見つかりません。"],
  ])("is readable in %s", (encoding, text) => {
    const world = execWorld({ config: FULL, files: { "ws/out": iconv.encode(`${text}\r\n`, encoding) } });
    expect(world.exec("--", "cat", "out").stdout).toBe(`${text}\r\n`);
  });
});

test("one stray byte costs UTF-8 output one character", () => {
  const out = Buffer.concat([Buffer.from("构建成功 caf"), Buffer.from([0xe9]), Buffer.from(".txt")]);
  expect(execWorld({ config: FULL, files: { "ws/out": out } }).exec("--", "cat", "out").stdout).toBe("构建成功 caf\uFFFD.txt");
});

describe("over MCP", () => {
  test("a flood arrives cut, with its end, and the client stays connected", async () => {
    const { call } = await connectClient(execWorld({ config: ON_HOST }));
    const result = await call("exec", { command: "seq 1 2000000; head -c 3000000 /dev/zero >&2; echo failed >&2" });
    expect(result.truncated).toBe(true);
    expect(result.stdout).toMatch(/^1\n2\n[\d\n]+\[… cut: \d+ of 14888896 bytes left out …\]\n[\d\n]+2000000\n$/);
    expect(result.stderr.slice(-7)).toBe("failed\n");
    expect((await call("exec", { command: "echo on" })).stdout).toBe("on\n");
  });

  test("a typed skill's result is cut to what a message holds", async () => {
    const files = typedSkill("wide", "print({ rows: Array(120000).fill('x'.repeat(100)) });");
    const { callTool } = await connectClient(execWorld({ files, config: { skills: { typed: { sandbox: false } } } }));
    const { structuredContent, content } = await callTool("skill_run", { name: "wide", inputs: {} });
    expect([structuredContent.rows.length, content[0].text]).toEqual([10_000, expect.stringContaining("too large to send")]);
  });

  test("a request past the limit ends the server with an error", () => {
    const request = { jsonrpc: "2.0", id: 1, method: "ping", params: { text: "x".repeat(11 * 1024 ** 2) } };
    const run = execWorld().cli(["mcp"], { input: `${JSON.stringify(request)}\n` });
    expect([run.status, run.stderr]).toEqual([2, expect.stringContaining("longer than 10 MiB")]);
  });
});

describe("while nobody reads", () => {
  /** Starts the command with a pipe that is never read. Its shell writes its own process id down. */
  async function unread(world, flags) {
    const args = [cliFile, "exec", ...flags, "--command", "echo $$ > pid.tmp; mv pid.tmp pid; yes"];
    const child = spawn(process.execPath, args, { env: world.env, stdio: ["ignore", "pipe", "ignore"] });
    await eventually(() => expect(child.stdout.readableLength).toBeGreaterThan(0));
    const pid = Number(fs.readFileSync(world.at("ws/pid"), "utf8"));
    return { child, untilStopped: () => eventually(() => expect(() => process.kill(pid, 0)).toThrow()) };
  }

  test("the time limit holds", async () => {
    const { child, untilStopped } = await unread(execWorld({ config: FULL }), ["--timeout", "2"]);
    await untilStopped();
    child.stdout.resume();
    expect(await once(child, "exit")).toEqual([124, null]);
  });

  test("SIGTERM ends the command and skillmoat", async () => {
    const { child, untilStopped } = await unread(execWorld({ config: FULL }), []);
    const exited = once(child, "exit");
    child.kill("SIGTERM");
    expect((await exited)[1]).toBe("SIGTERM");
    await untilStopped();
  });

  test("nothing is lost to a reader that comes after the command has ended", async () => {
    const world = execWorld({ config: FULL });
    const script = `"${process.execPath}" "${cliFile}" exec --command 'head -c 150000 /dev/zero' | (sleep 2; wc -c)`;
    const shell = spawn("/bin/sh", ["-c", script], { env: world.env });
    expect(String(await once(shell.stdout, "data")).trim()).toBe("150000");
  });
});

describe("an interrupted command has time to clean up", () => {
  const cleansUp = async (flags, signal) => {
    const script = 'trap "sleep 1; echo cleaned; exit" INT TERM; echo ready; while :; do sleep 0.1; done';
    const started = execWorld({ config: FULL }).start(["exec", ...flags, "--", "sh", "-c", script]);
    await eventually(() => expect(started.output.stdout).toContain("ready"));
    started.child.kill(signal);
    return (await started.done).stdout;
  };
  test.each(["SIGINT", "SIGTERM"])("on the host, after %s", async (signal) => {
    expect(await cleansUp([], signal)).toBe("ready\ncleaned\n");
  });
  test.skipIf(!hasBubblewrap)("in the sandbox", async () => {
    expect(await cleansUp(["--session", "s"], "SIGINT")).toBe("ready\ncleaned\n");
  });
});

test.each([
  ["'['.repeat(40e6)", "nested more than 64 levels"],
  ["'{\"a\":[' + '[],'.repeat(13e6) + '0]}'", "more than 3,000,000 values"],
])("a typed skill that prints %s is refused before parsing", (text, cause) => {
  const files = typedSkill("flood", `process.stdout.write(${text});`);
  const run = execWorld({ files }).cli(["--json", "run", "flood", "--no-sandbox"], {
    env: { NODE_OPTIONS: "--max-old-space-size=512" },
  });
  expect(run.json.errors).toEqual([{ reason: "invalid_output", message: expect.stringContaining(cause) }]);
});

test.skipIf(!hasBubblewrap || !has("python"))("a skill's own modules can be imported, with no talk of grants", () => {
  const files = { "ws/skills/gif/SKILL.md": skillMd("gif"), "ws/skills/gif/core/frames.py": "COUNT = 12\n" };
  const code = "from core.frames import COUNT; print(COUNT)";
  const run = execWorld({ files }).cli(["exec", "--session", "s", "--skill", "gif", "--", "python3", "-c", code]);
  expect(run).toMatchObject({ status: 0, stdout: "12\n", stderr: "" });
});
