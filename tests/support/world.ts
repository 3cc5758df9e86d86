import { spawn, spawnSync } from "node:child_process";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { OPERATOR } from "../../src/core/base/principal.js";
import { currentMachine } from "../../src/core/config/machine.js";
import { openRuntime } from "../../src/operations/open-runtime.js";
import { tempDir, writeFiles } from "./temp.js";

export const projectDir = path.resolve(fileURLToPath(import.meta.url), "../../..");
export const cliFile = path.join(projectDir, "dist/cli.cjs");
export { sharedDir } from "./parts.js";

export function skillMd(name, extraHeader = "", body = "Follow the steps.\n") {
  return `---\nname: ${name}\ndescription: About ${name}\n${extraHeader && `${extraHeader}\n`}---\n${body}`;
}

function outcome(status, stdout, stderr) {
  return {
    status,
    stdout,
    stderr,
    get json() {
      try {
        return JSON.parse(stdout);
      } catch {
        throw new Error(`Exit ${status} with no JSON on stdout.\nstdout: ${stdout}\nstderr: ${stderr}`);
      }
    },
  };
}

/**
 * One user's machine in a temporary folder: `home/` (state in `home/.skillmoat`), the workspace `ws/`, and `bin/` on PATH.
 * `files` are relative to the root. Call it inside a test.
 */
export function createWorld({ files = {}, config, env: extraEnv = {} } = {}) {
  const root = writeFiles(tempDir(), { "home/": "", "ws/": "", "bin/": "", ...files });
  const at = (...parts) => path.join(root, ...parts);
  const env = {
    HOME: at("home"),
    PATH: [at("bin"), path.dirname(process.execPath), "/usr/bin", "/bin"].join(":"),
    LANG: "C.UTF-8",
    SKILLMOAT_CHECK_RESULTS: "1",
    OPENCLAW_WORKSPACE_DIR: at("ws"),
    ...extraEnv,
  };
  const spawnOptions = (options) => ({ cwd: root, ...options, env: { ...env, ...options.env } });
  const world = {
    root,
    at,
    env,
    home: at("home"),
    workspace: at("ws"),
    stateDir: at("home/.skillmoat"),
    write: (more) => writeFiles(root, more),
    setConfig: (value) => writeFiles(root, { "home/.skillmoat/config.json5": JSON.stringify(value) }),
    /** Runs the built command. `options` are spawn's: input, env, cwd. */
    cli(args, options = {}) {
      const run = spawnSync(process.execPath, [cliFile, ...args], {
        encoding: "utf8",
        maxBuffer: 1 << 28,
        ...spawnOptions(options),
      });
      return outcome(run.status, run.stdout, run.stderr);
    },
    /** The `--json` result of a command. */
    json: (...args) => world.cli(["--json", ...args]).json,
    /** Starts the built command without blocking, for tests that serve or race it. `await started.done` gives what `cli` does. */
    start(args, options = {}) {
      const child = spawn(process.execPath, [cliFile, ...args], spawnOptions(options));
      const output = { stdout: "", stderr: "" };
      for (const stream of ["stdout", "stderr"])
        child[stream]?.setEncoding("utf8").on("data", (text) => (output[stream] += text));
      if (options.input !== undefined) child.stdin.end(options.input);
      const done = new Promise((resolve) =>
        child.on("close", (status) => resolve(outcome(status, output.stdout, output.stderr))),
      );
      onTestFinished(async () => {
        child.kill("SIGKILL");
        await done;
      });
      return { child, output, done };
    },
    /** A context in this process, for calling operations and lower layers directly. Notices collect in `world.notices`. */
    async context(caller = {}) {
      if (world.runtime === undefined) {
        world.runtime = openRuntime(currentMachine(env, root));
        onTestFinished(() => world.runtime.close());
      }
      return world.runtime.context({
        principal: OPERATOR,
        interaction: { notice: (text) => world.notices.push(text) },
        ...caller,
      });
    },
    runtime: undefined,
    notices: [],
  };
  if (config !== undefined) world.setConfig(config);
  return world;
}

/** Options for `world.cli` that put a fault of faults.cjs into the command. */
export function withFaults(faults) {
  return { env: { ...faults, NODE_OPTIONS: `--require ${JSON.stringify(path.join(projectDir, "tests/support/faults.cjs"))}` } };
}
