// These tests run on Windows' own Node: under Wine by `.ci/windows`, or on Windows by `node tests/windows/all.mjs`.
// SKILLMOAT_TEST_PACKAGE names an installed package to test in place of this checkout.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

assert.equal(process.platform, "win32", "These tests are for Windows. `.ci/windows` runs them under Wine.");

export const packageDir = path.resolve(process.env.SKILLMOAT_TEST_PACKAGE ?? path.join(import.meta.dirname, "../.."));
export const cliFile = path.join(packageDir, "dist/cli.cjs");
export const FULL_SECURITY = { tools: { exec: { security: "full", ask: "on-miss" } } };

export function skillMd(name, body = "Follow the steps.") {
  return `---\r\nname: ${name}\r\ndescription: Does the work of ${name}.\r\n---\r\n${body}\r\n`;
}

function outcome({ status, stdout, stderr }) {
  const json = stdout.startsWith("{") ? JSON.parse(stdout) : undefined;
  return { status, stdout, stderr, json };
}

/** A user whose name has a space and Chinese in it, with a workspace and a folder of programs. */
export function createWorld(t, { files = {}, config } = {}) {
  const root = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), "moat 小明 ")));
  const children = [];
  t.after(() => {
    for (const child of children) child.kill();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });
  const at = (...parts) => path.join(root, ...parts);
  const write = (more) => {
    for (const [name, content] of Object.entries(more)) {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true });
      fs.writeFileSync(at(name), content);
    }
  };
  for (const folder of ["home", "ws", "bin"]) fs.mkdirSync(at(folder));
  write(files);
  if (config) write({ "home/.skillmoat/config.json5": JSON.stringify(config) });
  const env = {
    USERPROFILE: at("home"),
    APPDATA: at("home/AppData/Roaming"),
    Path: [at("bin"), path.dirname(process.execPath), process.env.PATH].join(";"),
    PATHEXT: ".COM;.EXE;.BAT;.CMD;.VBS;.JS",
    LANG: "C.UTF-8",
    SKILLMOAT_CHECK_RESULTS: "1",
    OPENCLAW_WORKSPACE_DIR: at("ws"),
  };
  const node = (args, options = {}) =>
    outcome(spawnSync(process.execPath, args, { cwd: at("ws"), encoding: "utf8", ...options, env: { ...env, ...options.env } }));
  return {
    at,
    env,
    write,
    node,
    cli: (args, options) => node([cliFile, ...args], options),
    json: (...args) => node([cliFile, "--json", ...args]).json,
    read: (name) => fs.readFileSync(at(name), "utf8"),
    has: (name) => fs.existsSync(at(name)),
    start(args, extraEnv = {}) {
      const child = spawn(process.execPath, args, { cwd: at("ws"), env: { ...env, ...extraEnv } });
      children.push(child);
      return child;
    },
  };
}

export async function until(condition, what) {
  for (let tries = 0; !condition(); tries++) {
    assert.ok(tries < 600, `Gave up waiting until ${what}.`);
    await sleep(100);
  }
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
