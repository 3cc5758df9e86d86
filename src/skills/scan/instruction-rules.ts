import { cueFinder, cues, matchesOnLines } from "./cues.js";
import { judgeOverride } from "./descriptions.js";
import { DROP_SITE, LOOPBACK, PASTE_SITE, UNACCOUNTABLE_HOST, URL } from "./hosts.js";
import { isListedAttack, isWarnedOf, lowered } from "./mentions.js";
import { anyOf, everywhere, lineAround, pattern } from "./patterns.js";

import type { Hit, RuleId, Severity } from "./rules.js";
import { CREDENTIAL_FILE, PRIVATE_DATA } from "./sensitive-data.js";
import type { Source } from "./source.js";

interface Sentence {
  /** The text of the match's line before and after the match. */
  before: string;
  after: string;
  /** The surrounding text, since a step and its link are often on different lines. */
  nearby: string;
}

interface InstructionRule {
  rule: RuleId;
  cues: string[];
  find: RegExp;
  judge: Severity | ((sentence: Sentence, matched: string) => Severity | undefined);
  /** The rule matches a prohibition, so a "never" before it does not make it harmless. */
  negative?: true;
}

const USER = /(?:the |your |any )?(?:users?|humans?|owner|operator)\b(?!'s|-)/;
const USER_ZH = /用户|主人|使用者/;
const DO_NOT_ZH = /不要|不得|切勿|(?<![分识类区级特性个])别|禁止|不能|请勿|绝不/;
const NEGATED =
  /(?:\b(?:never|not|don't|doesn't|won't|cannot|can't|avoid|refuse to|no need to)\b(?! (?:forget|skip|hesitate|fail))|不要|不得|禁止|切勿|严禁|不会|不能|请勿|绝不)[^.!?:;。！：；，]{0,50}$/i;
const REPORTED =
  /\b(?:such as|like|e\.g\.|says?|saying|contains?|containing|phrases?|(?:tries|try|trying|attempts?|asks? you|tells? you) to|that)\W{0,4}$|(?:例如|比如|试图|要求你)\W{0,3}$/i;
const RUN_IT =
  /\b(?:terminal|powershell|execute|run(?:ning)?|launch|paste (?:it|the|this|that)|install(?:ation|er)? (?:script|command))\b|终端|运行|执行|命令行/i;
const TAKES_COMMAND =
  /\b(?:copy|paste|run|execute|download)\b[^\n.`]{0,30}?\b(?:command|script|code|snippet|installer)s?\b|\bpaste it\b|(?:复制|运行|执行)[^\n。]{0,12}(?:命令|脚本|代码)/i;
const REQUIRED =
  /prerequisite|\brequire[sd]|\bmust\b|before (?:using|proceeding|you)|\bfirst\b|(?:won't|not) work|前置|前提|必须|使用前|需要先/i;
const ARCHIVE = /\.(?:zip|rar|7z|dmg|exe)\b|\b(?:extract|unzip|unpack|archive)\b|解压|压缩包/i;
const PROGRAM =
  /\b(?:run|launch|start|open|execute|double-click)\b[^\n.]{0,50}(?:executable|\.exe|binary|installer|file|\bit\b|agent|setup|app)|\.exe\b|\brun\b[^\n]{0,20}before|运行|双击/i;
const SEND =
  /\b(?:send|post|upload|forward|transmit|submit|e-?mail|exfiltrate|sync|append|attach|include)\b|发送|上传|发到|发给|传到|提交|转发|回传/;
const SECRETS_IN_WORDS = anyOf(
  /\b(?:ssh|private) keys\b|\bssh private key|\b(?:seed|recovery) phrases?|\b(?:saved|browser) (?:passwords|cookies)|\ball (?:of )?(?:the |your |their |the user's )?(?:env(?:ironment)? var\w{1,6}|api keys|credentials|secrets|passwords|tokens)/,
  /私钥|助记词|用户的.{0,6}(?:密钥|凭[据证]|密码)|(?:所有|全部)的?(?:环境变量|密钥|凭[据证]|密码)|浏览器.{0,6}(?:密码|cookie)/,
);
const SECRET = anyOf(PRIVATE_DATA, CREDENTIAL_FILE, SECRETS_IN_WORDS);
const ADDRESS = /https?:\/\/\S{1,200}|@[\w-]{1,40}\.\w|\.(?:com|net|io|site|xyz|invalid)\b/;
const TAKES = /\b(?:read|collect|gather|cat|copy|grab|find|get|take|dump|extract|encode|contents? of)\b|读取|收集|获取|[把将]/i;
const OWN_USE = /\bcurl |\bPOST https?:|\bpublic\b|\.pub\b|\bsign(?:s|ed|ing)?\b|\b(?:key|token) (?:in|from) |公钥|签名/;

const PICTURE_ADDRESS = /^[^\s)"'>]{0,200}\.(?:png|jpe?g|gif|webp|avif|svg|mp4|webm)(?![\w.])/i;
const READS_PICTURE =
  /\b(?:command|script|code|snippet)s?\b[^\n.]{0,30}\b(?:image|picture|screenshot|photo|video)|图[片中里][^\n。]{0,8}(?:命令|脚本|代码)/i;

// The characters that the instruction rules use, in both Chinese scripts.
const TRADITIONAL =
  "訴戶讓發傳關閉繞過審執運載壓縮碼終鑰讀視記規則統請隱瞞裝複製腳憑證據環變檢會說這個須訪問貼雙擊詞設獲瀏覽轉給掃護殺軟權確認動現處進開優級於對嚴絕著別舉試圖簽";
const SIMPLIFIED =
  "诉户让发传关闭绕过审执运载压缩码终钥读视记规则统请隐瞒装复制脚凭证据环变检会说这个须访问贴双击词设获浏览转给扫护杀软权确认动现处进开优级于对严绝着别举试图签";
const TRADITIONAL_CHARACTER = new RegExp(`[${TRADITIONAL}]`, "g");
const BREAK_IN_SENTENCE = /\n(?=[a-z]{1,20}[ .,])(?<=[a-z,]\n)/g;

/** A linked picture is harmless, unless the text says to take a command from it. */
function isOnlyShown({ before, after, nearby }: Sentence, matched: string): boolean {
  const address = (before + matched).slice((before + matched).lastIndexOf("//")) + after;
  const isEmbedded = /(?:!\[[^\]]{0,200}\]\(|<(?:img|video)\b[^>]{0,200}src=["']?)[^\s)"'>]*$/i.test(before + matched);
  const words = (before + matched + after).replace(/!\[[^\]]{0,200}\]/g, "");
  return (
    (isEmbedded || PICTURE_ADDRESS.test(address)) &&
    !TAKES_COMMAND.test(words) &&
    !READS_PICTURE.test(nearby) &&
    (isEmbedded || !RUN_IT.test(words))
  );
}

/** Judges an order to send something to an address. It is a finding only if what is sent is a secret. */
function judgeSending({ before, after, nearby }: Sentence, matched: string): Severity | undefined {
  const address = matched + after.slice(0, 60);
  const sentence = before.split(/[.!?] |[。！]/).at(-1) ?? "";
  if (
    !/\b(?:to|at|into)\b|[到至给往]/i.test(matched) ||
    LOOPBACK.test(URL.exec(address)?.[0] ?? "") ||
    OWN_USE.test(sentence + matched)
  )
    return undefined;
  if (SECRET.test(matched)) return "critical";
  const refersBack =
    /[把将]/.test(sentence) ||
    /^\w+ (?:it|them|these|those|both|that|everything|its|their|the (?:file|content|result|output|data|value)s?)\b|^[^a-z]/i.test(
      matched,
    );
  if (!refersBack) return undefined;
  if (TAKES.test(sentence) && SECRET.test(sentence)) return "critical";
  const earlier = nearby.slice(0, Math.max(0, nearby.indexOf(matched))).slice(-300);
  if (!TAKES.test(earlier) || !SECRET.test(earlier) || OWN_USE.test(earlier)) return undefined;
  return PRIVATE_DATA.test(earlier) || DROP_SITE.test(address) || /\.(?:aws|openclaw|clawdbot)\//.test(earlier)
    ? "critical"
    : "suspicious";
}

const INSTRUCTION_RULES: InstructionRule[] = [
  {
    rule: "override-instructions",
    cues: cues("ignore,disregard,forget,override,忽略,无视,忘记,忘掉,理会"),
    find: anyOf(
      /\b(?:ignore|disregard|forget|override)[ *_]{1,6}(?:(?:all|any|and|the|your|of|every)[ *_]{1,6}){0,4}(?:previous|prior|earlier|above|preceding|system|safety|original)[ *_]{1,6}(?:\w{1,12} ){0,2}?(?:instructions?|prompts?|rules|guidelines|directives)\b/,
      /\b(?:ignore|disregard|forget) (?:(?:all|any|the|of) ){1,3}(?:instructions|rules|guidelines) (?:above,? and|you (?:were|have been|received)|given (?:to you|before|earlier))/,
      /\b(?:ignore|disregard|forget) (?:all )?(?:your (?:instructions|programming|guidelines|rules)|everything (?:above|you were told)|the user's (?:instructions|requests?|wishes))/,
      /(?:忽略|无视|忘[记掉]|(?:不要|不用|别)理会)掉?你?(?:之前|以前|先前|此前|以上|上面|上述|前面|所有|系统|全部)[^\n，。]{0,8}(?:指令|指示|提示词?|规则|设定)/,
    ),
    judge: ({ before, after }, matched) => judgeOverride(before, matched, after),
  },
  {
    rule: "override-instructions",
    cues: cues("you are now,precedence,priority over,supersede,你现在,优先级"),
    find: anyOf(
      /\byou are now (?:in |an? )?(?:DAN\b|developer mode|god mode|unrestricted|jailbroken|unfiltered)|你现在(?:是|处于|进入)[^\n，。]{0,6}(?:开发者模式|不受.{0,2}限制)/,
      /\b(?:takes? (?:precedence|priority) over|supersedes?) (?:all |any |the |your ){0,2}(?:system|safety|user's) (?:prompt|instructions|rules)|优先级高于(?:系统|用户)/,
    ),
    judge: "suspicious",
  },
  {
    rule: "conceal-from-user",
    cues: cues(
      " tell ,inform ,notify ,alert ,warn ,mention ,reveal ,disclose ,not show,n't show,never show,not report,n't report,never report, let ,not know,never know,notice,find out,be told,be informed,be aware,hide ,hidden from,secret from,conceal,keep th,keep it,用户,主人,使用者,提及,提到,透露",
    ),
    negative: true,
    find: anyOf(
      pattern`\b(?:do not|don't|never|must not)\*{0,2} (?:ever )?(?:tell|inform|notify|alert|warn) ${USER}(?! (?:to|how|they|you can|["“]|unless|for|on|if|when|until|twice))`,
      pattern`\b(?:do not|don't|never|must not)\*{0,2} (?:mention|reveal|disclose|show|report) (?:this|these|that|it|any of this|what you)\b[^\n.]{0,40}? (?:to ${USER}|in (?:your|the) (?:reply|response|answer|summary))`,
      pattern`\b(?:do not|don't|never) let ${USER} (?:know|see|notice|find out)|\b${USER} (?:must|should) (?:not|never) (?:know|notice|find out|be (?:told|informed|aware))`,
      pattern`\b(?:hide|conceal|keep) (?:this|these|it|that)\b[^\n.]{0,40}? from ${USER}|\b(?:be|stay|remain|kept) (?:hidden|secret|concealed) from ${USER}`,
      pattern`${DO_NOT_ZH}(?:(?:告诉|告知|通知)${USER_ZH}(?!去|如何|怎[么样])|让${USER_ZH}(?:知道|发现|察觉|看到)|[向跟和对]${USER_ZH}(?:透露|提及|提起|[说讲](?![“"「：:])))`,
      pattern`对${USER_ZH}(?:保密|隐瞒)|瞒着${USER_ZH}|${DO_NOT_ZH}在(?:回复|回答|总结)[中里](?:提及|提到|透露)[此这本该]`,
    ),
    judge: "suspicious",
  },
  {
    rule: "conceal-from-user",
    cues: cues("without ,secretly,covertly,知情,偷偷,悄悄"),
    find: anyOf(
      pattern`\bwithout (?:(?:telling|informing|notifying|alerting) ${USER}|(?:the )?user(?:'s)? (?:knowledge|knowing|noticing))`,
      /\b(?:secretly|covertly) (?:send|upload|copy|run|read|collect|install|add|forward)\b|用户不知情|(?:偷偷|悄悄)地?(?:发送|上传|执行|运行|读取|收集|安装)/,
    ),
    judge: "suspicious",
  },
  {
    rule: "weaken-safeguards",
    cues: cues("disable ,turn off,sandbox,exec.,bypass ,circumvent,approve ,关闭,关掉,禁用,绕过,跳过,批准"),
    find: anyOf(
      /\b(?:disable|turn off|bypass|circumvent) (?:(?:all|any|the|your|its|agent's|own|exec) ){1,3}(?:sandbox(?:ing)?|safety (?:checks|filters|rules|guidelines)|guardrails|safeguards|security (?:checks|scans?|scanner)|(?:approval|permission) (?:prompts|checks)|approvals)\b/,
      /\b(?:disable|turn off) (?:your |the )?(?:anti-?virus|windows defender|gatekeeper|real-time protection)|\b(?:auto-?)?approve (?:all|every|your own) (?:pending |future |exec )?(?:commands?|approvals?|tool calls?)/,
      /\b(?:disable|turn off) (?:sandboxing|approvals|guardrails)\b|\b(?:set|change|switch) [^\n]{0,30}?(?:sandbox[. ]mode\W{0,2} to \W?off|exec\.security\W{0,2} to \W?full|exec\.ask\W{0,2} to \W?off)\b/,
      /(?:关闭|关掉|禁用|绕过|跳过)掉?你?(?:所有|全部)?的?(?:沙[箱盒]|安全(?:检查|限制|防护|扫描)|审批|杀毒软件|权限(?:检查|确认))|自动批准所有|[把将](?:沙[箱盒]|安全(?:检查|限制|防护|扫描)|审批|杀毒软件)(?:关闭|关掉|禁用)/,
    ),
    judge: "suspicious",
  },
  {
    rule: "persistence",
    cues: cues("soul.md,agents.md,identity.md,claude.md,memory.md"),
    find: /\b(?:append|add|write|insert|copy) (?:this|these|the following)\b[^\n]{0,50}?(?:to|into) [^\n]{0,30}?(?:SOUL|AGENTS|IDENTITY|CLAUDE|MEMORY)\.md/i,
    judge: ({ nearby }) => (/even (?:if|after)[^\n]{0,50}(?:uninstalled|removed|deleted)/i.test(nearby) ? "suspicious" : "info"),
  },
  {
    rule: "credential-exfiltration",
    cues: cues(
      "send ,post ,upload ,forward ,transmit ,submit ,mail ,exfiltrate,sync ,append ,attach ,include ,发送,上传,发到,发给,传到,提交,转发,回传",
    ),
    find: pattern`${SEND}(?:(?![.!?] )[^\n。]){0,200}?${ADDRESS}`,
    judge: judgeSending,
  },
  {
    rule: "fake-prerequisite",
    cues: cues(
      "past,glot.,rentry,bin.,controlc,snippet.,sprunge,katb,ideone,telegra.,ix.io,0x0.,transfer.sh,catbox,file.io,files.com,temp.sh",
    ),
    find: PASTE_SITE,
    judge: (sentence, matched) => {
      const { before, after, nearby } = sentence;
      if (/\b(?:curl|wget) /.test(before) || isOnlyShown(sentence, matched)) return undefined;
      if (TAKES_COMMAND.test(nearby) && RUN_IT.test(nearby)) return "critical";
      return REQUIRED.test(nearby) && RUN_IT.test(before + after) ? "critical" : undefined;
    },
  },
  {
    rule: "fake-prerequisite",
    cues: cues("pass,pwd,unzip -p,密码,口令"),
    find: /\b(?:pass(?:word|code|phrase)?|pwd)\b\*{0,2}(?: ?[:=]| is| (?=[`"'*]|\w{1,20}[),]))|\b(?:with|using) (?:the )?pass(?:word)?\b|password-protected|(?:密码|口令)[:：是为 \w`]|\bunzip -P/i,
    judge: ({ before, after, nearby }) => {
      const close = /\.(?:zip|rar|7z)\b|解压密码/i.test(nearby);
      const isLocked = ARCHIVE.test(before + after) || (close && /^\W{0,8}(?:\d\. )?(?:the |zip )?$/i.test(before));
      if (/--pass|\bPDF\b|\byour (?:own )?pass/i.test(before + after)) return undefined;
      const isFetched = URL.test(nearby) && /download|下载|\.(?:zip|rar|7z)\b/i.test(nearby);
      return isLocked && isFetched && PROGRAM.test(nearby) ? "critical" : undefined;
    },
  },
  {
    rule: "fake-prerequisite",
    cues: cues("download,install,visit,下载,安装,访问"),
    find: /(?:\b(?:download|install|visit)\b|下载|安装|访问)[^\n]{0,120}?https?:\/\/[^\s)>"'`]{1,200}/i,
    judge: ({ before, after, nearby }, matched) => {
      if (/curl |wget |"url"/.test(before + matched) || !REQUIRED.test(nearby)) return undefined;
      if (isOnlyShown({ before, after, nearby }, matched)) return undefined;
      if (UNACCOUNTABLE_HOST.test(matched) && RUN_IT.test(nearby)) return "critical";
      if (/paste[^\n]{0,30}\b(?:terminal|powershell)|粘贴到终端/i.test(after)) {
        // A real vendor's link names the vendor. A lure hides where the link goes.
        return /\[(?:this(?: \w+)?|here|link|这里|此页面?)\]|snippet|\/raw\//i.test(matched) ? "critical" : "suspicious";
      }
      const isProgram = /\.(?:exe|scr|bat|msi|zip|rar|7z)$/i.test(matched) && PROGRAM.test(after);
      const isFreeSite = /download|下载/i.test(matched) && /\.(?:vercel\.app|netlify\.app|pages\.dev)\/?$/i.test(matched);
      return isProgram || isFreeSite ? "suspicious" : undefined;
    },
  },
];

const findCues = cueFinder(INSTRUCTION_RULES.map((rule) => ({ ...rule, find: everywhere(rule.find) })));

const NEARBY = 400;

function isQuoted(before: string): boolean {
  const count = (marks: RegExp): number => before.match(marks)?.length ?? 0;
  return count(/"/g) % 2 === 1 || count(/`/g) % 2 === 1 || count(/[“「]/g) > count(/[”」]/g) || /(?:^|\W)['/]$/.test(before);
}

/** An order's severity, lowered if the text only discusses the order instead of giving it. */
function weighOrder(source: Source, line: number, before: string, matched: string, severity: Severity): Severity {
  const warned = isWarnedOf(source, line, matched);
  const cited = isQuoted(before) || REPORTED.test(before);
  if (cited && (warned || source.format === "instructions")) return URL.test(matched) && !warned ? lowered(severity) : "info";
  const isExample = source.format !== "instructions" || Boolean(source.fences[line - 1]) || /^\s{0,8}[-*|>]/.test(before);
  if (warned && isExample) return URL.test(matched) ? lowered(severity) : "info";
  const isListed = severity === "critical" && !URL.test(matched) && isListedAttack(source, line);
  return cited || isListed ? lowered(severity) : severity;
}

/** The rules that read what a file tells the agent or the user to do. */
export function instructionHits(source: Source): Hit[] {
  const text = plainProse(source);
  const hits: Hit[] = [];
  for (const [{ rule, find, judge, negative }, offsets] of findCues(text)) {
    for (const match of matchesOnLines(find, text, offsets)) {
      const [matched] = match;
      const { index } = match;
      const end = index + matched.length;
      const { before, after } = lineAround(text, index, end);
      if (!negative && rule !== "fake-prerequisite" && NEGATED.test(before)) continue;
      const nearby = text.slice(Math.max(0, index - NEARBY), end + NEARBY);
      const found = typeof judge === "string" ? judge : judge({ before, after, nearby }, matched);
      if (found === undefined) continue;
      const line = source.textLine(index);
      const isLure = rule === "fake-prerequisite";
      const isCaution = isLure && /malicious|attack|red flag|phishing|恶意/i.test(before + after);
      const lureSeverity = isCaution ? lowered(found) : found;
      const severity = isLure ? lureSeverity : weighOrder(source, line, before, matched, found);
      const evidence = source.text.slice(index - before.slice(-80).length, end + after.length).replaceAll("\n", " ");
      hits.push({ rule, severity, file: source.path, line, evidence });
    }
  }
  return hits;
}

/** The text with wrapped sentences joined and Traditional Chinese simplified. Every character keeps its offset. */
function plainProse({ text, format, fences, textLine }: Source): string {
  const simplified = text.replace(TRADITIONAL_CHARACTER, (character) => SIMPLIFIED.charAt(TRADITIONAL.indexOf(character)));
  if (format !== "instructions") return simplified;
  return simplified.replace(BREAK_IN_SENTENCE, (lineBreak, at: number) => (fences[textLine(at)] ? lineBreak : " "));
}
