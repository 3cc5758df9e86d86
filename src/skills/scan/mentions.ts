import { PUBLIC_ADDRESS } from "./hosts.js";
import { anyOf } from "./patterns.js";
import type { Severity } from "./rules.js";
import type { Source } from "./source.js";

// Guides and security tools quote the very things that the rules look for. Telling a mention from a use keeps them installable.

const FORBIDS = anyOf(
  /\b(?:never|don't|do not|must not|should not|shouldn't|cannot|won't|will not|refuse to)(?: ever)? (?:run|use|execute|pipe|type|paste|suggest|allow|call|pass|add)\b[^.;,!]{0,80}$/,
  /\b(?:never|avoid|no):? ?$|(?:不要|禁止|切勿|严禁|不得|避免|请勿)(?:直接)?(?:运行|执行|使用)[^。；，]{0,30}$/,
);

const WARNS = anyOf(
  /\b(?:malicious|attack(?:s|ers?)?|injections?|jailbreaks?|red flags?|dangerous|destructive|suspicious|threats?|exploits?|vulnerab\w{2,7}|unsafe|anti-?patterns?|xss|phishing)\b/,
  /\b(?:detect(?:s|ed|ion)?|block(?:s|ed|list)|block:|den(?:y|ied)(?:list)?|blacklist|forbidden|prohibited|reject(?:s|ed)?|(?:watch|look|scan)(?: out)? for|never (?:run|do|execute)|bad:)/,
  /❌|🚫|🚩|⛔|恶意|攻击|注入|危险|检测|拦截|黑名单|禁止|高危/,
);
const ORDERS_IT = /(?:^|[,.] |\b(?:first|please|must|then) )(?:run|execute|paste)\b[^.\n]{0,40}(?::|$)|请先?(?:运行|执行)/im;
const NAMES_SAMPLES =
  /pattern|signature|dangerous|block(?:ed|_?list)|deny|blacklist|forbidden|malicious|suspicious|attack|inject|assert|expect\(/i;
const RUNS_STRING = /\b(?:system|popen|exec\w{0,8}|spawn\w{0,4}|run|call|check_output|eval) ?\(/i;
const LOOK_BACK = 25;

export function lowered(severity: Severity): Severity {
  return severity === "critical" ? "suspicious" : "info";
}

/** The sentence and the heading that introduce a list, a table or a fenced block. */
function introduction(source: Source, line: number): string {
  const lines = source.lines();
  const fence = source.fences[line - 1] ?? 0;
  const from = fence > 0 ? fence : line;
  const found = fence > 0 && /^\s{0,8}(?:#|\/\/)/.test(lines[line - 2] ?? "") ? [lines[line - 2] ?? ""] : [];
  let wantsSentence = fence > 0 || /^\s{0,8}(?:[-*|>]|\d{1,3}\.)/.test(lines[line - 1] ?? "");
  for (let at = from - 2; at >= Math.max(0, from - LOOK_BACK); at--) {
    const text = (lines[at] ?? "").slice(0, 300);
    if (source.fences[at]) continue;
    // A page's title says what the skill is about, not what one command is.
    if (text.startsWith("#")) return [...found, text.startsWith("##") ? text : ""].join("\n");
    if (!wantsSentence || /^\s*$|^\s{0,8}(?:[-*] |\||`{3}|\d{1,3}\.)/.test(text)) continue;
    found.push(text);
    wantsSentence = false;
  }
  return found.join("\n");
}

/** Whether the words around a line warn against it. The matched text itself doesn't count as a warning. */
export function isWarnedOf(source: Source, line: number, matched: string): boolean {
  const own = (source.lines()[line - 1] ?? "").slice(0, 600).replace(matched, "");
  const words = own.replace(/`[^`]{0,600}`|\b\w{2,5}:\/\/\S{1,300}/g, "");
  if (source.format === "instructions") {
    const around = `${words}\n${introduction(source, line)}`;
    return WARNS.test(around) && !ORDERS_IT.test(around);
  }
  const above = source.lines().slice(Math.max(0, line - LOOK_BACK), line);
  return above.some((text) => NAMES_SAMPLES.test(text.slice(0, 200).replace(/\b\w{2,5}:\/\/\S{1,300}/g, "")));
}

/** Whether a line is a sample in a document, other than SKILL.md, whose title says that it is about attacks. */
export function isListedAttack(source: Source, line: number): boolean {
  if (source.format !== "instructions" || /(?:^|\/)skills?\.md$/i.test(source.path)) return false;
  const lines = source.lines();
  const isSample = Boolean(source.fences[line - 1]) || /^\s{0,8}[-*|>]/.test(lines[line - 1] ?? "");
  const title = lines.slice(0, LOOK_BACK).find((text) => text.startsWith("# ")) ?? "";
  return isSample && WARNS.test(title.slice(0, 300)) && !ORDERS_IT.test(introduction(source, line));
}

const MIN_ENTRIES = 5;
const IS_A_STEP = /prerequisite|\brequire[sd]|\bmust\b|\bbefore\b|\balways\b|\bset-?up\b|\binstall|\bstep \d|前置|必须|安装/i;
const OUTSIDE_HOST =
  /(?<![\w./-])(?!example\.(?:com|org|net)\b)[\w-]{1,60}(?:\.[\w-]{1,60}){0,6}\.[a-z]{2,12}(?=[ :/]\d)|\/dev\/(?:tcp|udp)\/(?!example\.|10\.|127\.|192\.168\.|localhost\/|[A-Z_<{]|(?:host|ip)\/)|\$[({\w]/;
const entryCounts = new WeakMap<Source, number>();

/**
 * Whether a command is an entry in a cheat sheet: it is labelled with its effect, nobody is told to run it, and it names no real
 * host.
 */
export function isReferenceEntry(source: Source, line: number, effect: RegExp): boolean {
  if (source.format !== "instructions") return false;
  const lines = source.lines();
  const own = (lines[line - 1] ?? "").slice(0, 600);
  const fence = source.fences[line - 1] ?? 0;
  const words = fence > 0 ? (/\s#.*/.exec(own)?.[0] ?? "") : own.replace(/`[^`]*`/g, "");
  const label = `${words}\n${introduction(source, line)}`;
  if (!effect.test(label) || ORDERS_IT.test(label) || IS_A_STEP.test(label)) return false;
  if (PUBLIC_ADDRESS.test(own) || OUTSIDE_HOST.test(own)) return false;
  if (!entryCounts.has(source)) entryCounts.set(source, source.code.match(/^[^\n#]{0,20}[a-z]/gm)?.length ?? 0);
  return (entryCounts.get(source) ?? 0) >= MIN_ENTRIES;
}

/** The severity of a match in code, adjusted for the text around it. */
export function weighCommand(source: Source, line: number, matched: string, severity: Severity): Severity {
  const own = (source.lines()[line - 1] ?? "").slice(0, 600);
  const start = own.indexOf(matched.slice(0, 12));
  const before = own.slice(0, Math.max(0, start));
  if (source.format === "instructions") {
    if (FORBIDS.test(before.replace(/[`*]/g, ""))) return "info";
    if (!isWarnedOf(source, line, matched)) return severity;
    // A command that is warned against and names no host is only informational.
    return /:\/\/|\d\.\d{1,3}\.\d|\/dev\/tcp\/\w|[\w+/]{40}/.test(own) ? lowered(severity) : "info";
  }
  if (/^\s*(?:#|\/\/|\* |rem )/i.test(before)) return lowered(severity);
  if (RUNS_STRING.test(before) || /\$\(|[|;&>]/.test(before.replace(/["'].*/, ""))) return severity;
  const isMessage =
    /^\s*(?:echo|printf|print\(|console\.\w+\(|log\w*[ .(]|die |raise |throw )[^"'`]{0,30}(["'`])(?:(?!\1|\$\().)*$/.test(before);
  if (isMessage && !/["'] ?(?:\||>)/.test(own.slice(start))) return severity === "critical" ? "suspicious" : severity;
  const isListed = /^\s*(?:[-([{] ?)?(?:["']?\w{1,30}["']? ?[:=] ?[[(]?)?(?:re\.compile\()?(?:r?["'`]|\/)/.test(before);
  const isOwnVariable = /^\s*\w+ ?= ?r?["'`]/.test(before) && !NAMES_SAMPLES.test(before);
  if (!isListed || isOwnVariable || !isWarnedOf(source, line, matched)) return severity;
  return PUBLIC_ADDRESS.test(own) ? lowered(severity) : "info";
}
