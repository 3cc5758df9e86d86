import type { Context } from "../../context/context.js";
import { execute } from "../../exec/execute.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { exec } from "./operations.js";

export function runCommand(
  context: Context,
  { wait, timeout, ...command }: InputOf<typeof exec>,
): Promise<ResultOf<typeof exec>> {
  return execute(context, { ...command, kind: "command", waitSeconds: wait, timeoutSeconds: timeout });
}
