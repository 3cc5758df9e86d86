// What the benchmarks share. Each file in areas/ exports a default function that measures and calls `report`.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { projectDir } from "../scripts/build-state.mjs";

export { projectDir };
export const cliFile = path.join(projectDir, "dist", "cli.cjs");

/** With BENCH_SMOKE set, each area runs small and once, which only shows that it works. */
export const IS_SMOKE_TEST = Boolean(process.env.BENCH_SMOKE);

/** The number of skills, files or the like to measure with. */
export function sized(count) {
  return IS_SMOKE_TEST ? Math.min(count, 100) : count;
}

export function onPath(name) {
  return process.env.PATH.split(path.delimiter).some((folder) => fs.existsSync(path.join(folder, name)));
}

/** Whether another project's program can be timed. It must be on PATH, and run.mjs must have taken the network away. */
export function hasPeer(name) {
  if (process.env.BENCH_OFFLINE && onPath(name)) return true;
  console.log(`  ${name} is not timed: it and bwrap must be on PATH`);
  return false;
}

export function median(samples) {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)];
}

const scratchRoots = [];
process.once("exit", () => {
  for (const root of scratchRoots) fs.rmSync(root, { recursive: true, force: true });
});

/** A scratch machine: `home` and the workspace `ws`, with a bare environment (NODE_EXTRA_CA_CERTS alone doubles Node's start). */
export function scratch() {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-bench-")));
  scratchRoots.push(root);
  const at = (...parts) => path.join(root, ...parts);
  for (const folder of ["home", "peer-home", "ws"]) fs.mkdirSync(at(folder));
  const env = { HOME: at("home"), PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`, OPENCLAW_WORKSPACE_DIR: at("ws") };
  return {
    root,
    at,
    env,
    write(name, content) {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true });
      fs.writeFileSync(at(name), content);
      return at(name);
    },
    /** Runs a whole process with its output piped, and gives its wall time and stdout. A failure is never timed. */
    run(argv, options = {}) {
      const start = performance.now();
      const ended = spawnSync(argv[0], argv.slice(1), {
        cwd: at("ws"),
        maxBuffer: 1 << 30,
        ...options,
        env: { ...env, ...options.env },
      });
      const ms = performance.now() - start;
      if (ended.status !== 0) throw new Error(`${argv.join(" ")} exited ${ended.status}: ${ended.error ?? ended.stderr}`);
      return { ms, stdout: ended.stdout.toString(), stderr: ended.stderr.toString() };
    },
    /** The same for a peer, which gets a home of its own. */
    runPeer(argv) {
      return this.run(argv, { env: { HOME: at("peer-home"), PATH: process.env.PATH, DO_NOT_TRACK: "1" } });
    },
  };
}

export const node = (...args) => [process.execPath, ...args];
export const skillmoat = (...args) => node(cliFile, ...args);

/** The median of each contender, taken in turns so that a busy moment slows them alike. Each returns its milliseconds. */
export async function inTurns(rounds, contenders) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < (IS_SMOKE_TEST ? 1 : rounds); round++) {
    for (const [name, measure] of Object.entries(contenders)) samples[name].push(await measure());
  }
  return Object.fromEntries(Object.entries(samples).map(([name, times]) => [name, median(times)]));
}

const figure = (value) => (value >= 100 || Number.isInteger(value) ? value.toFixed(0) : value.toPrecision(3));

/** Prints one result, and with a `floor` their ratio. */
export function report(work, value, { unit = "ms", floor, floorName = "floor", note } = {}) {
  const beside = floor === undefined ? "" : `, ${floorName} ${figure(floor)} ${unit}, ratio ${(value / floor).toPrecision(3)}`;
  console.log(`${work}: ${figure(value)} ${unit}${beside}${note ? `; ${note}` : ""}`);
}

const WORDS = `calendar invoice weather photo music deploy review translate summary budget recipe travel backup search notes
  issue build chart email video ledger sensor forecast playlist contract report archive cluster schema ticket`.split(/\s+/);

/** Writes skills of a usual size: a 200-character description, a 5 kB body, and gates on every third. */
export function writeSkills(machine, count) {
  let seed = 1;
  const word = () => {
    seed = (seed * 48271) % 2147483647;
    return WORDS[seed % WORDS.length];
  };
  const words = (length) => Array.from({ length }, word).join(" ");
  for (let index = 0; index < count; index++) {
    const gates =
      index % 3 === 0 ? `metadata: {"openclaw":{"requires":{"bins":["${["git", "curl", word()][(index % 9) / 3]}"]}}}\n` : "";
    const description = `Handles ${words(24)}.${index % 10 === 0 ? " 整理文件并生成报告。" : ""} Use when asked about ${word()}.`;
    machine.write(
      `ws/skills/skill-${index}/SKILL.md`,
      `---\nname: skill-${index}\ndescription: ${description}\n${gates}---\n\n${words(700)}\n`,
    );
  }
}
