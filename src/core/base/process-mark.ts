import fs from "node:fs";
import { errnoOf } from "./errors.js";

/** When a process started, if the system says. It stops a reused process id from being mistaken for its old owner. */
function startTimeOf(pid: number): string {
  try {
    const [state, ...fields] = (fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1) ?? "").split(" ");
    return state === "Z" ? "dead" : (fields[18] ?? "");
  } catch {
    return "";
  }
}

/** This process's mark, computed on first use. */
let ownMark: string | undefined;

/** Names this process in stored records, so that others can tell later whether it still runs. */
export function processMark(): string {
  ownMark ??= `${process.pid}:${startTimeOf(process.pid)}`;
  return ownMark;
}

export function isRunning(mark: string): boolean {
  if (mark === ownMark) return true;
  const [pid, startTime] = mark.split(":");
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (errnoOf(error) !== "EPERM") return false;
  }
  const current = startTimeOf(Number(pid));
  return current === "" || current === startTime;
}
