import type { Endpoint } from "../../agents/models/endpoint.js";
import { askModel, type ModelMessage, type ToolCall } from "../../agents/models/model.js";
import type { Session } from "../../agents/sessions/session.js";
import type { Snapshot } from "../../agents/sessions/snapshot.js";
import { failure, invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { TOOL_GUIDANCE } from "../../operations/agent-tools/guidance.js";
import { failedCall, type ToolResult } from "../../operations/agent-tools/tool.js";
import { agentTools, findTool } from "../../operations/agent-tools/tools.js";
import { readMessage } from "./message.js";
import { loadTranscript, turnSaver } from "./transcript.js";

export const DEFAULT_MAX_STEPS = 25;

export interface TurnOptions {
  /** Called only when the model is needed, so a slash command that calls a tool directly works without a model. */
  endpoint(): Promise<Endpoint>;
  maxSteps: number;
  signal: AbortSignal;
  onText(text: string): void;
  onCall(call: Pick<ToolCall, "name" | "input">): void;
  onResult(result: ToolResult): void;
}

export interface Turn {
  status: "done" | "needs_approval" | "step_limit" | "interrupted" | "error";
  text: string;
  session: string;
  steps: number;
  toolCalls: { name: string; input: unknown; isError: boolean; result: Record<string, unknown> }[];
}

/** Nothing in it changes from turn to turn, so that providers can cache the prompt. */
function systemPrompt({ workspaceDir }: Context, { prompt }: Snapshot): string {
  const role = `You are an assistant on the user's machine. Answer in the user's language. The workspace is ${workspaceDir}.`;
  return [role, TOOL_GUIDANCE, prompt].filter(Boolean).join("\n\n");
}

async function callTool(
  context: Context,
  snapshot: Snapshot,
  { name, input }: Pick<ToolCall, "name" | "input">,
): Promise<ToolResult> {
  if (context.signal?.aborted)
    return failedCall(failure("interrupted", "The user interrupted before this ran.", "Wait for their next message."));
  const tool = findTool(context, snapshot, name);
  if (tool === undefined) {
    const names = agentTools(context, snapshot).map((each) => each.name);
    return failedCall(invalid("unknown_tool", `There is no tool "${name}".`, `The tools are: ${names.join(", ")}.`));
  }
  if (typeof input !== "string") return tool.call(context, input);
  return failedCall(
    invalid(
      "invalid_arguments",
      `The arguments of ${name} are not a valid JSON object: ${input.slice(0, 200)}`,
      "Call it again.",
    ),
  );
}

/** Answers one message: asks the model and runs its tool calls until it has no more, or the steps run out. */
export async function takeTurn(session: Session, typed: string, options: TurnOptions): Promise<Turn> {
  const { signal } = options;
  const opening = await session.context({ signal });
  const snapshot = await session.snapshot();
  const turn: Turn = { status: "done", text: "", session: session.key, steps: 0, toolCalls: [] };

  async function run(call: Pick<ToolCall, "name" | "input">): Promise<ToolResult> {
    options.onCall(call);
    // A context for each call, so that a skill disabled a moment ago is refused.
    const result = await callTool(await session.context({ signal }), snapshot, call);
    options.onResult(result);
    turn.toolCalls.push({ name: call.name, input: call.input, isError: result.isError, result: result.structured });
    if (result.outcome === "pending") turn.status = "needs_approval";
    return result;
  }

  const intent = await readMessage(opening, snapshot, typed);
  if ("tool" in intent) {
    const { text, isError, structured } = await run({ name: intent.tool, input: intent.input });
    const shown = structured.status === "ran" ? `${structured.stdout}${structured.stderr}` : text;
    options.onText(shown);
    return { ...turn, text: shown, status: isError ? "error" : turn.status };
  }

  const endpoint = await options.endpoint();
  const history = loadTranscript(opening);
  const save = turnSaver(opening);
  const messages: ModelMessage[] = [{ role: "user", content: intent.text }];
  const request = {
    system: systemPrompt(opening, snapshot),
    tools: agentTools(opening, snapshot),
    signal,
    onText: options.onText,
  };
  while (turn.steps < options.maxSteps) {
    const reply = await askModel(endpoint, { ...request, messages: [...history, ...messages] }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    if (reply === undefined) return { ...turn, status: "interrupted" };
    turn.steps++;
    turn.text = reply.text;
    messages.push(...reply.messages);
    for (const call of reply.calls) {
      const { text, isError } = await run(call);
      const output = { type: isError ? "error-text" : "text", value: text } as const;
      messages.push({ role: "tool", content: [{ type: "tool-result", toolCallId: call.id, toolName: call.name, output }] });
    }
    save(messages);
    if (reply.cutShort)
      opening.interaction.notice(
        `The reply was cut short by ${reply.cutShort === "length" ? "the limit on its length" : "the provider's filter"}.`,
      );
    if (signal.aborted) return { ...turn, status: "interrupted" };
    if (reply.calls.length === 0) return turn;
  }
  return { ...turn, status: "step_limit" };
}
