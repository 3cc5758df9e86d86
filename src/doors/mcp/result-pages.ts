// Agent hosts give their model the structured result and drop the text. So the structured result is truncated too, and the rest
// is kept for paging.

import type { Tool } from "@modelcontextprotocol/server";
import * as v from "valibot";
import type { Session } from "../../agents/sessions/session.js";
import { invalid } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { type Catalog, msg, translate } from "../../core/base/message.js";
import { isRecord } from "../../core/base/records.js";
import { parseKeyPath, valueAt } from "../../core/config/key-path.js";
import { READS, type ToolResult } from "../../operations/agent-tools/tool.js";
import { PAGE_TOOL_NAME } from "../../operations/agent-tools/tools.js";
import { largestFitting } from "../../skills/loading/prompt.js";
import { bytesOf, cutResult, headOf } from "./cut-result.js";

const MAX_KEPT = 10;
const MAX_PAGE_LENGTH = 30_000;
/**
 * These results are meant to be read in full, so they get all the room that the agent host allows. For others a sample is enough.
 */
const READ_THROUGH = ["skill_read", "run_diff", PAGE_TOOL_NAME];
const MAX_GLANCED_BYTES = 12_000;

export function pageTool(catalog: Catalog): Tool {
  return {
    name: PAGE_TOOL_NAME,
    title: translate(msg`Read more of a result`, catalog),
    description: "Read what was cut from a long result. Its cutNote gives the id, the field and the offset.",
    inputSchema: {
      type: "object",
      properties: { id: { type: "string" }, field: { type: "string" }, offset: { type: "integer", minimum: 0 } },
      required: ["id", "field"],
    },
    annotations: READS,
  };
}

const PageRequest = v.object({
  id: v.string(),
  field: v.string(),
  offset: v.nullish(v.pipe(v.number(), v.integer(), v.minValue(0)), 0),
});

/** Each session's latest results before truncation. They are freed with the session. */
const keptResults = new WeakMap<Session, Map<string, unknown>>();

function keep(session: Session, result: unknown): string {
  const kept = keptResults.get(session) ?? new Map<string, unknown>();
  keptResults.set(session, kept);
  const id = newId("res");
  kept.set(id, result);
  for (const old of [...kept.keys()].slice(0, -MAX_KEPT)) kept.delete(old);
  return id;
}

export function cutForAgentHost(
  session: Session,
  result: ToolResult,
  agentHostBytes: number,
  { name, args }: { name: string; args: unknown },
): ToolResult {
  const maxBytes = READ_THROUGH.includes(name) ? agentHostBytes : Math.min(agentHostBytes, MAX_GLANCED_BYTES);
  const whole = result.notes?.length ? { ...result.structured, skillmoatNotes: result.notes } : result.structured;
  if (bytesOf(whole) <= maxBytes) return { ...result, structured: whole };
  const structured = cutResult(whole, maxBytes, keep(session, whole), Number(valueAt(args, ["offset"]) ?? 0));
  return { ...result, structured, text: JSON.stringify(structured) };
}

export function readPage(session: Session, args: unknown, maxBytes: number): ToolResult {
  const request = v.safeParse(PageRequest, args);
  if (!request.success)
    throw invalid("invalid_input", `${PAGE_TOOL_NAME} needs id, field and offset.`, "Copy them from the cutNote.");
  const { id, field, offset } = request.output;
  const result = keptResults.get(session)?.get(id);
  if (result === undefined)
    throw invalid("result_not_found", `Only the last ${MAX_KEPT} cut results are kept.`, "Repeat the call.");
  const value = field === "" ? result : valueAt(result, parseKeyPath(field));
  const sequence = isRecord(value) ? Object.entries(value) : value;
  if (typeof sequence !== "string" && !Array.isArray(sequence))
    throw invalid("invalid_input", "That field is not a list or a text of this result.", "Copy it from the cutNote.");
  const pageOf = (length: number): Record<string, unknown> => {
    const page = typeof sequence === "string" ? headOf(sequence.slice(offset), length) : sequence.slice(offset, offset + length);
    const end = offset + page.length;
    return { field, total: sequence.length, nextOffset: end < sequence.length ? end : null, page };
  };
  // A page has at least one item. If that item alone is too large, the page is later cut like any other result.
  const length = largestFitting(MAX_PAGE_LENGTH, (candidate) => bytesOf(pageOf(candidate)) <= maxBytes) || 1;
  const structured = pageOf(length);
  return { structured, text: JSON.stringify(structured), outcome: "done", isError: false };
}
