import fs from "node:fs";
import { errnoOf } from "./errors.js";

const O_CLOEXEC = 0o2000000;
/** Cached for the life of the process, since children never inherit a descriptor that Node opens later. */
let inherited: number[] | undefined;

/**
 * The descriptors above stderr that this process inherited, as from `exec 200<file`, and that every child would get too. Linux
 * only.
 */
export function inheritedDescriptors(): number[] {
  inherited ??= fs
    .readdirSync("/proc/self/fdinfo")
    .map(Number)
    .filter((descriptor) => descriptor > 2 && passesToChildren(descriptor));
  return inherited;
}

function passesToChildren(descriptor: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(fs.readFileSync(`/proc/self/fdinfo/${descriptor}`, "utf8"))?.[1] ?? "0";
    return (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
  } catch (error) {
    // The listing's own descriptor is closed by now.
    if (errnoOf(error) === "ENOENT") return false;
    throw error;
  }
}
