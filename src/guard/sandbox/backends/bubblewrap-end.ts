// bubblewrap exits with its command, a moment before the kernel has killed what that command left running.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { errnoOf, isMissing } from "../../../core/base/errors.js";
import { newId } from "../../../core/base/ids.js";
import type { BackendMachine } from "../profile/profile.js";

/** A process that is still alive after this long is stuck in the kernel, and will run no more code of its own. */
const MAX_WAIT_MS = 5000;
const INFO_BYTES = 1024;

/** An unlinked temporary file for bubblewrap's `--info-fd`. */
export function openInfoFile(machine: BackendMachine): number {
  const file = path.join(machine.sandboxesDir, `.${newId("info")}`);
  fs.mkdirSync(machine.sandboxesDir, { recursive: true, mode: 0o700 });
  const descriptor = fs.openSync(file, "wx+", 0o600);
  fs.unlinkSync(file);
  return descriptor;
}

/** Waits for the sandbox's PID 1, which the kernel ends only after all its other processes. False if it never started. */
export async function untilAllEnded(info: number): Promise<boolean> {
  const bytes = Buffer.alloc(INFO_BYTES);
  fs.readSync(info, bytes, 0, INFO_BYTES, 0);
  const pid = /"child-pid": *(\d+)/.exec(bytes.toString())?.[1];
  const deadline = Date.now() + MAX_WAIT_MS;
  while (pid !== undefined && isAlive(pid) && Date.now() < deadline) await delay(1);
  return pid !== undefined;
}

function isAlive(pid: string): boolean {
  try {
    return !/\) [ZX] /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch (error) {
    if (isMissing(error) || errnoOf(error) === "ESRCH") return false;
    throw error;
  }
}

/** The sandbox's process group, which its PID 1 leads. Undefined if that process has not started, or /proc does not list it. */
export function sandboxGroup(bubblewrapPid: number): number | undefined {
  try {
    return Number.parseInt(fs.readFileSync(`/proc/${bubblewrapPid}/task/${bubblewrapPid}/children`, "utf8"), 10) || undefined;
  } catch {
    return undefined;
  }
}
