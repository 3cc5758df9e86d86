// Calls `skillmoat hook` as hook.json says. `skillmoat connect` writes both files beside an agent host's plugin.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";

export const TIMEOUT_MS = 45_000;

function readSettings() {
  return JSON.parse(readFileSync(new URL("hook.json", import.meta.url), "utf8"));
}

/** The hook's answer to an event. It rejects on anything else. */
export function callHook(event) {
  return new Promise((resolve, reject) => {
    const { command, args, env } = readSettings();
    const options = { env: { ...process.env, ...env }, timeout: TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true };
    const child = spawn(command, args, options);
    let stdout = "";
    let stderr = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.on("error", reject);
    child.stdin.on("error", reject).end(JSON.stringify(event));
    child.on("close", (status) => resolve({ status, stdout, stderr }));
  }).then(({ status, stdout, stderr }) => {
    if (status !== 0) throw new Error(stderr.trim().slice(0, 500) || "it was stopped");
    return JSON.parse(stdout);
  });
}

/** Why a tool call must not run, or undefined. If the hook gives no answer, the call is blocked. */
export async function objectionTo(call) {
  try {
    if (readSettings().guards === false) return undefined;
    const { block, blockReason } = await callHook({ hook_event_name: "PreToolUse", ...call });
    return block === false ? undefined : String(blockReason);
  } catch (error) {
    return `Blocked: the skillmoat guard gave no answer (${error.message}). Tell the user to run: skillmoat doctor`;
  }
}
