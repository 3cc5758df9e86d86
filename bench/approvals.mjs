// The speed of policy and of a long audit log. Usage, after a build: node bench/approvals.mjs
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import Database from "libsql";
import { build } from "rolldown";

const projectDir = path.resolve(fileURLToPath(import.meta.url), "../..");
const cliFile = path.join(projectDir, "dist/cli.cjs");
const COMMAND = "cat notes.txt | head -5 && ls -l";
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** A user with 1,000 rules: names, paths, globs and argument patterns. Those that match come last. */
function createUser(root, name) {
  const home = path.join(root, name);
  fs.mkdirSync(path.join(home, ".skillmoat/workspace"), { recursive: true });
  const forms = [(n) => `tool${n}`, (n) => `/opt/t${n}/run`, (n) => `/opt/t${n}/**/*`, (n) => ({ pattern: `t${n}`, argPattern: "^a" })];
  const rules = (count) => Array.from({ length: count }, (_, n) => forms[n % forms.length](n));
  const main = { denylist: rules(100), allowlist: [...rules(898), "cat", "/usr/**/l?", "/bin/l?"].slice(-900) };
  fs.writeFileSync(path.join(home, ".skillmoat/approvals.json"), JSON.stringify({ version: 1, agents: { main } }));
  return { HOME: home, PATH: "/usr/bin:/bin" };
}

/** Median wall times of whole processes, run in turns so that they share the machine's moods. */
function timeProcesses(calls, rounds = 21) {
  const times = calls.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, { args, env }] of calls.entries()) {
      const startedAt = performance.now();
      const { status, stderr } = spawnSync(process.execPath, args, { env, cwd: env.HOME });
      times[index].push(performance.now() - startedAt);
      assert.equal(status, 0, `${args.join(" ")}: ${stderr}`);
    }
  }
  return times.map(median);
}

/** The whole `approvals.check` operation: it reads the rules' file, parses the text and finds the programs each time. */
async function timeDecision(root, env) {
  const exported = ["context/runtime", "config/host", "operations/invoke", "operations/approvals/operations"];
  const entry = path.join(root, "entry.mjs");
  fs.writeFileSync(entry, exported.map((file) => `export * from ${JSON.stringify(`${projectDir}/src/${file}.ts`)};`).join("\n"));
  await build({ input: entry, platform: "node", output: { dir: path.join(root, "live"), entryFileNames: "[name].mjs", chunkFileNames: "[hash].mjs" } });
  const { Runtime, currentHost, invoke, approvalsCheck } = await import(pathToFileURL(path.join(root, "live/entry.mjs")));
  const context = await new Runtime(currentHost(env, env.HOME)).context({ principal: { kind: "operator" }, interaction: {} });
  const times = [];
  for (let round = 0; round < 2000; round++) {
    const startedAt = performance.now();
    const { decision } = await invoke(context, approvalsCheck, { command: `${COMMAND} file${round}` });
    times.push(performance.now() - startedAt);
    assert.equal(decision, "allow");
  }
  return median(times);
}

/** The hashes are filler: only `audit verify`, which is not timed, reads them. */
function fillAuditLog(env, count) {
  timeProcesses([{ args: [cliFile, "audit", "list"], env }], 1);
  const database = new Database(path.join(env.HOME, ".skillmoat/skillmoat.db"));
  database.exec(`
    WITH RECURSIVE n(seq) AS (SELECT 1 UNION ALL SELECT seq + 1 FROM n WHERE seq < ${count})
    INSERT INTO audit_events SELECT seq, strftime('%Y-%m-%dT%H:%M:%fZ', 1.6e9 + seq, 'unixepoch'), 'operator', 'main',
      'agent:main:main', 'exec', 'ran', 'skill' || (seq % 50), 'git status', '{}', hex(randomblob(32)) FROM n;
    UPDATE audit_head SET seq = ${count};
    PRAGMA wal_checkpoint(TRUNCATE)`);
  database.close();
}

/** Each figure is `{name, value, unit, goal}`, and is met where `value` is at most `goal`. */
export async function measure() {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-bench-")));
  try {
    const [env, busyEnv] = [createUser(root, "new"), createUser(root, "busy")];
    const figures = [{ name: "policy decision, 1,000 rules, live", value: await timeDecision(root, env), unit: "ms", goal: 1 }];
    const check = [cliFile, "approvals", "check", "--json"];
    const calls = [["-e", "0"], [...check, "--", "ls", "-l"], [...check, "--command", COMMAND]];
    const [node, argv, text] = timeProcesses(calls.map((args) => ({ args, env })));
    figures.push({ name: "approvals check, argv", value: argv / node, unit: "× node -e 0", goal: 2.5 });
    figures.push({ name: "approvals check, shell text", value: text / node, unit: "× node -e 0", goal: 2.5 });
    fillAuditLog(busyEnv, 1_000_000);
    for (const command of ["exec -- true", "audit list --limit 10", "audit list --outcome denied --skill skill7 --since 1d", "audit usage"]) {
      const [short, long] = timeProcesses([env, busyEnv].map((user) => ({ args: [cliFile, ...command.split(" ")], env: user })), 11);
      figures.push({ name: `${command}, a million events`, value: long / short, unit: "× a new log", goal: 1.2 });
    }
    return figures;
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const { name, value, unit, goal } of await measure()) console.log(`${name}: ${value.toFixed(2)} ${unit} (goal: ${goal})`);
}
