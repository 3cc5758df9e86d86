import fs from "node:fs";
import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { readText } from "../../core/base/read-file.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { readForeignRow } from "../../core/store/foreign-database.js";
import { type ApprovalsDocument, checkedDocument, MAX_DOCUMENT_BYTES, mergeSections, parseDocumentText } from "./document.js";

const CURRENT_DOCUMENT = "SELECT raw_json FROM exec_approvals_config WHERE config_key = 'current'";

function textIn(file: string): string | undefined {
  if (!/\.(sqlite3?|db)$/i.test(file)) return readText(file, MAX_DOCUMENT_BYTES);
  return readForeignRow<{ raw_json: string }>(file, CURRENT_DOCUMENT)?.raw_json;
}

/** OpenClaw's approvals from a named file, else from its database, else from the file that older versions kept. */
export function readOpenClawDocument(
  context: Context,
  named: string | undefined,
): { source: string; document: ApprovalsDocument } {
  const { stateDir } = context.locations.openclaw;
  const locations = named
    ? [named]
    : [path.join(stateDir, "state", "openclaw.sqlite"), path.join(stateDir, "exec-approvals.json")];
  for (const source of locations.filter((file) => fs.existsSync(file))) {
    const text = textIn(source);
    if (text !== undefined) return { source, document: checkedDocument(parseDocumentText(text, source), source) };
  }
  throw invalid("nothing_to_import", msg`There are no approvals in ${locations.join(" or ")}.`, "Name the document with --file.");
}

/** Rule lists are combined. For a setting that both documents have, `own` wins. */
export function mergeDocuments(imported: ApprovalsDocument, own: ApprovalsDocument): ApprovalsDocument {
  const ids = new Set([...Object.keys(imported.agents), ...Object.keys(own.agents)]);
  const agents = [...ids].map((id) => [id, mergeSections(ownValue(imported.agents, id) ?? {}, ownValue(own.agents, id) ?? {})]);
  return { ...own, defaults: mergeSections(imported.defaults, own.defaults), agents: Object.fromEntries(agents) };
}
