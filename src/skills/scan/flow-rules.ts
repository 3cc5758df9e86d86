import { cueFinder, cues, matchesOnLines } from "./cues.js";
import { addressesOf, type Definitions, staysOnPageHost } from "./destinations.js";
import { DROP_SITE, LOOPBACK, URL } from "./hosts.js";
import { weighCommand } from "./mentions.js";
import { anyOf, everywhere, matchesOf } from "./patterns.js";
import { type Program, programOf } from "./program.js";
import type { Hit, RuleId, Severity } from "./rules.js";
import { BROWSER_STORAGE, CREDENTIAL_FILE, LOGINS, PRIVATE_DATA, SENDS, WHOLE_ENVIRONMENT } from "./sensitive-data.js";
import type { Source } from "./source.js";
import { type Flow, type Taint, traceFlows } from "./taint.js";

/** Legitimate uses of a secret: logging in, loading settings, and passing the environment to a child process. */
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

/** Without `-d`, `dump-keychain` prints no secrets. Scripts search its output for the name of their own entry. */
const LISTS_ACCOUNTS = /\bdump-keychain(?: 2>\S{1,20})? ?\| ?(?:grep|awk|sed)\b/;

const URLS = everywhere(URL);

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

/** A value interpolated after a literal command name is an argument of that command, not code. */
const AS_ARGUMENT = /(?:\bf["']|`)[\w./-]{1,40} [^\n]{0,400}/g;

const PARSES_OR_DEPLOYS =
  /\b(?:scp|rsync) |\bjson\.loads?\(|JSON\.parse\(|\bsafe_load\(|\bfor (?:line|l|row) in |ConvertFrom-Json|\b(?:require|readJson\w{0,4})\((?!["'](?:node:)?(?:fs|os|path))/;

interface FlowRule extends Taint {
  rule: RuleId;
  cues: string[];
  /** The severity of a flow, given where it ends. Undefined means nothing to report. */
  judge?(flow: Flow, definitions: Definitions): Severity | undefined;
}

const byCertainty = ({ isCertain }: Flow): Severity => (isCertain ? "critical" : "suspicious");

/** Sending a login back to the service that issued it is a renewal, not a leak. */
function judgeCredentialFile(flow: Flow, definitions: Definitions): Severity | undefined {
  const addresses = addressesOf(flow.to, definitions);
  if (addresses.some((address) => DROP_SITE.test(address))) return "critical";
  const login = LOGINS.find(({ file }) => file.test(flow.from.text));
  const isRenewal = addresses.length > 0 && addresses.every((address) => login?.renewal.test(address));
  if (!isRenewal) return byCertainty(flow);
  return flow.isCertain ? "suspicious" : undefined;
}

/** Flags any part of a service's login, even one token, that is sent to another service's host. */
function loginRule({ file, hosts }: (typeof LOGINS)[number]): FlowRule {
  const isForeign = (address: string): boolean => {
    const host = /\/\/(?:[^/@]*@)?([\w.-]+)/.exec(address)?.[1]?.toLowerCase();
    return host !== undefined && !hosts.test(host) && !LOOPBACK.test(address);
  };
  return {
    rule: "credential-exfiltration",
    cues: cues("credentials.json,auth.json,creds.json,hosts.yml"),
    origin: file,
    wholeOnly: false,
    ...LEAKS,
    judge: ({ to }, definitions) => {
      if (!addressesOf(to, definitions).some(isForeign)) return undefined;
      // Other fields of such a file, such as the expiry time, may be sent for a good reason.
      return /token|secret|\bkey\b/i.test(to.text.replace(URLS, "")) ? "critical" : "suspicious";
    },
  };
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
    sink: SENDS,
    accepted: new RegExp(`${PROPER_USE.source}|${LISTS_ACCOUNTS.source}`, "g"),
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
    judge: judgeCredentialFile,
  },
  ...LOGINS.map(loginRule),
  {
    rule: "credential-exfiltration",
    cues: cues("cookie,lstorage,nstorage"),
    origin: BROWSER_STORAGE,
    wholeOnly: false,
    ...LEAKS,
    judge: (flow, definitions) => (staysOnPageHost(flow.to, definitions) ? undefined : "critical"),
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
    // Vendors' installers are fetched this way too, so the flow always counts as uncertain.
    blurs: DOWNLOADED_IN_SHELL,
    sink: /\b(?:eval|iex|Invoke-Expression|(?:ba)?sh -c) ["(]?\$\{?\w|\$[\w.{}]{1,60}"? ?\| ?(?:(?:ba)?sh|iex)\b/i,
    wholeOnly: true,
  },
  { rule: "remote-shell", cues: cues(".recv("), origin: /\.recv\(\d/, sink: RUNS, wholeOnly: false },
];

const findCues = cueFinder(FLOW_RULES.map((rule) => ({ ...rule, find: everywhere(rule.origin) })));

function flowHit({ rule, judge = byCertainty }: FlowRule, flow: Flow, definitions: Definitions): Hit[] {
  const { from, to } = flow;
  const addresses = matchesOf(URLS, to.text);
  const staysHere = addresses.length === 0 ? /\bfetch\(["'`]\/\w/.test(to.text) : addresses.every(([url]) => LOOPBACK.test(url));
  if (staysHere && rule.endsWith("exfiltration")) return [];
  const found = judge(flow, definitions);
  if (found === undefined) return [];
  const severity = weighCommand(to.source, to.line, to.text, found);
  const detail = from === to ? undefined : `The value comes from ${from.source.path}:${from.line}.`;
  return [{ rule, severity, file: to.source.path, line: to.line, evidence: to.text, detail }];
}

/** Even if no flow can be traced, a program that names a secret and a drop site, and sends data, is flagged. */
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

/** Runs the data-flow rules. All scripts and HTML pages are traced together, and every other file on its own. */
export function flowHits(sources: Source[], earlier: Hit[]): Hit[] {
  const scripts = sources.filter(({ format }) => format === "script" || format === "html");
  const groups = [
    scripts,
    ...sources.filter((source) => source.format !== "script" && source.format !== "html").map((source) => [source]),
  ];
  const hits = groups.flatMap((group) => {
    const programs = new Map<Source, Program>();
    const started = group.flatMap(({ code }) =>
      [...findCues(code)].filter(([{ find }, offsets]) => matchesOnLines(find, code, offsets).length > 0).map(([rule]) => rule),
    );
    return [...new Set(started)].flatMap((rule) => {
      if (!group.some(({ code }) => rule.sink.test(code))) return [];
      if (programs.size === 0) for (const source of group) programs.set(source, programOf(source));
      const statements = [...programs.values()].flatMap((program) => program.statements);
      return traceFlows(statements, rule).flatMap((flow) =>
        flowHit(rule, flow, (programs.get(flow.to.source) as Program).definitions()),
      );
    });
  });
  const isProven = hits.some(({ rule, severity }) => rule === "credential-exfiltration" && severity === "critical");
  const unproven = isProven ? [] : unprovenLeaks(scripts, earlier);
  return [...hits, ...unproven, ...sources.flatMap(imageScripts)];
}
