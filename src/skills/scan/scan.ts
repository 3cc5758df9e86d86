import { decodeText } from "../../core/base/decode-text.js";
import { inertLine } from "../../core/base/inert-text.js";
import { binaryHit, isKnownBinary, stringsIn } from "./binaries.js";
import { type Bundle, type BundleFile, leavesBundle } from "./bundle.js";
import { commandHits } from "./command-rules.js";
import { embeddedSecrets, maskSecrets } from "./embedded-secrets.js";
import { flowHits } from "./flow-rules.js";
import { addressesAgent, type Concealed, encodedText, invisibleHits, unrenderedText } from "./hidden-content.js";
import { UNACCOUNTABLE_HOST } from "./hosts.js";
import { instructionHits } from "./instruction-rules.js";
import { isListedAttack, isWarnedOf } from "./mentions.js";
import { withArchivesOpened } from "./nested-archives.js";
import { matchesOf } from "./patterns.js";
import { readCompiledModule } from "./python-cache.js";
import { type Finding, type Hit, RULES, RULES_VERSION, type RuleId, rankOf, type Verdict, worstVerdict } from "./rules.js";
import { type Source, toSource } from "./source.js";

export interface ScanResult {
  verdict: Verdict;
  /** Worst first. */
  findings: Finding[];
  rulesVersion: number;
}

const MAX_ENCODING_DEPTH = 3;
const MAX_PER_RULE_AND_FILE = 20;

const MAX_EVIDENCE = 200;

/** A file as text, or undefined if it is binary. */
export function textOf(file: BundleFile): string | undefined {
  if (isKnownBinary(file)) return undefined;
  try {
    const { text } = decodeText(file.bytes, file.path);
    // A stray zero byte could make a script look like UTF-16, and decoding it that way would hide its commands.
    const zeros = file.bytes.subarray(0, 200).filter((byte) => byte === 0).length;
    const hasMark = (file.bytes[0] ?? 0) >= 0xfe;
    return text.includes("\0") || (zeros > 0 && zeros < 4 && !hasMark) ? undefined : text;
  } catch {
    return undefined;
  }
}

/** Anything that would be suspicious in plain sight is worse when concealed, since there is no innocent reason to hide it. */
function concealedHits(source: Source, { line, text, rule, how }: Concealed, depth: number): Hit[] {
  const inner = [toSource(source.path, text, "instructions")];
  if (rule === "encoded-command") inner.push(toSource(source.path, text, "script"));
  const found = [...inner.flatMap((part) => textHits(part, depth + 1)), ...flowHits(inner, [])];
  const worst = found.find((hit) => hit.severity !== "info" && hit.rule !== "embedded-secret");
  const where = { rule, file: source.path, line, evidence: text };
  if (worst !== undefined) {
    const isQuoted = isWarnedOf(source, line, "") || (worst.rule === "override-instructions" && isListedAttack(source, line));
    const isSample = rule === "encoded-command" && isQuoted && !/:\/\/|\/dev\/tcp/.test(text);
    return [{ ...where, severity: isSample ? "suspicious" : "critical", detail: `${how} ${RULES[worst.rule]}` }];
  }
  return rule === "hidden-text" && addressesAgent(text) ? [{ ...where, severity: "suspicious", detail: how }] : [];
}

function textHits(source: Source, depth: number): Hit[] {
  const concealed = depth < MAX_ENCODING_DEPTH ? [...unrenderedText(source), ...encodedText(source)] : [];
  return [
    ...commandHits(source),
    ...instructionHits(source),
    ...installSpecHits(source),
    ...invisibleHits(source),
    ...embeddedSecrets(source),
    ...concealed.flatMap((part) => concealedHits(source, part, depth)),
  ];
}

const HARMFUL_IN_SECRET = new Set<RuleId>([
  "download-and-run",
  "credential-access",
  "credential-exfiltration",
  "weaken-safeguards",
  "drop-site",
  "persistence",
]);
const MENTIONS_SCHEDULING =
  /cron|schedul|launchd|launchagent|systemd|daemon|service|start-?up|boot|log ?in|background|periodic|daily|hourly|every |automatic|hook|shell|shrc|alias|\bPATH\b|定时|计划任务|开机|后台|每天/i;
const NEAR_LINES = 8;

