import fs from "node:fs";
import { errnoOf } from "../../core/base/errors.js";
import { PinnedFolders } from "../../core/base/pinned-folders.js";
import type { Context } from "../../core/context/context.js";
import { pacer } from "./pacing.js";
import { IN_DOUBT, reasonOf, type StepState } from "./step.js";

/** One pass over a change set's steps, to do them or to reverse them. */
export interface Pass<S> {
  label: string;
  steps: readonly S[];
  /** Updated as the pass goes. */
  states: StepState[];
  /** The steps to visit, in order. */
  order: number[];
  /** The paths that show, after a crash, whether the step happened. */
  pathsOf(step: S): readonly string[];
  /** Writes the journal, as one character for each step. */
  save(states: string): void;
  /** Does or reverses one step, and throws where it can't. */
  act(index: number, folders: PinnedFolders): Promise<void>;
  /** A step's state once `act` succeeded. A failure leaves it as it was. */
  after: StepState;
  stopsAtFault?: boolean;
}

/**
 * Splits `order` so that no two steps of a batch share a path. After a crash, each step's own paths then show whether it
 * happened.
 */
function batchesOf<S>({ steps, order, pathsOf }: Pass<S>): number[][] {
  const batches: number[][] = [];
  const touched = new Set<string>();
  for (const index of order) {
    const paths = pathsOf(steps[index] as S);
    if (batches.length === 0 || paths.some((file) => touched.has(file))) {
      batches.push([]);
      touched.clear();
    }
    batches.at(-1)?.push(index);
    for (const file of paths) touched.add(file);
  }
  return batches;
}

/** Runs each step only after the journal on disk marks it `IN_DOUBT`. Returns the reason for each step that failed, by index. */
export async function runJournalled<S>({ store, interaction }: Context, pass: Pass<S>): Promise<Map<number, string>> {
  const { states, order } = pass;
  const faults = new Map<number, string>();
  const folders = new PinnedFolders();
  const pace = pacer();
  let visited = 0;
  try {
    for (const batch of batchesOf(pass)) {
      const intent = [...states];
      for (const index of batch) intent[index] = IN_DOUBT;
      store.durably(() => pass.save(intent.join("")));
      // An earlier batch may have removed or replaced a folder that is held open.
      folders.close();
      for (const index of batch) {
        try {
          await pass.act(index, folders);
          states[index] = pass.after;
        } catch (error) {
          faults.set(index, reasonOf(error));
          if (pass.stopsAtFault) return faults;
        }
        folders.release();
        visited++;
        interaction.progress?.(pass.label, visited, order.length);
        await pace();
      }
    }
  } finally {
    folders.close();
    if (visited < order.length) interaction.progress?.(pass.label, order.length, order.length);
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
      if (errnoOf(error) === undefined) throw error;
    }
    folders.release();
  }
  folders.close();
}
