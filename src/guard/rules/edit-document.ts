import { writeAtomically } from "../../core/base/atomic-write.js";
import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent, type NewEvent } from "../audit/events.js";
import type { Rule } from "../policy/rules.js";
import {
  type ApprovalsDocument,
  checkedDocument,
  documentFile,
  type ListName,
  MAX_DOCUMENT_BYTES,
  mergeSections,
  readDocument,
} from "./document.js";

/** Replaces the document and logs why. `next` runs under the database's write lock, so no concurrent edit is lost. */
export function saveDocument(
  context: Context,
  event: Omit<NewEvent, "outcome">,
  next: () => ApprovalsDocument,
): ApprovalsDocument {
  return context.store.transaction(() => {
    // What is written must be readable again, or every later command would be refused.
    const document = checkedDocument(next(), "The approvals document");
    const text = `${JSON.stringify(document, null, 2)}\n`;
    if (Buffer.byteLength(text) > MAX_DOCUMENT_BYTES) {
      throw invalid("file_too_large", msg`The approvals document would pass ${MAX_DOCUMENT_BYTES} bytes.`, "Remove some rules.");
    }
    appendEvent(context, { ...event, outcome: "done" });
    writeAtomically(documentFile(context), text);
    return document;
  });
}

/** A rule with the same pattern, argument pattern and skill is replaced. */
export function addRules(context: Context, agentId: string, list: ListName, rules: readonly Rule[]): void {
  const subject = rules.map((rule) => rule.pattern).join(", ");
  saveDocument(context, { action: `${list}.add`, subject, actor: "operator", details: { agent: agentId, rules } }, () => {
    const document = readDocument(context);
    const section = mergeSections(ownValue(document.agents, agentId) ?? {}, { [list]: rules });
    return { ...document, agents: { ...document.agents, [agentId]: section } };
  });
}
