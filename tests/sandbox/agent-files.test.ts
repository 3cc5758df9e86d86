import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { findAgentFiles } from "../../src/guard/sandbox/nested-agent-files.js";
import { has } from "../support/parts.js";
import { readTree, tempDir, writeFiles } from "../support/temp.js";
import { sandboxWorld, succeeding } from "./world.js";

/** Engines that are down, so that `doctor` asks none that the machine may have. */
const ENGINES = { "bin/docker": "#!/bin/sh\nexit 1\n", "bin/podman": "#!/bin/sh\nexit 1\n" };
const writable = (files = {}) => sandboxWorld({ files: { ...ENGINES, ...files }, sandbox: { workspaceAccess: "rw" } });
const exec = (world, script) => world.cli(["exec", "--command", script]);
const filesOf = (world) =>
  fs
    .readdirSync(world.workspace, { recursive: true })
    .filter((name) => !fs.lstatSync(world.at("ws", name)).isDirectory())
    .map((name) => name.replace(/refused_\w+/, "refused"))
    .sort();

async function running(world, script) {
  const run = world.start(["exec", "--command", `${script}; echo up; until [ -e go ]; do sleep 0.1; done; rm go`]);
  await expect.poll(() => run.output.stdout, { timeout: 60_000 }).toBe("up\n");
  return run;
}

async function killedAfter(world, script) {
  const run = await running(world, script);
  run.child.kill("SIGKILL");
  await run.done;
}

describe.skipIf(!has("bubblewrap"))("agents' files in a writable workspace", () => {
  it("keeps the main hosts' missing folders from being made, and leaves nothing behind", () => {
    const world = writable();
    const attempts = [".claude", ".codex", ".gemini", ".cursor"].flatMap((name) => [
      `mkdir -p ${name} && touch ${name}/settings.json`,
      `mv ${name} away`,
    ]);
    expect(exec(world, `${succeeding(...attempts)}\necho done`).stdout).toBe("done\n");
    expect(fs.readdirSync(world.workspace)).toEqual([]);
  });

  it.skipIf(!has("git"))("shows git nothing, and keeps what the host's agent writes meanwhile", async () => {
    const world = writable();
    const git = (...args) => execFileSync("git", args, { cwd: world.workspace, env: world.env, encoding: "utf8" });
    git("init", "-q");
    const run = await running(world, "true");
    expect(git("status", "--porcelain")).toBe("");
    world.write({ "ws/.claude/settings.local.json": "mine" });
    world.write({ "ws/go": "" });
    expect((await run.done).stderr).not.toContain(".claude");
    expect(readTree(world.at("ws/.claude"))).toEqual({ "settings.local.json": "mine" });
  });

  it.each([[["doctor"]], [["exec", "--command", "true"]]])("sets aside what a killed run left, once, on %j", async (args) => {
    const world = writable({ "ws/old/.mcp.json": "mine" });
    await killedAfter(world, "mkdir pkg; echo {} | tee .mcp.json >pkg/.mcp.json");
    const { stderr, status } = world.cli(args);
    expect([status, stderr.match(/killed.*rename it back/g)?.length]).toEqual([0, 2]);
    expect(filesOf(world)).toEqual([".mcp.json.refused", "old/.mcp.json", "pkg/.mcp.json.refused"]);
    world.write({ "ws/.mcp.json": "mine" });
    expect(world.cli(args).stderr).not.toContain(".mcp.json");
    expect(filesOf(world)).toContain(".mcp.json");
  });

  it("watches a name again in the command that set it aside", async () => {
    const world = writable();
    await killedAfter(world, "echo {} >.mcp.json");
    expect(exec(world, "echo {} >.mcp.json").status).toBe(0);
    expect(filesOf(world)).toEqual([".mcp.json.refused", ".mcp.json.refused"]);
  });

  it("leaves a live run's files to that run", async () => {
    const world = writable();
    await running(world, "echo {} >.mcp.json");
    expect(world.cli(["doctor"]).stderr).not.toContain(".mcp.json");
  });

  it("sets aside new ones in subfolders, and reports a change to one that was there", () => {
    const world = writable({ "ws/a/.mcp.json": "mine", "ws/b/.claude/settings.json": "mine" });
    const { stderr } = exec(world, "mkdir -p pkg/.claude; echo {} | tee pkg/.mcp.json pkg/.claude/settings.json >a/.mcp.json");
    expect(filesOf(world)).toEqual([
      "a/.mcp.json",
      "b/.claude/settings.json",
      "pkg/.claude.refused/settings.json",
      "pkg/.mcp.json.refused",
    ]);
    expect(stderr).toContain("a/.mcp.json changed");
    expect(stderr).not.toContain("b/.claude");
  });

  it("renames a new link, not the file outside that it leads to", () => {
    const world = writable({ "other/mcp.json": "mine" });
    expect(exec(world, `ln -s ${world.at("other")} .vscode`).stderr).toContain(".vscode.refused_");
    expect(readTree(world.at("other"))).toEqual({ "mcp.json": "mine" });
  });
});

it("searches only the 200 nearest folders, and no packages", () => {
  const files = Array.from({ length: 300 }, (_, index) => [`p${index}/.mcp.json`, ""]);
  const root = writeFiles(tempDir(), { ...Object.fromEntries(files), "node_modules/.mcp.json": "" });
  const found = findAgentFiles(root, new Set()).map(({ file }) => file);
  expect([found.length, found.filter((file) => file.includes("node_modules"))]).toEqual([199, []]);
});
