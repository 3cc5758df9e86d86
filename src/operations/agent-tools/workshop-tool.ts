import { invalid } from "../../core/base/errors.js";
import { isRecord, ownValue } from "../../core/base/records.js";
import { workshopList, workshopProposeCreate, workshopProposeUpdate, workshopRevise } from "../workshop/operations.js";
import { type AgentTool, failedCall, operationTool } from "./tool.js";

const labels = {
  name: "workshop_propose",
  title: "Propose a skill",
  description:
    "Propose a new skill or a change to one, revise a pending proposal, or see the status of your own. A proposal has no effect until a person reviews and applies it. Send whole texts, never a note about what to change.",
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: false },
};

const ACTIONS: Record<string, AgentTool> = {
  create: operationTool(workshopProposeCreate, { ...labels, input: ["name", "description", "proposal", "files"] }),
  update: operationTool(workshopProposeUpdate, { ...labels, input: ["name", "proposal", "files"] }),
  revise: operationTool(workshopRevise, { ...labels, input: ["id", "proposal", "files"] }),
  status: operationTool(workshopList, { ...labels, input: ["id"] }),
};

function propertiesOf(schema: "inputSchema" | "outputSchema"): Record<string, object> {
  return Object.fromEntries(Object.values(ACTIONS).flatMap((tool) => Object.entries(tool[schema].properties)));
}

/** Four operations in one tool, because each tool's schema adds to every prompt. */
export const WORKSHOP_TOOL: AgentTool = {
  ...labels,
  inputSchema: {
    type: "object",
    properties: { action: { type: "string", enum: Object.keys(ACTIONS), default: "create" }, ...propertiesOf("inputSchema") },
    additionalProperties: false,
  },
  outputSchema: { type: "object", properties: propertiesOf("outputSchema") },
  async call(context, args) {
    const { action = "create", ...rest } = isRecord(args) ? args : {};
    const tool = ownValue(ACTIONS, String(action));
    if (tool !== undefined) return tool.call(context, rest);
    return failedCall(
      invalid("invalid_input", `action must be ${Object.keys(ACTIONS).join(", ")}.`, "Only a person applies a proposal."),
    );
  },
};
