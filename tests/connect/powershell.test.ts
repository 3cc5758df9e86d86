// The hooks that `connect` writes on Windows, run by a real PowerShell as Codex and Gemini run them.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { OPERATOR } from "../../src/core/base/principal.js";
import { currentMachine } from "../../src/core/config/machine.js";
import { connectAgentHost } from "../../src/operations/connect/connect.js";
import { openRuntime } from "../../src/operations/open-runtime.js";
import { has, programOf } from "../support/parts.js";
import { createWorld } from "../support/world.js";

/** Debian has no PowerShell, so only `.ci/windows` insists on it. */
const WITH_POWERSHELL = { skip: !has("powershell"), meta: { isOptional: true } };

async function connectedAsOnWindows() {
  const world = createWorld();
  const stateDir = world.at("it's ‘小明’ $x");
  const runtime = openRuntime({
    ...currentMachine({ ...world.env, SKILLMOAT_HOME: stateDir }, world.workspace),
    platform: "win32",
  });
  onTestFinished(() => runtime.close());
  await connectAgentHost(await runtime.context({ principal: OPERATOR, interaction: { notice: () => undefined } }), {
    host: "codex",
  });
  const { command } = JSON.parse(fs.readFileSync(world.at("home/.codex/hooks.json"), "utf8")).hooks.PreToolUse[0].hooks[0];
  function run(file, text = command) {
    const event = { hook_event_name: "PreToolUse", cwd: world.workspace, tool_name: "Read", tool_input: { file_path: file } };
    const env = {
      ...world.env,
      DOTNET_ROOT: process.env.DOTNET_ROOT,
      POWERSHELL_TELEMETRY_OPTOUT: "1",
      POWERSHELL_UPDATECHECK: "Off",
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
    };
    return spawnSync(programOf("pwsh"), ["-NoProfile", "-NonInteractive", "-Command", text], {
      input: JSON.stringify(event),
      env,
      encoding: "utf8",
    });
  }
  return { stateDir, command, run };
}

describe("a hook in PowerShell", () => {
  it("passes the event in and the answer out, and blocks when the plugin or Node has gone", WITH_POWERSHELL, async () => {
    const { stateDir, command, run } = await connectedAsOnWindows();
    expect(run("notes.txt")).toMatchObject({ status: 0, stdout: "{}\n" });
    const { hookSpecificOutput } = JSON.parse(run(`${stateDir}/hosts.json`).stdout);
    expect(hookSpecificOutput).toMatchObject({
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringContaining("小明"),
    });

    const blocked = { status: 2, stderr: expect.stringContaining("gave no answer") };
    expect(run("notes.txt", command.replace(process.execPath, "/gone/node"))).toMatchObject(blocked);
    fs.rmSync(`${stateDir}/host-plugins`, { recursive: true });
    expect(run("notes.txt")).toMatchObject(blocked);
  });
});
