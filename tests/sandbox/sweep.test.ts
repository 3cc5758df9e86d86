// The script that ends a run inside a container or pod. A process namespace stands in for one, and nsenter for the engine's exec.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { expect, it, onTestFinished } from "vitest";
import { stopScript } from "../../src/guard/sandbox/backends/container/scripts.js";
import { has } from "../support/parts.js";

const NAMESPACE = ["--pid", "--fork", "--mount-proc", "--kill-child"];

const pidOf = (command) => spawnSync("pgrep", ["-xf", command], { encoding: "utf8" }).stdout.trim();

function start(program, args) {
  const child = spawn(program, args, { stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

it.skipIf(!has("root", "ps"))("ends a run whose shell the engine is slow to reap, and spares another run", async () => {
  const [first, ours, theirs] = [6, 7, 8].map((digit) => `sleep ${digit}${process.pid}`);
  const started = (command) => expect.poll(() => pidOf(command), { timeout: 30_000 }).not.toBe("");
  start("unshare", [...NAMESPACE, "setsid", ...first.split(" ")]);
  await started(first);
  const exec = (script) => ["--target", pidOf(first), "--pid", "--mount", "setsid", "sh", "-c", script];
  const engine = start("nsenter", exec(`run=exec_1; (${ours} & wait); :`));
  start("nsenter", exec(`run=exec_2; (${theirs} & wait); :`));
  await Promise.all([started(ours), started(theirs)]);

  engine.kill("SIGSTOP");
  execFileSync("nsenter", exec(stopScript("exec_1")));
  await expect.poll(() => pidOf(ours), { timeout: 10_000 }).toBe("");
  expect(pidOf(theirs)).not.toBe("");
});
