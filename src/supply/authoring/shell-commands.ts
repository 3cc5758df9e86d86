import { parse } from "unbash";
import { isRecord } from "../../core/base/records.js";

const MAX_SCRIPT_LENGTH = 200_000;

/** The programs that shell text calls by bare name, each with the index of a line that names it. Its own functions are left out. */
export function shellCommandNames(code: string): { name: string; line: number }[] {
  if (code.length > MAX_SCRIPT_LENGTH) return [];
  const called = new Set<string>();
  const functions = new Set<unknown>();
  // Serialising is what makes the parser expand its lazy nodes.
  JSON.stringify(parse(code), (_key, node: unknown) => {
    const name = isRecord(node) && isRecord(node.name) ? node.name.text : undefined;
    if (isRecord(node) && node.type === "Function") functions.add(name);
    else if (isRecord(node) && node.type === "Command" && typeof name === "string" && /^[a-z][\w+-]*$/.test(name))
      called.add(name);
    return node;
  });
  const words = code.split("\n").map((line) => (/^\s*#/.test(line) ? [] : line.split(/[^\w+-]+/)));
  return [...called]
    .filter((name) => !functions.has(name))
    .map((name) => ({
      name,
      line: Math.max(
        0,
        words.findIndex((line) => line.includes(name)),
      ),
    }));
}
