// The script that ends a run inside a container or pod. A process namespace stands in for one, and nsenter for the engine's exec.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { describe, expect, it, onTestFinished } from "vitest";
import { commandScript, stopScript } from "../../src/guard/sandbox/backends/container/scripts.js";
import { has } from "../support/parts.js";

const NAMESPACE = ["--pid", "--fork", "--mount-proc", "--kill-child"];

let sleepers = 0;
const newSleeper = () => `sleep ${++sleepers}000${process.pid}`;
const pidOf = (command) => spawnSync("pgrep", ["-xf", command], { encoding: "utf8" }).stdout.trim();
const started = (command) => expect.poll(() => pidOf(command), { timeout: 30_000 }).not.toBe("");

function start(program, args) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

/** Gives the arguments with which nsenter runs a script in a new namespace. */
async function startContainer() {
  const first = newSleeper();
  start("unshare", [...NAMESPACE, "setsid", ...first.split(" ")]);
  await started(first);
  return (script, shell = "sh") => ["--target", pidOf(first), "--pid", "--mount", "setsid", shell, "-c", script];
}

describe.skipIf(!has("root", "ps"))("the sweep", () => {
  it("ends a run whose shell the engine is slow to reap, and spares another run", async () => {
    const exec = await startContainer();
    const ours = newSleeper();
    const theirs = newSleeper();
    const engine = start("nsenter", exec(`run=exec_1; (${ours} & wait); :`));
    start("nsenter", exec(`run=exec_2; (${theirs} & wait); :`));
    await Promise.all([started(ours), started(theirs)]);

    engine.kill("SIGSTOP");
    execFileSync("nsenter", exec(stopScript("exec_1")));
    await expect.poll(() => pidOf(ours), { timeout: 10_000 }).toBe("");
    expect(pidOf(theirs)).not.toBe("");
  });

  it("at a run's end spares the script that came to stop that run", async () => {
    const exec = await startContainer();
    const stopper = start("nsenter", exec(`echo ready; read -r go; ${stopScript("exec_1")}`));
    const ended = once(stopper, "exit");
    await once(stopper.stdout, "data");

    execFileSync("nsenter", [...exec(commandScript("exec_1", 0, [], false)), "sh", "true"]);
    stopper.stdin.end();
    expect(await ended).toEqual([0, null]);
  });

  it("fails, and kills nothing, while it can't tell whose a process is", async () => {
    const exec = await startContainer();
    const nameless = start("nsenter", exec('exec -a "" cat', "bash"));
    const ended = once(nameless, "exit");
    nameless.stdin.write("ready\n");
    await once(nameless.stdout, "data");

    expect(spawnSync("nsenter", exec(stopScript("exec_1"))).status).toBe(1);
    nameless.stdin.end();
    expect(await ended).toEqual([0, null]);
  });
});
