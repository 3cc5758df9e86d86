import fs from "node:fs";
import { errnoOf } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { PinnedFolders } from "./pinned-folders.js";
import { type Run, type RunParts, saveRun } from "./records.js";
import { reasonOf, type Step, StepFault } from "./step.js";

/** Not in effect, in effect, or under way when the journal was last written, so that only the disk can tell. */
export type StepState = "-" | "d" | "?";

export interface Pass {
  label: string;
  steps: readonly Step[];
  /** Updated as the pass goes. */
  states: StepState[];
  /** The steps to visit, in order. */
  order: number[];
  /** Stored with the first write of the journal. */
  parts?: Partial<RunParts>;
  /** Does or reverses one step, and throws where it can't. */
  act(step: Step, folders: PinnedFolders, before: StepState): void;
  /** A step's state once `act` succeeded. A failure leaves it as it was. */
  after: StepState;
}

const STEPS_BETWEEN_PAUSES = 500;

/** Splits the visits so that no two steps of a batch share a path. After a crash, each can then be judged by its own two paths. */
function batchesOf({ steps, order }: Pass): number[][] {
  const batches: number[][] = [];
  let previous: Step | undefined;
  for (const index of order) {
    if (previous === undefined || previous.follows || steps[index]?.follows) batches.push([]);
    batches.at(-1)?.push(index);
    previous = steps[index];
  }
  return batches;
}

/** Visits steps, each only after the journal on disk says that it may be under way. Returns why those failed that did. */
export async function runJournalled(context: Context, run: Run, pass: Pass): Promise<Map<number, string>> {
  const { store, interaction } = context;
  const { steps, states, order } = pass;
  const faults = new Map<number, string>();
  const folders = new PinnedFolders();
  let visited = 0;
  try {
    for (const batch of batchesOf(pass)) {
      const intent = [...states];
      for (const index of batch) intent[index] = "?";
      store.durably(() => saveRun(store, run, { ...(visited === 0 ? pass.parts : {}), states: intent.join("") }));
      for (const index of batch) {
        try {
          pass.act(steps[index] as Step, folders, states[index] ?? "-");
          states[index] = pass.after;
        } catch (error) {
          faults.set(index, reasonOf(error));
        }
        folders.release();
        visited++;
        interaction.progress?.(pass.label, visited, order.length);
        // A server in this process must stay responsive during a long plan.
        if (visited % STEPS_BETWEEN_PAUSES === 0) await new Promise(setImmediate);
      }
    }
  } finally {
    folders.close();
  }
  return faults;
}

/** Removes those of a run's own folders that are empty, deepest first. */
export function removeEmptyFolders(created: readonly string[]): void {
  const folders = new PinnedFolders();
  for (const folder of created.toSorted((a, b) => b.length - a.length)) {
    try {
      fs.rmdirSync(folders.pin(folder));
    } catch (error) {
      // It holds something, or is no longer ours to remove.
      if (errnoOf(error) === undefined && !(error instanceof StepFault)) throw error;
    }
    folders.release();
  }
  folders.close();
}
