import type * as v from "valibot";

const EXPECTED: Record<string, string> = {
  string: "text",
  number: "a number",
  boolean: "true or false",
  Array: "a list",
  Object: "an object",
};

function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (typeof value === "string") return "text";
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

/**
 * Where a value broke its schema, and how, in plain words. The value is quoted only for a picklist, since any other value may be
 * a secret.
 */
export function describeIssue(issue: v.BaseIssue<unknown>): { key: string; complaint: string } {
  const key = (issue.path ?? []).map((step) => String(step.key)).join(".");
  if (issue.kind !== "schema") return { key, complaint: issue.message.replace(/^Invalid/, "has an invalid") };
  if (issue.expected === "never") return { key, complaint: "is not known" };
  if (issue.input === undefined) return { key, complaint: "is required" };
  const choices = (issue.expected ?? "").replace(/^\(|\)$/g, "").split(" | ");
  const expected = choices.map((choice) => EXPECTED[choice] ?? choice).join(" or ");
  return { key, complaint: `must be ${expected}, not ${issue.type === "picklist" ? issue.received : kindOf(issue.input)}` };
}
