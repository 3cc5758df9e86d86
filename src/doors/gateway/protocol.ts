// What the gateway and its clients agree on. It stays light, since the CLI imports it.
import type { ErrorTexts, Outcome, SkillmoatError } from "../../core/base/errors.js";

export const API_ROOT = "/api/v1";
export const OUTCOME_HEADER = "skillmoat-outcome";
export const NOTICES_HEADER = "skillmoat-notices";
export const STREAM_TYPE = "application/x-ndjson";

/** One line of a streamed call. The last has `outcome`. A line without a known key only keeps the connection alive. */
export interface StreamLine {
  notice?: string;
  progress?: { label: string; done: number; total: number };
  output?: { stream: "stdout" | "stderr"; base64: string };
  outcome?: Outcome;
  result?: unknown;
  error?: ReturnType<SkillmoatError["toJSON"]> & { texts?: ErrorTexts };
}

export function routeOf(operationId: string): string {
  return `${API_ROOT}/${operationId.replaceAll(".", "/")}`;
}