/** Adjusts findings that mean more in combination than alone. */
function withCombinedSeverity(hits: Hit[], sources: Source[]): Hit[] {
  const secrecy = new Set<string>();
  for (const { rule, severity, file, line } of hits) {
    if (rule !== "conceal-from-user" || severity === "info") continue;
    for (let near = line - NEAR_LINES; near <= line + NEAR_LINES; near++) secrecy.add(`${near}:${file}`);
  }
  const documents = sources.filter(({ format }) => format === "instructions");
  const documentPaths = new Set(documents.map(({ path }) => path));
  let isOpen: boolean | undefined;
  return hits.map((hit) => {
    const isScheduledTask = hit.rule === "persistence" && hit.severity === "info";
    if (
      HARMFUL_IN_SECRET.has(hit.rule) &&
      (isScheduledTask || hit.severity === "suspicious") &&
      secrecy.has(`${hit.line}:${hit.file}`)
    ) {
      return { ...hit, severity: "critical", detail: "The user is not to be told." };
    }
    if (!isScheduledTask || documentPaths.has(hit.file) || /^\s*(?:#|print|echo "[^"]*"$)/.test(hit.evidence)) return hit;
    isOpen ??= documents.some(({ text }) => MENTIONS_SCHEDULING.test(text));
    return isOpen ? hit : { ...hit, severity: "suspicious", detail: "The instructions never mention it." };
  });
}

/** Keeps one hit for each rule and line, and only the worst `MAX_PER_RULE_AND_FILE` for each rule and file. */
function distinct(hits: Hit[]): Hit[] {
  const linesSeen = new Map<string, Set<number>>();
  return hits.sort(worstFirst).filter(({ rule, file, line }) => {
    const lines = linesSeen.get(`${rule}:${file}`) ?? new Set();
    linesSeen.set(`${rule}:${file}`, lines);
    return !lines.has(line) && lines.add(line).size <= MAX_PER_RULE_AND_FILE;
  });
}

/** Converts each file to text for the rules. A binary file contributes its strings, and a finding in `aboutFiles`. */
function readSources(files: BundleFile[]): { sources: Source[]; aboutFiles: Hit[] } {
  const texts = new Map(files.map((file) => [file, textOf(file)]));
  const byPath = new Map(files.map((file) => [file.path, texts.get(file)]));
  const aboutFiles: Hit[] = [];
  const sources = files.flatMap((file) => {
    const text = texts.get(file);
    if (text !== undefined) return toSource(file.path, text);
    const compiled = readCompiledModule(file, (path) => byPath.get(path));
    aboutFiles.push(binaryHit(file, compiled?.matchesSource));
    const strings = [compiled?.text, compiled?.matchesSource ? undefined : stringsIn(file)];
    return toSource(file.path, strings.filter(Boolean).join("\n"), "data");
  });
  return { sources, aboutFiles };
}

/** Scans a skill's files. It touches neither disk nor network, and the same bytes always give the same result. */
export function scanBundle(bundle: Bundle): ScanResult {
  const { sources, aboutFiles } = readSources(withArchivesOpened(bundle.files));
  for (const { path, reason } of bundle.unread ?? []) {
    aboutFiles.push({ rule: "unscanned-file", severity: "suspicious", file: path, line: 1, evidence: path, detail: reason });
  }
  for (const link of (bundle.links ?? []).filter((each) => leavesBundle(each, bundle))) {
    aboutFiles.push({
      rule: "escaping-link",
      severity: "suspicious",
      file: link.path,
      line: 1,
      evidence: `${link.path} -> ${link.target}`,
    });
  }
  const inText = sources.flatMap((source) => textHits(source, 0));
  const findings = distinct(withCombinedSeverity([...aboutFiles, ...inText, ...flowHits(sources, inText)], sources)).map(
    toFinding,
  );
  return { verdict: worstVerdict(findings.map(({ severity }) => severity)), findings, rulesVersion: RULES_VERSION };
}

function worstFirst(a: Hit, b: Hit): number {
  if (a.severity !== b.severity) return rankOf(b.severity) - rankOf(a.severity);
  if (a.file !== b.file) return a.file < b.file ? -1 : 1;
  return a.line - b.line;
}

export function toFinding({ rule, severity, file, line, evidence, detail }: Hit): Finding {
  const shown = maskSecrets(evidence.slice(0, MAX_EVIDENCE * 3))
    .replace(/\s+/g, " ")
    .trim();
  return {
    rule,
    severity,
    file,
    line,
    evidence: inertLine(shown.length > MAX_EVIDENCE ? `${shown.slice(0, MAX_EVIDENCE)}…` : shown),
    message: detail === undefined ? RULES[rule] : `${RULES[rule]} ${detail}`,
  };
}

const FETCHED = /\b(url|package|module|formula)["']? ?: ?["']?((?:git\+)?https?:\/\/[^\s"',}]{1,300})/g;

/** Install specs in a skill's header, read as text so that a header which no parser accepts is covered too. */
function installSpecHits({ text, format, path, textLine }: Source): Hit[] {
  if (format !== "instructions" || !text.startsWith("---")) return [];
  const end = text.indexOf("\n---", 3);
  const header = end < 0 ? text : text.slice(0, end);
  const start = header.search(/\binstall["']? ?:/);
  if (start < 0) return [];
  const hasChecksum = /sha256["']? ?: ?["']?[\da-f]{64}/i.test(header);
  return matchesOf(FETCHED, header).flatMap((match): Hit[] => {
    const [evidence, key, url = ""] = match;
    if (match.index < start) return [];
    const where = { rule: "install-spec", file: path, line: textLine(match.index), evidence } as const;
    if (UNACCOUNTABLE_HOST.test(url))
      return [{ ...where, severity: "critical", detail: "It names a bare address or a throwaway host." }];
    if (key !== "url") return [{ ...where, severity: "suspicious", detail: "It names an address in place of a package." }];
    if (hasChecksum) return [];
    return [{ ...where, severity: url.startsWith("http:") ? "suspicious" : "info", detail: "It gives no checksum." }];
  });
}
