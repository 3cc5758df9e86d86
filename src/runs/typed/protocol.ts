import { isTooDeep, jsonExcess, MAX_JSON_DEPTH } from "../../core/base/json5.js";
import { isRecord } from "../../core/base/records.js";
import { type Fields, fieldProblem } from "../../skills/format/fields.js";
import type { RunError, SkillResult } from "../records/result.js";

export const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const QUOTE_LENGTH = 200;
const MAX_SEARCHED_LOG_LENGTH = 256_000;
const MAX_SEARCHED_LINES = 100_000;

/** How a skill's process ended. */
export interface Ending {
  exitCode: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  flooded: boolean;
}

export type Answer = { result: SkillResult } | { error: RunError };

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function crash({ exitCode, signal, stderr }: Ending): RunError {
  const how = signal ? `was killed by ${signal}` : `exited with code ${exitCode}`;
  const lines = stderr
    .slice(-MAX_SEARCHED_LOG_LENGTH)
    .split("\n")
    .filter((line) => /\S/.test(line) && !/^\s+at |^Node\.js v|^[\s^}]*$/.test(line));
  const cause = (lines.findLast((line) => /^\S*(error|exception)\b/i.test(line)) ?? lines.at(-1))
    ?.trim()
    .slice(0, QUOTE_LENGTH * 2);
  return { reason: "crashed", message: `The skill ${how}${cause ? `: ${cause}` : ", and logged nothing."}` };
}

function notJson(stdout: string): RunError {
  const lines = stdout.split("\n", MAX_SEARCHED_LINES).filter((line) => /\S/.test(line));
  if (lines.length === 0)
    return { reason: "no_output", message: "The skill printed nothing. It must print one JSON object on stdout." };
  const stray = lines.find((line) => !/^\s*([{}\]"]|\[\s*$)/.test(line)) ?? lines[0] ?? "";
  const quoted = JSON.stringify(stray.slice(0, QUOTE_LENGTH));
  return {
    reason: "invalid_output",
    message: `stdout must be exactly one JSON object, but it has ${quoted}. Send log lines to stderr.`,
  };
}

/** The result that a skill printed, or the reason why there is none. */
export function readAnswer(ending: Ending, timeoutSeconds: number): Answer {
  if (ending.timedOut) {
    const message = `The skill timed out after ${timeoutSeconds} s and was stopped. If it needs longer, raise timeout in its manifest.`;
    return { error: { reason: "timeout", message } };
  }
  if (ending.flooded) {
    const message = `The skill's output passed the limit of ${MAX_OUTPUT_BYTES / 1024 ** 2} MiB, and it was stopped. Write large data to a file.`;
    return { error: { reason: "output_too_large", message } };
  }
  const excess = jsonExcess(ending.stdout);
  if (excess !== undefined) return { error: { reason: "invalid_output", message: `The result ${excess}.` } };
  const value = parsed(ending.stdout.replace(/^\uFEFF/, ""));
  // A skill may exit non-zero to go with a failure that it reports itself.
  const reportsFailure = isRecord(value) && (value.status === "error" || value.status === "partial");
  if (ending.exitCode !== 0 && !reportsFailure) return { error: crash(ending) };
  if (!isRecord(value)) return { error: notJson(ending.stdout) };
  // Skillmoat's own interfaces act on these two fields, so a skill must not be able to forge them.
  const { run: _run, approvalId: _approvalId, ...result } = value;
  if (!isTooDeep(result, MAX_JSON_DEPTH)) return { result };
  return { error: { reason: "invalid_output", message: `The result is nested more than ${MAX_JSON_DEPTH} levels deep.` } };
}

/** How a result falls short of the manifest's `outputs`. */
export function outputErrors(outputs: Fields, result: SkillResult): RunError[] {
  return Object.entries(outputs).flatMap(([name, field]) => {
    const isAbsent = !Object.hasOwn(result, name) || (result[name] === null && !field.required);
    if (isAbsent && !field.required) return [];
    const problem = isAbsent ? "is missing" : fieldProblem(field, result[name]);
    return problem
      ? [{ reason: "invalid_output", message: `The output "${name}", which the manifest declares, ${problem}.` }]
      : [];
  });
}
