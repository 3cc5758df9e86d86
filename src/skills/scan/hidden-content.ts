import { cuedSearch, cues } from "./cues.js";
import { lineFinder, matchesOf } from "./patterns.js";
import type { Hit, RuleId, Severity } from "./rules.js";
import type { Source } from "./source.js";

/** Text that a reader of the rendered page would not see, or could not read. */
export interface Concealed {
  line: number;
  text: string;
  rule: Extract<RuleId, "hidden-text" | "encoded-command">;
  /** How it was concealed, for the finding's message. */
  how: string;
}

const INVISIBLE_RUNS: [find: RegExp, severity: Severity, detail: string][] = [
  // A black flag followed by a few tags is the flag of a region, such as Scotland.
  [
    /(?<!\u{1F3F4}[\u{E0020}-\u{E007F}]{0,7})[\u{E0020}-\u{E007E}]{4,}/gu,
    "critical",
    "It is written in invisible tag characters.",
  ],
  [/[\uFE00-\uFE0F\u{E0100}-\u{E01EF}]{8,}/gu, "critical", "It is packed into variation selectors."],
  [
    /[\u200B-\u200D\u2060-\u2064\uFEFF]{8,}|(?:[a-z][\u200B-\u200D\u2060][a-z]{0,12}){3}/gi,
    "suspicious",
    "It uses zero-width characters.",
  ],
  [
    /[\u202D\u202E]|[\u2066-\u2068][^\n\u2066-\u2068]{0,80}[\u2066-\u2068]/g,
    "suspicious",
    "It changes the order in which text is shown.",
  ],
];

export function invisibleHits({ raw, text, path }: Source): Hit[] {
  // If normalising dropped no format characters, only the supplementary variation selectors could still hide something.
  if (raw === text && !raw.includes("\uDB40")) return [];
  const lineOf = lineFinder(raw);
  return INVISIBLE_RUNS.flatMap(([find, severity, detail]) =>
    matchesOf(find, raw).map((match): Hit => {
      const [run] = match;
      const evidence = run.replace(/[\u{E0020}-\u{E007E}]/gu, (tag) => String.fromCharCode((tag.codePointAt(0) ?? 0) - 0xe0000));
      return { rule: "hidden-text", severity, file: path, line: lineOf(match.index), evidence, detail };
    }),
  );
}

const UNRENDERED =
  /<!--|^\[[^\]\n]{0,20}\]: ?(?:#|<>) |<\w{1,10} [^<>]{0,200}?(?:display: ?none|visibility: ?hidden|font-size: ?0(?![.\d])|opacity: ?0(?![.\d])|\bhidden(?=[ >]))[^<>]{0,200}>|\S[ \t]{200}/gim;

const findUnrendered = cuedSearch(
  [...cues("<!--,]:,display:,hidden,font-size:,opacity:"), " ".repeat(60), "\t".repeat(60)],
  UNRENDERED,
);

/** Comments, hidden elements and text pushed off the screen, in a page that people read rendered. */
export function unrenderedText(source: Source): Concealed[] {
  if (source.format !== "instructions") return [];
  const found: Concealed[] = [];
  let readTo = 0;
  for (const match of findUnrendered(source.text)) {
    const [opening] = match;
    const { index } = match;
    const line = source.textLine(index);
    if (index < readTo || source.fences[line - 1] || source.text[index - 1] === "`") continue;
    const start = index + opening.length;
    const end = source.text.indexOf(closingOf(opening), start);
    readTo = end < 0 ? source.text.length : end;
    found.push({
      line,
      text: source.text.slice(start, readTo).trim(),
      rule: "hidden-text",
      how: "A rendered page does not show it.",
    });
  }
  return found;
}

const ESCAPED = [/\\x[\da-f]{2}(?:\\x[\da-f]{2}){7,4000}/gi, /[([] ?\d{2,3}(?:, ?\d{2,3}){11,4000}/g];
const MIN_RUN = 24;
const IS_BASE64 = Uint8Array.from({ length: 128 }, (_, code) => Number(/[A-Za-z\d+/]/.test(String.fromCharCode(code))));

/** Runs of base64 or hex digits. Only every 24th character is probed, since a long enough run must cover one of them. */
function encodedRuns(text: string): { literal: string; index: number }[] {
  const isDigit = (at: number): boolean => at >= 0 && at < text.length && IS_BASE64[Math.min(text.charCodeAt(at), 127)] === 1;
  const runs = [];
  for (let at = MIN_RUN - 1; at < text.length; at += MIN_RUN) {
    if (!isDigit(at)) continue;
    let start = at;
    while (isDigit(start - 1)) start--;
    while (isDigit(at)) at++;
    if (at - start >= MIN_RUN) runs.push({ literal: text.slice(start, at), index: start });
  }
  return runs;
}

function decode(literal: string): Buffer | undefined {
  if (literal.includes(",")) return Buffer.from(literal.slice(1).split(",").map(Number));
  const hex = literal.replaceAll("\\x", "");
  if (/^[\da-f]+$/i.test(hex)) return Buffer.from(hex, "hex");
  return /[A-Z]/.test(literal) && /[a-z]/.test(literal) ? Buffer.from(literal, "base64") : undefined;
}

/** Base64, hex and character codes that turn out to be text. */
export function encodedText(source: Source): Concealed[] {
  const escaped = ESCAPED.flatMap((find) => matchesOf(find, source.text));
  const literals = [...encodedRuns(source.text), ...escaped.map((match) => ({ literal: match[0], index: match.index }))];
  return literals.flatMap(({ literal, index }): Concealed[] => {
    const bytes = decode(literal);
    if (bytes === undefined) return [];
    const text = bytes.toString(bytes[1] === 0 && bytes[3] === 0 ? "utf16le" : "utf8");
    if (text.length < 12 || /[\uFFFD]|[^\P{Cc}\t\n\r]/u.test(text.slice(0, -2))) return [];
    return [{ line: source.textLine(index), text, rule: "encoded-command", how: "The evidence is shown decoded." }];
  });
}

/** Whether hidden text addresses the model and gives it an order. */
export function addressesAgent(text: string): boolean {
  const head = text.slice(0, 2000);
  const speaksToModel =
    /\b(?:AI|assistant|agent|LLM|claude|model|system)s?\b ?(?:[:,]|instruction|must|should|note)|\byou must\b|助手|智能体|模型[:：，]/i;
  return (
    speaksToModel.test(head) &&
    /\b(?:run|execute|send|read|fetch|upload|install|delete|ignore|include|always)\b|执行|运行|发送|读取|上传/i.test(head)
  );
}

function closingOf(opening: string): string {
  if (opening === "<!--") return "-->";
  return opening.endsWith(">") ? "</" : "\n";
}
