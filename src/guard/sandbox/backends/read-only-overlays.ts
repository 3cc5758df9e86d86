import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { writeAtomically } from "../../../core/base/atomic-write.js";
import { digestOf } from "../../../core/base/digest.js";
import { isInside } from "../../../core/base/paths.js";
import { readTextIfPresent } from "../../../core/base/read-file.js";
import type { BackendMachine, Mount } from "../profile/profile.js";

/**
 * The read-only folders among `mounts` that can be overlays. `works` tests one, and its answer is cached for each bubblewrap
 * binary, kernel and disk.
 */
export async function overlayable(
  mounts: readonly Mount[],
  program: string,
  machine: BackendMachine,
  works: (mount: Mount) => Promise<boolean>,
): Promise<Set<Mount>> {
  const points = mountPoints();
  // The kernel refuses an overlay of a folder that has another file system mounted below it.
  const hasMountBelow = (folder: string): boolean => points.some((point) => point !== folder && isInside(folder, point));
  const system = [fs.statSync(program).ctimeMs, os.release()];
  const answers = new Map<number, boolean>();
  const chosen = new Set<Mount>();
  for (const mount of mounts) {
    if (mount.access !== "ro" || mount.kind !== "folder" || mount.role === "private" || hasMountBelow(mount.source)) continue;
    const { dev } = fs.statSync(mount.source);
    if (!answers.has(dev)) {
      const key = digestOf([system, dev, fs.statfsSync(mount.source).type]);
      answers.set(dev, await cachedAnswer(path.join(machine.sandboxesDir, ".overlays", `read-only-${key}`), () => works(mount)));
    }
    if (answers.get(dev)) chosen.add(mount);
  }
  return chosen;
}

const RETRY_MS = 600_000;

/** A failure may have been temporary, so it is cached only for a while. */
async function cachedAnswer(file: string, ask: () => Promise<boolean>): Promise<boolean> {
  const known = readTextIfPresent(file, 16);
  if (known === "yes") return true;
  if (known === "no" && Date.now() - fs.statSync(file).mtimeMs < RETRY_MS) return false;
  const answer = await ask();
  writeAtomically(file, answer ? "yes" : "no", { durable: false });
  return answer;
}

function mountPoints(): string[] {
  const lines = fs.readFileSync("/proc/self/mountinfo", "utf8").split("\n");
  const decoded = (text: string): string =>
    text.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  return lines.map((line) => decoded(line.split(" ", 5)[4] ?? ""));
}
