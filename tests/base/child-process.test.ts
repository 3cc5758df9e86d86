import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { runChild } from "../../src/core/base/child-process.js";
import { tempDir } from "../support/temp.js";

const sh = (script, request = {}) =>
  runChild({ argv: ["/bin/sh", "-c", script], cwd: "/", env: { PATH: "/usr/bin:/bin" }, ...request });
const isGone = (pid) => !fs.existsSync(`/proc/${pid}`) || / Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));

describe("runChild", () => {
  it("gives the child exactly the named environment", async () => {
    const { stdout } = await runChild({ argv: ["/usr/bin/env"], cwd: "/", env: { ONLY: "这个" } });
    expect(stdout).toBe("ONLY=这个\n");
  });

  it("lets the child reopen its streams by name, and keeps their order", async () => {
    const script = "echo 1; echo 2 >/dev/stdout; echo 3; echo a >/dev/stderr; echo b | tee /dev/stderr";
    expect(await sh(script)).toMatchObject({ exitCode: 0, stdout: "1\n2\n3\nb\n", stderr: "a\nb\n" });
  });

  it.skipIf(process.platform !== "linux")("leaks no pipe, to the child or after a failed start", async () => {
    const open = () => fs.readdirSync("/proc/self/fd").length;
    const pipes = [...(await sh("ls -l /proc/$$/fd")).stdout.matchAll(/(\d+) -> (pipe:\S+)/g)];
    // Whatever started the tests may have passed on pipes of its own.
    const outputs = pipes.filter(([, descriptor]) => ["1", "2"].includes(descriptor)).map(([, , pipe]) => pipe);
    expect(pipes.filter(([, , pipe]) => outputs.includes(pipe)).map(([, descriptor]) => descriptor)).toEqual(["1", "2"]);
    const before = open();
    for (let round = 0; round < 16; round++) await expect(sh("", { cwd: "/missing" })).rejects.toThrow("does not exist");
    await vi.waitFor(() => expect(open()).toBeLessThanOrEqual(before));
  });

  it("reports both streams and the exit code, and 128 plus a fatal signal", async () => {
    expect(await sh("echo out; echo err >&2; exit 7")).toMatchObject({
      ending: "exited",
      exitCode: 7,
      stdout: "out\n",
      stderr: "err\n",
    });
    expect(await sh("kill -9 $$")).toMatchObject({ ending: "exited", exitCode: 137, signal: "SIGKILL" });
  });

  it("feeds stdin, also to a child that opens /dev/stdin or reads nothing", async () => {
    expect((await sh("cat /dev/stdin", { stdin: { text: "项目" } })).stdout).toBe("项目");
    expect((await sh("true", { stdin: { text: "x".repeat(1 << 22) } })).exitCode).toBe(0);
  });

  it("truncates what it captures but streams everything", async () => {
    let streamed = 0;
    const result = await sh("head -c 300000 /dev/zero", {
      maxOutputBytes: 10,
      onOutput: (_, chunk) => (streamed += chunk.length),
    });
    expect([result.ending, result.stdout.length, result.truncated, streamed]).toEqual(["exited", 10, true, 300000]);
  });

  it("stops a flood when told to", async () => {
    expect(await sh("yes", { maxOutputBytes: 4, onOverflow: "stop" })).toMatchObject({
      ending: "output_limit",
      stdout: "y\ny\n",
    });
  });

  it("kills a group that ignores SIGTERM at the time-out", async () => {
    const { ending, stdout } = await sh("trap '' TERM; sleep 600 & echo $!; wait", { timeoutMs: 1000 });
    expect(ending).toBe("timed_out");
    await vi.waitFor(() => expect(isGone(Number(stdout))).toBe(true));
  });

  it("ends a grandchild that holds the pipes after the child has exited", async () => {
    const { ending, stdout } = await sh("sleep 600 & echo $!");
    expect(ending).toBe("exited");
    await vi.waitFor(() => expect(isGone(Number(stdout))).toBe(true));
  });

  it("obeys an abort, and starts nothing after one", async () => {
    const controller = new AbortController();
    const request = { signal: controller.signal, onOutput: () => controller.abort() };
    expect((await sh("echo started; sleep 600", request)).ending).toBe("aborted");
    const marker = path.join(tempDir(), "ran");
    expect((await sh(`touch ${marker}`, request)).ending).toBe("aborted");
    expect(fs.existsSync(marker)).toBe(false);
  });

  it("names the cause of a failed start, without quoting a variable", async () => {
    await expect(runChild({ argv: ["/no/such"], cwd: "/", env: {} })).rejects.toMatchObject({ code: "program_not_found" });
    await expect(sh("true", { cwd: "/no/such" })).rejects.toMatchObject({ code: "cwd_not_found" });
    const error = await sh("true", { env: { KEY: "hunter2\0" } }).catch((thrown) => thrown);
    expect([error.code, error.message.includes("hunter2")]).toEqual(["start_failed", false]);
  });
});
