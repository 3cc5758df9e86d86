import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { cliFile, createWorld, FULL_SECURITY, isAlive, packageDir, until } from "./world.mjs";

/** Laid out as npm installs a program: a shell script with no ending, beside a batch file. */
const SHOW = {
  "bin/show": "#!/bin/sh\n",
  "bin/show.cmd": '@echo off\r\nnode "%~dp0show.cjs" %*\r\n',
  "bin/show.cjs": "console.log(JSON.stringify(process.argv.slice(2))); process.exitCode = process.argv.includes('fail') ? 7 : 0;",
};
/** Starts a process that no parent leads to, records its id, and goes on unless told to exit. */
const ORPHAN = `const { spawn, spawnSync } = require("child_process");
const role = process.argv[2];
if (role === "middle") {
  const orphan = spawn(process.execPath, [__filename, "orphan"], { detached: true, stdio: "ignore" });
  require("fs").writeFileSync("pid", String(orphan.pid));
  process.exit();
}
if (role !== "orphan") spawnSync(process.execPath, [__filename, "middle"], { stdio: "ignore" });
if (role !== "exit") setInterval(() => {}, 1000);`;

test("a batch file gets its arguments as they are, and gives its exit code", (t) => {
  const world = createWorld(t, { files: SHOW, config: FULL_SECURITY });
  const args = ["a b", "", "x&echo>injected", "(a|b)", "^1.2", "a,b;c=d", "中文", "C:\\a b\\", "fail"];
  const { exitCode, stdout } = world.json("exec", "--", "show", ...args);
  assert.deepEqual(JSON.parse(stdout), args);
  assert.equal(exitCode, 7);
  assert.ok(!world.has("ws/injected"));
  assert.equal(world.json("exec", "--", world.at("bin/show"), "x").stdout.trim(), '["x"]');
});

test("arguments that cmd.exe would read again are refused", (t) => {
  const world = createWorld(t, { files: SHOW, config: FULL_SECURITY });
  for (const argument of ['"&echo>injected&"', "%USERPROFILE%", "a\necho>injected"]) {
    const { status, stdout } = world.cli(["--json", "exec", "--", "show", argument]);
    assert.notEqual(status, 0);
    assert.match(stdout, /is a batch file/);
  }
  assert.ok(!world.has("ws/injected"));
});

test("npm runs through npm.cmd", (t) => {
  const world = createWorld(t, { config: FULL_SECURITY });
  assert.match(world.json("exec", "--command", "npm --version").stdout, /^\d+\.\d+\.\d+\r?$/m);
});

test("a plain call is judged, and all other shell text asks before cmd.exe runs it", (t) => {
  const world = createWorld(t, { files: SHOW });
  world.cli(["approvals", "allowlist", "add", "show"]);
  assert.equal(world.json("exec", "--command", 'SHOW "a & b" C:\\x').stdout.trim(), '["a & b","C:\\\\x"]');
  // Bash would read each of these as one call of show.
  for (const text of ["show 'a & echo>injected'", "show a\\&echo hi", "show # & echo hi"]) {
    assert.equal(world.json("approvals", "check", "--command", text).decision, "ask", text);
  }
  const text = 'show "a b" > "out put.txt" && echo done';
  const { status, approvalId } = world.json("exec", "--command", text);
  assert.equal(status, "needs_approval");
  world.cli(["approvals", "resolve", approvalId, "allow-once"]);
  assert.equal(world.json("exec", "--command", text).stdout.trim(), "done");
  assert.equal(world.read("ws/out put.txt").trim(), '["a b"]');
});

test("the denylist holds for any letter case, and asks where cmd.exe hides the program", (t) => {
  const world = createWorld(t, { files: SHOW, config: FULL_SECURITY });
  world.cli(["approvals", "denylist", "add", "show"]);
  assert.equal(world.json("approvals", "check", "--command", "Show.CMD x").decision, "deny");
  assert.equal(world.json("approvals", "check", "--command", "s^how x").decision, "ask");
  assert.equal(world.json("approvals", "check", "--", "cmd", "/c", "show").decision, "ask");
});

test("an allowed program asks before it reaches skillmoat's state, however the path is spelt", (t) => {
  const world = createWorld(t, { files: SHOW });
  world.cli(["approvals", "allowlist", "add", "show"]);
  const decisionOn = (word) => world.json("approvals", "check", "--", "show", word).decision;
  const file = world.at("home/.skillmoat/approvals.json");
  const inGitBash = `/${file[0].toLowerCase()}${file.slice(2).replaceAll("\\", "/")}`;
  for (const word of [file.toUpperCase(), inGitBash, "..\\home\\.skillmoat.\\new.json", "..\\home\\*MOAT\\approvals.json"]) {
    assert.equal(decisionOn(word), "ask", word);
  }
  assert.equal(decisionOn("..\\home\\notes.txt"), "allow");
});

test("a command's whole tree ends with it, at its time limit, and when skillmoat is killed", async (t) => {
  const world = createWorld(t, {
    files: { "ws/orphan.cjs": ORPHAN, "bin/tree.cmd": "@node orphan.cjs %*" },
    config: FULL_SECURITY,
  });
  const hasPid = () => world.has("ws/pid") && world.read("ws/pid") !== "";
  async function expectOrphanToEnd() {
    const pid = Number(world.read("ws/pid"));
    await until(() => !isAlive(pid), "the orphan ends");
    fs.rmSync(world.at("ws/pid"));
  }
  assert.equal(world.json("exec", "--", "tree", "exit").exitCode, 0);
  await expectOrphanToEnd();

  const skillmoat = world.start([cliFile, "exec", "--", "tree"]);
  await until(hasPid, "the orphan starts");
  assert.ok(isAlive(Number(world.read("ws/pid"))));
  skillmoat.kill("SIGKILL");
  await expectOrphanToEnd();

  // A busy machine may need longer to get as far as the orphan.
  for (let seconds = 3; !hasPid(); seconds *= 2) {
    const result = world.json("exec", "--timeout", `${seconds}`, "--", "tree");
    assert.ok(result.timedOut && result.exitCode !== 0);
  }
  await expectOrphanToEnd();
});

test("approvals import reads OpenClaw's database, and leaves no copy of it", (t) => {
  const world = createWorld(t, { files: { "temp/other": "" } });
  const document = JSON.stringify({ version: 1, agents: { main: { allowlist: [{ pattern: "rg" }] } } });
  const create = `const database = new (require("module").createRequire(process.argv[1])("libsql"))("openclaw.sqlite");
database.exec("PRAGMA journal_mode = WAL; CREATE TABLE exec_approvals_config (config_key, raw_json)");
database.prepare("INSERT INTO exec_approvals_config VALUES ('current', ?)").run([process.argv[2]]);`;
  world.node(["-e", create, path.join(packageDir, "package.json"), document]);
  const imported = world.cli(["approvals", "import", "--file", "openclaw.sqlite"], { env: { TEMP: world.at("temp") } });
  assert.equal(imported.status, 0, imported.stderr);
  assert.match(world.cli(["approvals", "allowlist", "list"]).stdout, /\brg\b/);
  assert.deepEqual(fs.readdirSync(world.at("temp")), ["other"]);
});
