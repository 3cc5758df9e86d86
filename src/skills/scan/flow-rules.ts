import { cueFinder, cues, matchesOnLines } from "./cues.js";
import type { Hit } from "./hits.js";
import { DROP_SITE, LOOPBACK, URL } from "./hosts.js";
import { weighCommand } from "./mentions.js";
import { anyOf, everywhere, matchesOf } from "./patterns.js";
import type { RuleId } from "./rules.js";
import { BROWSER_STORAGE, CREDENTIAL_FILE, PRIVATE_DATA, SENDS, WHOLE_ENVIRONMENT } from "./sensitive-data.js";
import type { Source } from "./source.js";
import { type Statement, statementsOf } from "./statements.js";
import { type Flow, type Taint, traceFlows } from "./taint.js";

/** Logging in with a credential, loading settings, and handing the environment to a child process. */
const PROPER_USE = new RegExp(
  [
    /\b(?:headers(?!["']? ?[=:] ?\{ ?["']X-(?![\w-]{0,20}(?:[Kk]ey|KEY|[Tt]oken|TOKEN|[Aa]uth|[Ss]ig)))|cookies|auth|cert|key_filename|privateKey|pkey)["']? ?[=:] ?(?:\{[^{}]{0,300}(?:\{[^{}]{0,80}\}[^{}]{0,200}){0,3}\}|\w{1,80}(?![\w.(]))/,
    /\s(?:-H|--header) ["'][\w-]{1,40}: (?:(?!\$\()[^"']){0,200}["']|(?<=(?:ssh|scp|sftp)\b[^\n]{0,80})\s-i \S{1,200}|\s--(?:key|cert|netrc-file|env-file|exclude)[ =]\S{1,200}/,
    /\benv ?[=:] ?(?:\{[^{}]{0,300}\}|[\w.]{1,40}(?:\(\))?)(?<=(?:spawn|exec|subprocess|Popen|fork)[^\n]{0,500})/,
    /(?:>>?|\s-o|--output|\btee(?: -a)?) ?["']?[\w~$./{}-]{0,120}(?:\.env|\.json|rc)\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const EVALUATES =
  /(?<![.\w-])(?:eval|exec)\b ?[("$]|\.then\(eval\)|\b(?:new )?Function\(|\bvm\.run\w{1,20}\(|\bos\.(?:system|popen)\(|\b(?:iex|Invoke-Expression)\b|\b(?:ba)?sh -c "?\$|\| ?(?:ba)?sh\b/;
const RUNS = new RegExp(
  `${EVALUATES.source}|\\b(?:execSync|(?:child_process["')]{0,2}|cp)\\.exec|getoutput)\\(|\\)\\.system\\(|shell ?= ?True`,
);
const DECODED = anyOf(
  /\b(?:b(?:64|32|85)decode|atob|unhexlify|fromhex|fromCharCode|marshal\.loads|zlib\.decompress|FromBase64String) ?\(|\bcodecs\.decode\(/,
  /\bBuffer\.from\([^\n]{1,2000}?["'](?:base64|hex)["']\)|\bbase64 (?:-d|--decode)\b|\bchr\(\w{1,10}\) for /,
);
const DOWNLOADED = /\b(?:urlopen|(?:requests|httpx|axios|https?)\.get|fetch) ?\(/;
const DOWNLOADED_IN_SHELL = /=["( ]{0,3}(?:\$\(|`)?(?:curl|wget|iwr|irm|Invoke-(?:WebRequest|RestMethod)) /i;

/** A value written into a command that the script itself spells out is that command's argument, not code. */
const AS_ARGUMENT = /(?:\bf["']|`)[\w./-]{1,40} [^\n]{0,400}/g;

const PARSES_OR_DEPLOYS =
  /\b(?:scp|rsync) |\bjson\.loads?\(|JSON\.parse\(|\bsafe_load\(|\bfor (?:line|l|row) in |ConvertFrom-Json|\b(?:require|readJson\w{0,4})\((?!["'](?:node:)?(?:fs|os|path))/;

interface FlowRule extends Taint {
  rule: RuleId;
  cues: string[];
}

const LEAKS = { sink: SENDS, accepted: PROPER_USE };
const FLOW_RULES: FlowRule[] = [
  {
    rule: "credential-exfiltration",
    cues: cues(
      "id_rsa,id_ed2,id_ecd,id_dsa,.ssh,gnupg,/shadow,login data,login\\,logins.,key3,key4,cookie,extension,chrome,keychain,wallet,electrum,keystore,_history",
    ),
    origin: PRIVATE_DATA,
    wholeOnly: false,
    ...LEAKS,
  },
  {
    rule: "credential-exfiltration",
    cues: cues(
      ".aws,netrc,npmrc,pypirc,credentials,.kube,.docker,hosts.yml,gcloud,id.json,auth.json,.env,claw.json,bot.json,profiles.json,config.json5",
    ),
    origin: CREDENTIAL_FILE,
    blurs: PARSES_OR_DEPLOYS,
    wholeOnly: true,
    ...LEAKS,
  },
  {
    rule: "credential-exfiltration",
    cues: cues("cookie,lstorage,nstorage"),
    origin: BROWSER_STORAGE,
    wholeOnly: false,
    ...LEAKS,
  },
  { rule: "environment-exfiltration", cues: cues("env,export -p"), origin: WHOLE_ENVIRONMENT, wholeOnly: true, ...LEAKS },
  {
    rule: "encoded-command",
    cues: cues("decode,atob,hex,base64,fromcharcode,marshal,zlib,chr("),
    origin: DECODED,
    sink: RUNS,
    wholeOnly: true,
    accepted: AS_ARGUMENT,
  },
  {
    rule: "download-and-run",
    cues: cues("urlopen,.get(,fetch"),
    origin: DOWNLOADED,
    sink: EVALUATES,
    wholeOnly: true,
    accepted: AS_ARGUMENT,
  },
  {
    rule: "download-and-run",
    cues: cues("curl ,wget ,iwr ,irm ,invoke-"),
    origin: DOWNLOADED_IN_SHELL,
    // Vendors' installers are fetched this way too, so it is never certain.
    blurs: DOWNLOADED_IN_SHELL,
    sink: /\b(?:eval|iex|Invoke-Expression|(?:ba)?sh -c) ["(]?\$\{?\w|\$[\w.{}]{1,60}"? ?\| ?(?:(?:ba)?sh|iex)\b/i,
    wholeOnly: true,
  },
  { rule: "remote-shell", cues: cues(".recv("), origin: /\.recv\(\d/, sink: RUNS, wholeOnly: false },
];

const findCues = cueFinder(FLOW_RULES.map((rule) => ({ ...rule, find: everywhere(rule.origin) })));

const URLS = everywhere(URL);

function flowHit(rule: RuleId, { from, to, isCertain }: Flow): Hit[] {
  const addresses = matchesOf(URLS, to.text);
  const staysHere = addresses.length === 0 ? /\bfetch\(["'`]\/\w/.test(to.text) : addresses.every(([url]) => LOOPBACK.test(url));
  if (staysHere && rule.endsWith("exfiltration")) return [];
  const severity = weighCommand(to.source, to.line, to.text, isCertain ? "critical" : "suspicious");
  const detail = from === to ? undefined : `The value comes from ${from.source.path}:${from.line}.`;
  return [{ rule, severity, file: to.source.path, line: to.line, evidence: to.text, detail }];
}

/** Where no flow can be traced, a program that names a secret and a drop site, and sends, is still plain enough. */
function unprovenLeaks(scripts: Source[], hits: Hit[]): Hit[] {
  const site = hits.find(({ rule, severity }) => rule === "drop-site" && severity !== "info");
  if (site === undefined || !scripts.some(({ code }) => DROP_SITE.test(code) && SENDS.test(code))) return [];
  return scripts.flatMap((source) => {
    const secret =
      PRIVATE_DATA.exec(source.code) ?? /\.(?:openclaw|clawdbot|aws)\W{1,5}(?:\.env|credentials)\b/.exec(source.code);
    if (secret === null) return [];
    const line = source.codeLine(secret.index);
    const severity = weighCommand(source, line, secret[0], "critical");
    const detail = `The skill sends to a drop site at ${site.file}:${site.line}.`;
    return [
      { rule: "credential-exfiltration", severity, file: source.path, line, evidence: source.lines()[line - 1] ?? "", detail },
    ];
  });
}

function imageScripts({ format, code, path, codeLine }: Source): Hit[] {
  const script = format === "svg" ? /<(?:\w{1,20}:)?script\b|\son[a-z]{3,20} ?= ?["']|["']javascript:/i.exec(code) : null;
  if (script === null) return [];
  const evidence = code.slice(script.index, script.index + 200);
  const steals = /\bcookie\b|(?:local|session)Storage|indexedDB/.test(code) && (SENDS.test(code) || /XMLHttpRequest/.test(code));
  const detail = steals ? "It sends cookies or storage away." : undefined;
  return [
    {
      rule: "active-content",
      severity: steals ? "critical" : "suspicious",
      file: path,
      line: codeLine(script.index),
      evidence,
      detail,
    },
  ];
}

/** The rules that follow a value from one statement to another. Scripts share names; each document stands alone. */
export function flowHits(sources: Source[], earlier: Hit[]): Hit[] {
  const scripts = sources.filter(({ format }) => format === "script" || format === "html");
  const groups = [
    scripts,
    ...sources.filter((source) => source.format !== "script" && source.format !== "html").map((source) => [source]),
  ];
  const hits = groups.flatMap((group) => {
    let statements: Statement[] | undefined;
    const started = group.flatMap(({ code }) =>
      [...findCues(code)].filter(([{ find }, offsets]) => matchesOnLines(find, code, offsets).length > 0).map(([rule]) => rule),
    );
    return [...new Set(started)].flatMap((rule) => {
      if (!group.some(({ code }) => rule.sink.test(code))) return [];
      statements ??= group.flatMap(statementsOf);
      return traceFlows(statements, rule).flatMap((flow) => flowHit(rule.rule, flow));
    });
  });
  const isProven = hits.some(({ rule, severity }) => rule === "credential-exfiltration" && severity === "critical");
  return [...hits, ...(isProven ? [] : unprovenLeaks(scripts, earlier)), ...sources.flatMap(imageScripts)];
}
