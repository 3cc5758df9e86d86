import type { Outcome } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/records.js";

/** What a typed skill printed, with whatever skillmoat filled in. */
export type SkillResult = Record<string, unknown>;

export type Item = Record<string, unknown>;

export interface RunError {
  reason: string;
  file?: string;
  message?: string;
}

/** Reasons that mean a guard stopped the run before it changed anything. */
const REFUSALS = new Set(["guard_tripped", "plan_refused"]);

export function itemsOf(result: SkillResult): Item[] {
  return Array.isArray(result.items) ? (result.items as Item[]) : [];
}

export function errorsOf(result: SkillResult): unknown[] {
  return Array.isArray(result.errors) ? result.errors : [];
}

export function resultOutcome(result: SkillResult): Outcome {
  if (result.status === "needs_approval" && typeof result.approvalId === "string") return "pending";
  if (result.status === "error" && errorsOf(result).some((error) => isRecord(error) && REFUSALS.has(`${error.reason}`)))
    return "refused";
  return result.status === "error" || result.status === "partial" ? "failed" : "done";
}

/** A run that did nothing, in the same shape as one that did. */
export function errorResult(errors: unknown[], previewOnly: boolean): SkillResult {
  return { status: "error", preview_only: previewOnly, processed: 0, moved: 0, skipped: 0, failed: 0, items: [], errors };
}

/** Fills in a plan's counts, errors and status from its items' actions. */
export function withCounts(result: SkillResult, items: Item[], previewOnly: boolean): SkillResult {
  const counts = { moved: 0, skipped: 0, failed: 0 };
  const errors = [...errorsOf(result)];
  const reported = new Set(errors.map((error) => (isRecord(error) ? error.file : undefined)));
  for (const { action, source, reason } of items) {
    if (action === "skipped") counts.skipped++;
    else if (action === "failed") {
      counts.failed++;
      if (!reported.has(source)) errors.push({ file: source, reason });
    } else if (action !== "planned") counts.moved++;
  }
  const head = {
    status: errors.length > 0 ? "partial" : "success",
    preview_only: previewOnly,
    processed: items.length,
    ...counts,
  };
  // The skill's own fields come after the counts, and can't replace them.
  const own = Object.entries(result).filter(([key]) => !Object.hasOwn(head, key));
  return { ...head, ...Object.fromEntries(own), items, errors };
}

const EXPECT_FACTOR = 3;

export function expectationError(stepCount: number, expected: number | undefined): RunError | undefined {
  if (expected === undefined || stepCount <= expected * EXPECT_FACTOR) return undefined;
  const message = `The plan has ${stepCount} steps, more than ${EXPECT_FACTOR} times the ${expected} expected. Check the inputs, or raise --expect.`;
  return { reason: "guard_tripped", message };
}
