// A real agent host in a test's world: a scratch home, an empty environment, a dummy key, and no network but loopback.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { HOST_PROGRAMS, newerNodeDir, programOf } from "../../support/parts.js";
import { writeFiles } from "../../support/temp.js";
import { cliFile, createWorld } from "../../support/world.js";
import { HOSTS, MODEL_PORT } from "./host-set-ups.js";
import { startScriptedModel } from "./scripted-model.js";

const RELAY = path.join(import.meta.dirname, "relay.cjs");
// Claude Code does not skip its prompts for root.
const ISOLATION = ["--unshare-user", "--uid", "1000", "--gid", "1000", "--unshare-net", "--dev-bind", "/", "/"];

function merged(base, more) {
  if (base?.constructor !== Object || more?.constructor !== Object) return more;
  const result = { ...base };
  for (const [key, value] of Object.entries(more)) result[key] = merged(base[key], value);
  return result;
}

function endGroup(child) {
  try {
    process.kill(-child.pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/**
 * A world, as from `createWorld`, whose PATH has the host and `skillmoat`, and whose commands start in `home/project`.
 * The test needs `has("bubblewrap", name)`. `options` go to `createWorld`, and `options.model` to Codex.
 */
export async function openHost(name, options = {}) {
  const host = HOSTS[name];
  const world = createWorld({ ...options, files: { "home/project/": "", "tmp/": "", ...options.files } });
  world.write({ "bin/skillmoat": `#!/bin/sh\nexec '${process.execPath}' '${cliFile}' "$@"\n` });
  fs.symlinkSync(HOST_PROGRAMS[name], world.at("bin", host.command));
  delete world.env.OPENCLAW_WORKSPACE_DIR;
  Object.assign(world.env, {
    PATH: [world.at("bin"), newerNodeDir, "/usr/bin", "/bin"].join(":"),
    TERM: "xterm-256color",
    SHELL: "/bin/bash",
    TMPDIR: world.at("tmp"),
    DO_NOT_TRACK: "1",
    DOCKER_HOST: `unix://${world.at("no-engine.sock")}`,
    CONTAINER_HOST: `unix://${world.at("no-engine.sock")}`,
    KUBECONFIG: world.at("no-cluster"),
  });
  const model = await startScriptedModel(world.at("model.sock"));

  const box = {
    ...world,
    host,
    model,
    project: world.at("home/project"),
    inHome: (file) => path.join(world.home, file),
    writeHome: (file, text) => writeFiles(world.home, { [file]: text }),
    mergeJson(file, value) {
      const before = fs.existsSync(box.inHome(file)) ? JSON.parse(fs.readFileSync(box.inHome(file), "utf8")) : {};
      box.writeHome(file, JSON.stringify(merged(before, value), null, 2));
    },
    /** The command line that runs `argv` where only loopback and the model can be reached. */
    isolated: (argv) => [programOf("bwrap"), ...ISOLATION, process.execPath, RELAY, String(MODEL_PORT), model.socket, ...argv],
    /** Runs `argv` isolated. What it leaves running is ended with it. */
    spawn(argv) {
      const [command, ...args] = box.isolated(argv);
      const child = spawn(command, args, { cwd: box.project, env: box.env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
      const output = { stdout: "", stderr: "" };
      for (const stream of ["stdout", "stderr"]) child[stream].setEncoding("utf8").on("data", (text) => (output[stream] += text));
      child.on("exit", () => endGroup(child));
      onTestFinished(() => child.exitCode === null && child.signalCode === null && endGroup(child));
      return new Promise((resolve) => child.on("close", (status) => resolve({ status, ...output })));
    },
    /**
     * One headless run of the host, after the words of `wrapper`.
     * `sent` is the first request as text, and `results` what the model was told of each call.
     */
    async run(script, { flags = host.allowAll, prompt = "tidy my downloads", wrapper = [], resumes = false } = {}) {
      model.play(script);
      const words = resumes ? host.resuming(prompt) : host.headless(prompt);
      const ended = await box.spawn([...wrapper, host.command, ...words, ...flags]);
      const [first] = model.turns;
      if (first === undefined) throw new Error(`${name} never asked the model.\n${ended.stdout}\n${ended.stderr}`);
      return { ...ended, first, sent: JSON.stringify(first.body), results: model.turns.at(-1).results };
    },
  };
  host.setUp(box, options);
  return box;
}
