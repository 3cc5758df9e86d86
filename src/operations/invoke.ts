import * as v from "valibot";
import { invalid, type Outcome, refusal, SkillmoatError, toSkillmoatError } from "../core/base/errors.js";
import { asMessage, msg } from "../core/base/message.js";
import { actorName, type Principal } from "../core/base/principal.js";
import { describeIssue } from "../core/base/schema-issue.js";
import type { Context } from "../core/context/context.js";
import { loadHandler } from "./handlers.js";
import type { Operation, ResultOf } from "./operation.js";

export function mayInvoke(principal: Principal, operation: Operation): boolean {
  if (principal.kind === "operator") return true;
  return principal.kind === "agent" && operation.authority !== "grant" && operation.openToAgents === true;
}

export function assertMayInvoke(principal: Principal, operation: Operation): void {
  if (mayInvoke(principal, operation)) return;
  const message = msg`${operation.id} is for the operator, not for ${actorName(principal)}.`;
  throw refusal("operator_only", message, "Ask the person who runs skillmoat to do it.");
}

/** The one way in for every front door: authorises, validates and runs. It throws only `SkillmoatError`. */
export async function invoke<O extends Operation>(context: Context, operation: O, input: unknown): Promise<ResultOf<O>> {
  try {
    assertMayInvoke(context.principal, operation);
    const checked = v.safeParse(operation.input, input ?? {}, { abortEarly: true });
    if (!checked.success) {
      const { key, complaint } = describeIssue(checked.issues[0]);
      const fields = Object.keys(operation.input.entries).join(", ") || "no input";
      throw invalid(
        "invalid_input",
        msg`${key || msg`The input`} ${asMessage(complaint)}.`,
        msg`${operation.id} takes: ${fields}.`,
      );
    }
    const handler = await loadHandler(operation);
    const result = await handler(context, checked.output);
    if (context.machine.env.SKILLMOAT_CHECK_RESULTS) assertFitsOutput(operation, result);
    return result;
  } catch (error) {
    throw await redacted(context, toSkillmoatError(error));
  }
}

/**
 * Errors often quote their input, which may hold a secret. If the store itself failed, secrets can't be looked up, but such an
 * error quotes none.
 */
async function redacted(context: Context, error: SkillmoatError): Promise<SkillmoatError> {
  const { redactorFor } = await import("../guard/secrets/known-values.js");
  try {
    const { text } = redactorFor(context);
    const { code, message, hint, outcome, cause } = error;
    return text(message + hint) === message + hint
      ? error
      : new SkillmoatError(code, text(message), { hint: text(hint), outcome, cause });
  } catch {
    return error;
  }
}

/** For tests: types cannot vouch for what was read from disk or the network. */
function assertFitsOutput(operation: Operation, result: unknown): void {
  const checked = v.safeParse(operation.output, result, { abortEarly: true });
  if (checked.success) return;
  const { key, complaint } = describeIssue(checked.issues[0]);
  throw new Error(`The result of ${operation.id} does not fit its schema: ${key} ${complaint}.`);
}

export function outcomeOf(operation: Operation, result: unknown): Outcome {
  return operation.outcome?.(result) ?? "done";
}
