import { digestOf } from "../../core/base/digest.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import { type ApprovalsDocument, checkedDocument, documentFile, readDocument } from "../../guard/rules/document.js";
import { saveDocument } from "../../guard/rules/edit-document.js";
import { mergeDocuments, readOpenClawDocument } from "../../guard/rules/openclaw-import.js";
import { ruleWarnings } from "../../guard/rules/rule-warnings.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { approvalsGet, approvalsImport, approvalsSet } from "./operations.js";

export function getDocument(context: Context): ResultOf<typeof approvalsGet> {
  return readDocument(context);
}

export function setDocument(context: Context, input: InputOf<typeof approvalsSet>): Promise<ResultOf<typeof approvalsSet>> {
  const document = checkedDocument(input.document, "The new document");
  saveDocument(context, { action: "approvals.set", details: { digest: digestOf(document) } }, () => document);
  return report(context, document);
}

export async function importDocument(
  context: Context,
  { file }: InputOf<typeof approvalsImport>,
): Promise<ResultOf<typeof approvalsImport>> {
  const { source, document } = readOpenClawDocument(context, file && callerPath(context, file));
  saveDocument(context, { action: "approvals.import", subject: source }, () => mergeDocuments(document, readDocument(context)));
  return { source, ...(await report(context, document)) };
}

async function report(context: Context, { defaults, agents }: ApprovalsDocument): Promise<ResultOf<typeof approvalsSet>> {
  const warnings: string[] = [];
  let rules = 0;
  for (const [owner, section] of [["defaults", defaults] as const, ...Object.entries(agents)]) {
    rules += (section.allowlist?.length ?? 0) + (section.denylist?.length ?? 0);
    const lax = (["security", "askFallback"] as const).filter((key) => section[key] === "full");
    const found = [
      ...lax.map((key) => `${key} is "full", so any command can run on the host unasked.`),
      ...(await ruleWarnings(section)),
    ];
    warnings.push(...found.map((warning) => `${owner}: ${warning}`));
  }
  for (const warning of warnings) context.interaction.notice(`warning: ${warning}`);
  return { file: documentFile(context), rules, warnings };
}
