import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import { execConfig } from "../../guard/rules/effective-policy.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { exec } from "./operations.js";

export async function runCommand(
  context: Context,
  { wait, timeout, node, ...command }: InputOf<typeof exec>,
): Promise<ResultOf<typeof exec>> {
  const request = { ...command, kind: "command", waitSeconds: wait, timeoutSeconds: timeout } as const;
  if (node === undefined && execConfig(context).host !== "node") return execute(context, request);
  return (await import("../../agents/nodes/remote-exec.js")).executeOnNode(context, node, request);
}
