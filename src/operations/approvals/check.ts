import { withoutUrlSecrets } from "../../core/base/url-secrets.js";
import type { Context } from "../../core/context/context.js";
import { authoriseUnsandboxed } from "../../guard/exec/authorise.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { approvalsCheck } from "./operations.js";

export async function checkCommand(
  context: Context,
  input: InputOf<typeof approvalsCheck>,
): Promise<ResultOf<typeof approvalsCheck>> {
  // Nothing runs, so no secret needs to be taken out of the environment.
  const { verdict } = await authoriseUnsandboxed(context, { ...input, inherited: context.env, checkOnly: true });
  return {
    decision: verdict.decision,
    reason: verdict.decision === "allow" ? verdict.reason : withoutUrlSecrets(redactorFor(context).text(verdict.reason)),
  };
}
