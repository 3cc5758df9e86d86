import type { Context } from "../../core/context/context.js";
import type { ExecRequest, ExecResult } from "./request.js";

/**
 * The one way to run a child process. A refusal or a wait for approval is a result, and is audited like a run; only
 * bad input and faults throw. Each kind loads its own code, so that a typed skill never pays for the shell parser.
 */
export async function execute(context: Context, request: ExecRequest): Promise<ExecResult> {
  switch (request.kind) {
    case "command":
    case "installer":
      return (await import("./command.js")).executeCommand(context, request);
    case "typed-skill":
      return (await import("./typed-skill.js")).executeTypedSkill(context, request);
    case "build-step":
      return (await import("./build-step.js")).executeBuildStep(context, request);
    case "helper":
      return (await import("./helper.js")).executeHelper(context, request);
  }
}
