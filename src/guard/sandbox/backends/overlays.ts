import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { digestOf } from "../../../core/base/digest.js";
import { failure } from "../../../core/base/errors.js";
import { isInside } from "../../../core/base/paths.js";
import { removeTree } from "../../../core/base/remove-tree.js";
import type { BackendMachine, DraftLayer, Mount } from "../profile/profile.js";
import { findBubblewrap, runBare } from "./bubblewrap.js";

const PROBE_TIMEOUT_MS = 10_000;
const INSIDE = "/draft";

/** Whether another file system is mounted below the folder, which makes the kernel refuse an overlay of it. */
export function hasMountBelow(folder: string): boolean {
  const decoded = (text: string): string =>
    text.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  const lines = fs.readFileSync("/proc/self/mountinfo", "utf8").split("\n");
  return lines.map((line) => decoded(line.split(" ")[4] ?? "")).some((point) => point !== folder && isInside(folder, point));
}

/** Mounts a trial overlay. A success is cached for each bubblewrap binary, kernel and pair of file systems. */
export async function canOverlay(folder: string, machine: BackendMachine): Promise<boolean> {
  const program = findBubblewrap(machine, []);
  if (hasMountBelow(folder)) return false;
  const probes = path.join(machine.sandboxesDir, ".overlays");
  fs.mkdirSync(probes, { recursive: true, mode: 0o700 });
  const key = digestOf([
    fs.statSync(program).ctimeMs,
    os.release(),
    fs.statSync(folder).dev,
    fs.statfsSync(folder).type,
    fs.statSync(probes).dev,
  ]);
  if (fs.existsSync(path.join(probes, key))) return true;
  if (!fs.readFileSync(program).includes("--overlay-src")) return false;

  const scratch = fs.mkdtempSync(path.join(probes, "probe-"));
  try {
    const at = (name: string): string => fs.mkdirSync(path.join(scratch, name), { recursive: true }) ?? "";
    const mounts = [
      overlayOf(folder, at("upper"), at("work"), INSIDE),
      overlayOf(at("lower"), at("upper2"), at("work2"), "/own"),
    ];
    at("lower/old");
    fs.writeFileSync(path.join(scratch, "lower/old/file"), "");
    // Replacing a folder needs extended attributes, which some disks lack.
    const script = "rm -r /own/old && mkdir /own/old && ! test -e /own/old/file";
    const { exitCode } = await runBare(mounts, { argv: ["sh", "-c", script], env: {}, timeoutMs: PROBE_TIMEOUT_MS }, machine);
    if (exitCode === 0) fs.writeFileSync(path.join(probes, key), "");
    return exitCode === 0;
  } finally {
    removeTree(scratch);
  }
}

function overlayOf(source: string, upper: string, work: string, target: string): Mount {
  return { source, target, access: "rw", kind: "folder", overlay: { upper, work } };
}

/**
 * Says which of these real entries, given relative to the layer's folder, still show through the overlay. The mark that hides a
 * replaced folder's old content is an extended attribute, which Node cannot read.
 */
export async function showThrough(layer: DraftLayer, entries: readonly string[], machine: BackendMachine): Promise<boolean[]> {
  const script = 'for entry; do if [ -e "$entry" ] || [ -L "$entry" ]; then printf 1; else printf 0; fi; done';
  const stdin = { text: entries.map((entry) => `${INSIDE}/${entry}\0`).join("") };
  const command = { argv: ["xargs", "-0", "sh", "-c", script, "sh"], env: {}, stdin };
  const { exitCode, stdout, stderr } = await runBare(
    [overlayOf(layer.folder, layer.files, layer.workDir, INSIDE)],
    command,
    machine,
  );
  if (exitCode === 0 && stdout.length === entries.length) return [...stdout].map((answer) => answer === "1");
  throw failure(
    "draft_unreadable",
    `The draft of ${layer.folder} could not be read: ${stderr.trim()}`,
    "Check that the folder is still there, then try again.",
  );
}
