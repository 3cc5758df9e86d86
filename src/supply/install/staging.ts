import fs from "node:fs";
import path from "node:path";
import type { Context } from "../../core/context/context.js";

const STALE_MS = 24 * 3_600_000;

/** Gives `work` a private folder that no loader reads and no sandbox sees, and removes it afterwards. */
export async function withStagingFolder<T>(context: Context, work: (folder: string) => Promise<T>): Promise<T> {
  const parent = path.join(context.locations.stateDir, "staging");
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  // A killed process leaves its folder behind. Each name starts with the time at which it was made.
  for (const name of fs.readdirSync(parent).filter((each) => Number.parseInt(each, 10) < Date.now() - STALE_MS)) {
    fs.rmSync(path.join(parent, name), { recursive: true, force: true });
  }
  const folder = fs.mkdtempSync(path.join(parent, `${Date.now()}-`));
  try {
    return await work(folder);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
