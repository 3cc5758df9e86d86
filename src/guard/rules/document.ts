// The approvals document, in OpenClaw's shape plus `denylist`. It is a file, so that a check need not open the database.

import path from "node:path";
import * as v from "valibot";
import { invalid } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { msg } from "../../core/base/message.js";
import { statOf } from "../../core/base/paths.js";
import { readText, readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord, ownValue } from "../../core/base/records.js";
import { describeIssue } from "../../core/base/schema-issue.js";
import { checkVersioned } from "../../core/base/versioned-json.js";
import type { Context } from "../../core/context/context.js";
import { MAX_PATTERN_LENGTH } from "../policy/arg-pattern.js";
import type { Rule } from "../policy/rules.js";

export const MAX_DOCUMENT_BYTES = 8 * 1024 * 1024;
export const EVERY_AGENT = "*";

type StoredRule = Rule & Record<string, unknown>;

const OPTIONAL_TEXTS = ["argPattern", "source", "code", "skill"];

function isRule(entry: unknown): boolean {
  const pattern = isRecord(entry) ? entry.pattern : entry;
  if (typeof pattern !== "string" || pattern.trim() === "" || pattern.length > MAX_PATTERN_LENGTH) return false;
  return !isRecord(entry) || OPTIONAL_TEXTS.every((key) => entry[key] === undefined || typeof entry[key] === "string");
}

function asRule(entry: unknown): StoredRule {
  const rule = typeof entry === "string" ? { pattern: entry } : (entry as StoredRule);
  return rule.pattern === rule.pattern.trim() ? rule : { ...rule, pattern: rule.pattern.trim() };
}

/** Checked by a plain function: a schema for each of a thousand rules would be most of a decision's cost. */
const Rules = v.pipe(
  v.array(v.unknown()),
  v.checkItems(isRule, `must be a pattern of 1 to ${MAX_PATTERN_LENGTH} characters, or {pattern, argPattern} with text in both`),
  v.mapItems(asRule),
);
const Security = v.optional(v.picklist(["deny", "allowlist", "full"]));
const Section = v.looseObject({
  security: Security,
  ask: v.optional(v.picklist(["off", "on-miss", "always"])),
  askFallback: Security,
  autoAllowSkills: v.optional(v.boolean()),
  allowlist: v.optional(Rules),
  denylist: v.optional(Rules),
});
const DocumentSchema = v.looseObject({
  version: v.optional(v.literal(1), 1),
  defaults: v.optional(Section, {}),
  agents: v.optional(v.record(v.string(), Section), {}),
});

export type ApprovalsDocument = v.InferOutput<typeof DocumentSchema>;
export type DocumentSection = v.InferOutput<typeof Section>;
export type ListName = "allowlist" | "denylist";

export function documentFile({ locations }: Context): string {
  return path.join(locations.stateDir, "approvals.json");
}

/** The document's text, which is empty where there is none. */
export function documentText(context: Context): string {
  return readTextIfPresent(documentFile(context), MAX_DOCUMENT_BYTES) ?? "";
}

export function readDocument(context: Context, text: string = documentText(context)): ApprovalsDocument {
  const file = documentFile(context);
  return checkedDocument(text.trim() === "" ? {} : parseDocumentText(text, file), file);
}

export function readDocumentFile(file: string): unknown {
  if (statOf(file) === undefined) throw invalid("path_not_found", msg`${file} does not exist.`, "Check the path.");
  return parseDocumentText(readText(file, MAX_DOCUMENT_BYTES), file);
}

export function parseDocumentText(text: string, label: string): unknown {
  const reading = parseJson5(text);
  if ("value" in reading) return reading.value;
  throw invalid("invalid_approvals", msg`${label} is not JSON: ${reading.fault}.`, "Correct the file, then try again.");
}

/** Validates and normalises a document: rules become objects, agent ids lower case, and the agent `default` becomes `main`. */
export function checkedDocument(value: unknown, label: string): ApprovalsDocument {
  const hint = "docs/approvals.md describes the document.";
  if (!isRecord(value)) throw invalid("invalid_approvals", msg`${label} must hold an object.`, hint);
  const checked = checkVersioned(value, label, { version: 1, schema: DocumentSchema });
  if ("newer" in checked) throw checked.newer;
  if ("issue" in checked) {
    const { key, complaint } = describeIssue(checked.issue);
    throw invalid("invalid_approvals", msg`${label}: ${key} ${complaint}.`, hint);
  }
  // `socket` holds the token of OpenClaw's own approval channel, which is of no use here.
  const { socket: _socket, ...document } = checked.value;
  const agents: Record<string, DocumentSection> = {};
  const legacyFirst = Object.entries(checked.value.agents).sort(([a], [b]) => Number(b === "default") - Number(a === "default"));
  for (const [written, section] of legacyFirst) {
    const id = written === "default" ? "main" : written.trim().toLowerCase();
    agents[id] = mergeSections(ownValue(agents, id) ?? {}, section);
  }
  return { ...document, version: 1, defaults: checked.value.defaults, agents };
}

/** Settings in `over` override those in `under`. Their rule lists are combined. */
export function mergeSections(under: DocumentSection, over: DocumentSection): DocumentSection {
  const merged = { ...under, ...over };
  for (const list of ["allowlist", "denylist"] as const) {
    if (!under[list] || !over[list]) continue;
    const rules = [...under[list], ...over[list]];
    merged[list] = [
      ...new Map(rules.map((rule) => [JSON.stringify([rule.pattern, rule.argPattern, rule.skill]), rule])).values(),
    ];
  }
  return merged;
}

/** The section that applies to one agent: `defaults`, overridden by the `*` section, overridden by the agent's own. */
export function sectionFor(document: ApprovalsDocument, agentId: string): DocumentSection {
  const sections = [ownValue(document.agents, EVERY_AGENT), ownValue(document.agents, agentId)];
  return sections.reduce<DocumentSection>((under, over) => mergeSections(under, over ?? {}), document.defaults);
}
