// Reads the inputs as JSON on stdin and prints a plan. It changes nothing: skillmoat applies the plan.
import fs from "node:fs";
import path from "node:path";
import { type Item, planMoves } from "./plan.js";
import { readRules } from "./rules.js";
import { Stop } from "./stop.js";

interface Inputs {
  target_dir: string;
  rules_file?: string;
  max_files?: number;
}

const DEFAULT_RULES = path.join(path.dirname(process.argv[1] ?? "."), "..", "rules", "categories.yaml");

function resultOf(items: Item[], stop?: Stop): object {
  const failures = items.filter(({ action }) => action === "failed").map(({ source, reason }) => ({ file: source, reason }));
  const finished = failures.length > 0 ? "partial" : "success";
  return {
    status: stop ? "error" : finished,
    preview_only: true,
    processed: items.length,
    moved: 0,
    skipped: items.filter(({ action }) => action === "skipped").length,
    failed: failures.length,
    items,
    errors: stop ? [{ file: stop.file, reason: stop.reason, message: stop.message }] : failures,
  };
}

function propose({ target_dir: folder, rules_file: rulesFile = DEFAULT_RULES, max_files: maxFiles = 5000 }: Inputs): object {
  try {
    const items = planMoves(folder, readRules(rulesFile), rulesFile);
    const count = items.filter(({ action }) => action === "planned").length;
    if (count <= maxFiles) return resultOf(items);
    const message = `${count} files would move, more than max_files (${maxFiles}). Check the folder, or raise max_files.`;
    return resultOf([], new Stop("guard_tripped", folder, message));
  } catch (error) {
    if (error instanceof Stop) return resultOf([], error);
    throw error;
  }
}

const inputs = JSON.parse(fs.readFileSync(0, "utf8")) as Inputs;
process.stdout.write(`${JSON.stringify(propose(inputs))}\n`);
