import * as v from "valibot";
import { invalid, type Outcome, refusal, toSkillmoatError } from "../core/base/errors.js";
import { actorName, type Principal } from "../core/base/principal.js";
import { describeIssue } from "../core/base/schema-issue.js";
import { type Context, contextWith } from "../core/context/context.js";
import type { Operation, ResultOf } from "./operation.js";

export function mayInvoke(principal: Principal, operation: Operation): boolean {
  if (principal.kind === "operator") return true;
  return principal.kind === "agent" && operation.authority !== "grant" && operation.openToAgents === true;
}

export function assertMayInvoke(principal: Principal, operation: Operation): void {
  if (mayInvoke(principal, operation)) return;
  const message = `${operation.id} is for the operator, not for ${actorName(principal)}.`;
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
      throw invalid("invalid_input", `${key || "The input"} ${complaint}.`, `${operation.id} takes: ${fields}.`);
    }
    const finishSkillChanges = async (): Promise<void> =>
      (await import("../supply/install/change-skill.js")).recoverChanges(context);
    const handler = await operation.load();
    return await handler(contextWith(context, { finishSkillChanges }), checked.output as never);
  } catch (error) {
    throw toSkillmoatError(error);
  }
}

export function outcomeOf(operation: Operation, result: unknown): Outcome {
  return operation.outcome?.(result) ?? "done";
}
