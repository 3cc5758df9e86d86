import { sha256 } from "../../core/base/digest.js";
import { messageOf } from "../../core/base/errors.js";

export const MAX_PATTERN_LENGTH = 2000;
/** Matching time grows with the compiled size, which counted repeats such as `(a|b){1000}` multiply. */
const MAX_PROGRAM_SIZE = 5000;
const EXACT_PREFIX = "sha256:cwd-argv:v1:";

/** Words, anchors and up to two groups of choices. Without repeats, these mean the same to both engines and take linear time. */
const WORDS = String.raw`(?:[\w =/,:@^$|-]|\\[.b])*`;
const PLAIN_PATTERN = new RegExp(String.raw`^${WORDS}(?:\(${WORDS}\)${WORDS}){0,2}$`);
const MAX_PLAIN_LENGTH = 100;

export type CompiledPattern = { test(text: string): boolean } | { problem: string };

/** Whether the pattern is a digest of one call, not a regular expression. Digests of older formats match nothing. */
export function isDigestPattern(argPattern: string): boolean {
  return argPattern.startsWith("sha256:");
}

/** The pattern for exactly these arguments in exactly this folder, in OpenClaw's format. */
export function digestPattern(cwd: string, args: readonly string[]): string {
  const sized = (text: string): (string | number)[] => [Buffer.byteLength(text), text];
  const items = [...sized(cwd), args.length, ...args.flatMap(sized)];
  return EXACT_PREFIX + sha256(items.map((item) => `${item}\0`).join(""));
}

/** Compiles a JavaScript regular expression for RE2, whose matching time is linear in the text. */
export async function compileArgPattern(source: string, dotMatchesNewline = false): Promise<CompiledPattern> {
  if (source.length > MAX_PATTERN_LENGTH) return { problem: `it is longer than ${MAX_PATTERN_LENGTH} characters` };
  // Loading RE2 would be a quarter of the time of a hook call.
  if (source.length <= MAX_PLAIN_LENGTH && PLAIN_PATTERN.test(source)) return { test: (text) => new RegExp(source).test(text) };
  const { RE2JS } = await import("re2js");
  try {
    const expression = RE2JS.compile(RE2JS.translateRegExp(source), dotMatchesNewline ? RE2JS.DOTALL : 0);
    if (expression.programSize() > MAX_PROGRAM_SIZE) return { problem: "it repeats too much to be matched quickly" };
    return { test: (text) => expression.test(text) };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
