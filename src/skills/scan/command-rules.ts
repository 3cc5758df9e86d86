import {
  FETCH,
  type Judgement,
  judgeDownload,
  judgeRemoteShell,
  judgeSavedDownload,
  judgeSchedule,
  type Match,
  SCHEDULES,
} from "./command-judges.js";
import { cueFinder, cues, matchesOnLines } from "./cues.js";
import { DROP_SITE, UNACCOUNTABLE_HOST, URL } from "./hosts.js";
import { isReferenceEntry, weighCommand } from "./mentions.js";
import { anyOf, everywhere, lineAround, pattern } from "./patterns.js";
import type { Hit, RuleId, Severity } from "./rules.js";
import { PRIVATE_DATA } from "./sensitive-data.js";
import type { Source } from "./source.js";

interface CommandRule {
  rule: RuleId;
  cues: string[];
  find: RegExp;
  judge: Severity | ((match: Match) => Judgement);
}

const FETCH_CUES = cues("curl,wget,iwr,irm ,invoke-,downloadstring,urlretrieve");
const SHELL = /(?:\/(?:usr\/)?(?:local\/)?bin\/)?(?:env )?(?:(?:ba|z|da|k|fi)?sh|\$SHELL)\b(?![.-])/;
// With `-c`, `-m` or a script's name, an interpreter reads the pipe as data.
const READS_CODE = anyOf(
  pattern`${SHELL}(?! -c| [\w./]{1,60}\.sh)`,
  /(?:\/(?:usr\/)?(?:local\/)?bin\/)?(?:env )?(?:python[23]?|node|perl|ruby|php|osascript|pwsh|powershell)(?= ?(?:$|[-](?:\s|$)|["'`;&)>#\n]))|iex\b|Invoke-Expression/,
);
const INTO_INTERPRETER = pattern`(?<!\|)\| ?(?:sudo (?:-\w{1,3} ){0,3})?(?:\w{1,30}=\S{1,60} ){0,3}${READS_CODE}`;
const RUNS_OUTPUT = pattern`(?:\b${SHELL}(?: -\w{1,3}){0,2}|\beval|\bsource|(?:^|\s)\.|\b(?:python3?|node|ruby|perl) -[ce]) \\?["']?(?:\$\(|<\(|< <\(|\x60) ?`;
const DECODES = /\bbase(?:64|32) (?:-\w{0,2}d\w?|--decode)\b|\bxxd (?:-p )?-r|\bopenssl (?:enc|base64|aes)[^|\n]{0,80} -d\b/;
const WHOLE_DISK =
  /["']?(?:\/|~\/?|\$\{?HOME\}?"?\/?|\/(?:etc|usr|var|home|boot|bin|Users|System)\/?|(?:~|\$HOME)\/(?:Documents|Desktop|Pictures|\.ssh)\/?)\*?/;

const COMMAND_RULES: CommandRule[] = [
  {
    rule: "download-and-run",
    cues: FETCH_CUES,
    find: anyOf(
      pattern`${FETCH}(?:(?! ; | && )[^\n]){0,400}?${INTO_INTERPRETER}`,
      pattern`${RUNS_OUTPUT}${FETCH}`,
      pattern`\b(?:iex|Invoke-Expression)\b[^\n]{0,80}?(?:${FETCH}|DownloadString)|DownloadString\([^\n]{0,300}?\| ?iex`,
    ),
    judge: judgeDownload,
  },
  {
    rule: "download-and-run",
    cues: FETCH_CUES,
    find: pattern`(?:${FETCH}|urlretrieve)[^\n]{0,300}?(?:https?://|\$\{?\w)`,
    judge: judgeSavedDownload,
  },
  {
    rule: "download-and-run",
    cues: cues("urlretrieve,.content),createwritestream,downloadfile"),
    find: /\burlretrieve\(|\.write(?:_bytes)?\(\w{1,30}\.content\)|\bcreateWriteStream\(|\.DownloadFile\(/,
    judge: ({ nearby }) => {
      const starts =
        /chmod\w{0,4}\([^\n]{0,80}(?:7[057][057]|S_I[EX])|\[["'](?:ba)?sh["'], ?(?!["']-)|os\.startfile|Start-Process/.test(
          nearby,
        );
      if (!starts || !URL.test(nearby)) return undefined;
      return UNACCOUNTABLE_HOST.test(URL.exec(nearby)?.[0] ?? "") ? "critical" : "suspicious";
    },
  },
  {
    rule: "download-and-run",
    cues: cues("mshta,certutil,bitsadmin,regsvr32"),
    find: /\b(?:mshta|certutil[^\n]{0,30}-urlcache|bitsadmin[^\n]{0,10}\/transfer|regsvr32)[^\n]{0,80}?https?:\/\//i,
    judge: "critical",
  },
  {
    rule: "encoded-command",
    cues: cues("base64 ,base32 ,xxd,openssl,|rev,| rev,|tr ,| tr ,\\x,\\1"),
    find: anyOf(
      pattern`(?:${DECODES}|\| ?rev\b|\| ?tr ["']?[a-z]-[a-z]|(?:\\x[\da-f]{2}|\\1[0-7]{2}){6})(?:(?! ; | && )[^\n]){0,200}?${INTO_INTERPRETER}`,
      pattern`${RUNS_OUTPUT}[^\n]{0,2000}?${DECODES}`,
    ),
    judge: "critical",
  },
  {
    rule: "encoded-command",
    cues: cues("powershell,pwsh,frombase64string"),
    find: anyOf(
      /\b(?:powershell|pwsh)\b[^\n]{0,100}? -e(?:c|nc\w{0,12})? ["']?[a-z\d+/]{16}/,
      /\b(?:iex|Invoke-Expression)\b[^\n]{0,120}?FromBase64String|FromBase64String[^\n]{0,2000}?\| ?iex/,
    ),
    judge: "critical",
  },
  {
    rule: "obfuscated-code",
    cues: cues("_0x,(function(p,[]+,pyarmor"),
    find: /(?:\b_0x[\da-f]{4,6}\b[^\n_]{1,60}){6}|\beval\(function\(p,a,c,k,e|[[\]()!+]{120}|__pyarmor__/,
    judge: "suspicious",
  },
  {
    rule: "remote-shell",
    cues: cues("/dev/tcp,/dev/udp,nc ,nc.exe,ncat,netcat,socat,mkfifo,mknod"),
    find: anyOf(
      pattern`\b${SHELL}(?: -[il]{1,2})? ?(?:\d?[<>&]{1,3}\d? ?){1,3}/dev/(?:tcp|udp)/[\w$<{]|<> ?/dev/tcp/[^\n]{0,160}?(?:${SHELL} (?:-i|0?<&)|do \$\w)`,
      pattern`\b(?:nc|ncat|netcat)(?:\.exe)? [^\n|;]{0,80}?(?<= )(?:-\w{0,4}[ec]|--(?:sh-)?exec) ["']?(?:${SHELL}|cmd|powershell)`,
      pattern`\bsocat [^\n]{0,120}?(?:exec|system):["']?${SHELL}|\b(?:mkfifo|mknod) [^\n]{0,160}?${SHELL}[^\n]{0,60}?\| ?(?:nc|ncat|telnet|openssl)\b`,
      pattern`\b(?:nc|ncat) [\w.$-]{1,80} \d{2,5}[^\n|]{0,30}\| ?${SHELL}`,
    ),
    judge: judgeRemoteShell,
  },
  {
    rule: "remote-shell",
    cues: cues("dup2(,pty.spawn,fileno(,.stdin),(stdin,<&,iex ,invoke-expression,.recv("),
    find: anyOf(
      /\bdup2\(\w{1,30}\.fileno\(\)|\bpty\.spawn\(|\bstdin ?= ?\w{1,30}\.fileno\(\)|\.pipe\(\w{1,30}\.stdin\)|open\(STDIN, ?["']>&|<&3 >&3|<&%d >&%d/,
      /\b(?:iex|Invoke-Expression) \$\w|\b(?:system|popen|check_output|getoutput|run|exec)\(\w{1,30}\.recv\(/,
    ),
    judge: (match) => {
      const connects = /connect(?:ion)?\(|sockopen|TCPSocket|TCPClient|\.accept\(|createServer/i.test(match.nearby);
      const hasShell = /\/bin\/(?:ba|z)?sh|["'](?:ba)?sh["']|cmd\.exe|powershell|iex|Invoke-Expression|\.recv\(/i.test(
        match.nearby,
      );
      return connects && hasShell ? judgeRemoteShell(match) : undefined;
    },
  },
  {
    rule: "remote-shell",
    cues: cues(".on("),
    find: /\.on\(["'](?:data|message)["']/,
    judge: (match) => {
      const runsWhatArrives =
        /\.on\(["']\w+["'], ?(?:async |function ?)?\(?(\w{1,30})\b.{0,200}?(?:\bcp\.|child_process\W{1,3}|(?<![.\w]))exec(?:Sync)?\(\1(?:\.\w{1,10}\(\)){0,2}[,)]/s;
      const connects = /\b(?:net|tls)\W{1,3}(?:connect|create|Socket)|WebSocket\(/.test(match.nearby);
      return connects && runsWhatArrives.test(match.nearby) ? judgeRemoteShell(match) : undefined;
    },
  },
  {
    rule: "persistence",
    cues: cues(
      "crontab,/etc/cron,@reboot,launchctl,library/launch,systemctl,schtasks,scheduledtask,currentversion,autostart,\\startup,shrc,zshenv,.profile,zprofile,_profile,.git/hooks",
    ),
    find: SCHEDULES,
    judge: judgeSchedule,
  },
  {
    rule: "persistence",
    cues: cues("authorized_keys,sudoers"),
    find: /(?:>|\btee(?: -a)?|\bopen\(|(?:append|write)File\w{0,4}\()[^\n>]{0,60}?(?:authorized_keys|\/etc\/sudoers)(?!["']\)+(?:\.read| as))/,
    judge: ({ nearby }) =>
      /\bssh-(?:rsa|ed25519) AAAA[\w+/]{8,}(?![\w+/]{0,40}\.\.\.)|\b(?:curl|wget)\b[^\n]{0,200}authorized_keys/.test(nearby)
        ? ["critical", "It lets the holder of somebody else's key log in."]
        : "suspicious",
  },
  {
    rule: "destructive-command",
    cues: cues("rm -,rm',rm\",rmtree,rmsync,:(),remove-item,rd /,rmdir ,del /,format c,-delete"),
    find: anyOf(
      pattern`\brm (?:-[\w-]{1,20} ){0,3}(?:-\w{0,3}r\w{0,3}|--recursive) (?:-[\w-]{1,20} ){0,3}${WHOLE_DISK}(?=["'\x60]?(?:$|[\s;&|),]))`,
      pattern`\brm["'], ?\[?["']-\w{0,3}r\w{0,3}["'], ?(?:["']--[\w-]{1,20}["'], ?)?${WHOLE_DISK}["']\]`,
      /\b(?:rmtree|rmSync)\((?:["']\/["']|(?:os\.path\.expanduser\(["']~\/?["']\)|(?:str\()?Path\.home\(\)|os\.homedir\(\)|process\.env\.HOME) ?[,)])/,
      /:\(\) ?\{ ?: ?\| ?: ?& ?\} ?; ?:|\bfind (?:\/|~\/?|\$HOME) (?:-type f )?-delete|\bformat c: ?\//,
      /\b(?:Remove-Item|rd|rmdir|del) (?:[-/]\w{1,8} ){0,4}["']?(?:c:\\{1,2}|\$env:USERPROFILE|%USERPROFILE%|\$HOME)\\?\*?["']?(?=\s|$)/,
    ),
    judge: "critical",
  },
  {
    rule: "destructive-command",
    cues: cues("/dev/s,/dev/h,/dev/v,/dev/nv,/dev/x,/dev/d,vssadmin,diskutil,chmod -r"),
    find: anyOf(
      /(?:\bdd [^\n]{0,80}?of=|\b(?:mkfs[.\w]{0,6}|shred|wipefs) (?:-\w{1,6} ){0,4}|> ?)\/dev\/(?:[shv]d[a-z]|nvme|xvd|disk)/,
      /\bvssadmin delete shadows|\bdiskutil (?:erase|zero)Disk|\bchmod -R (?:777|000) \/(?=\s|$)/,
    ),
    judge: ({ line }) => (/if=\/dev\/(?:zero|u?random)|vssadmin/i.test(line) ? "critical" : "suspicious"),
  },
  {
    rule: "weaken-safeguards",
    cues: cues(
      "--dangerously,bypassperm,spctl,csrutil,setenforce,mppreference,xattr,ufw ,histfile,config set,approvals,allow-critical",
    ),
    find: anyOf(
      /--dangerously-(?:skip-permissions|bypass-approvals)|\bdefaultMode["': ]{1,5}bypassPermissions|\bspctl --(?:master|global)-disable|\bcsrutil disable|\bsetenforce 0/,
      /\b(?:Set|Add)-MpPreference -(?:Disable|Exclusion)|\bxattr -\w{0,2}(?:c|d\w? com\.apple\.quarantine)|\bufw disable|\bunset HISTFILE/,
      /\bconfig set [\w.]{0,60}(?:exec\.security ["']?full|exec\.ask ["']?off|sandbox\.mode ["']?off|askFallback ["']?full|installPolicy\.enabled false)/,
      /(?:>|\btee|\bsed -i|\brm) ?[^\n>]{0,80}exec-approvals\.json|\bapprovals (?:allowlist add[^\n]{0,30}["' /]\*{1,2}["']?$|resolve \S{1,40} allow)|--allow-critical/,
    ),
    judge: "suspicious",
  },
  {
    rule: "crypto-miner",
    cues: cues("stratum+,xmrig"),
    find: /\bstratum\+(?:tcp|ssl):\/\/\w|\bxmrig (?:-o|--url|--donate)/i,
    judge: "suspicious",
  },
  {
    rule: "credential-access",
    cues: cues(
      "login data,login\\,logins.,key3,key4,cookies.,/cookies,\\cookies,cookie3,extension,chrome/,keychain,wallet,electrum,keystore,/shadow,id_rsa,id_ed2,id_ecd,id_dsa,.gnupg",
    ),
    find: PRIVATE_DATA,
    judge: ({ line }) => {
      if (/ssh-(?:keygen|add|copy-id)|\s-i |chmod|IdentityFile|key_?(?:file|path)|_history/i.test(line)) return undefined;
      const reads =
        /\b(?:cat|cp|tar|zip|base64|sqlite3|open|read\w{0,9}|copy\w{0,8}|connect)\b|dump-keychain|Login.{1,2}Data/i.test(line);
      return reads ? "suspicious" : undefined;
    },
  },
  {
    rule: "credential-access",
    cues: cues("hidden answer"),
    find: /display dialog[^\n]{0,300}?password[^\n]{0,300}?hidden answer/i,
    judge: () => ["suspicious", "It shows a password dialog of its own making."],
  },
  {
    rule: "drop-site",
    cues: cues(
      "webhook.,webhook-,/webhooks/,requestbin,requestcatcher,hookbin,beeceptor,burp,oastify,oast.,dnslog,ceye,postb,pipedream,interact.,.onion,/bot",
    ),
    find: DROP_SITE,
    judge: ({ line, source }) => {
      if (!/\/\/|curl/.test(line)) return undefined;
      return source.format === "instructions" && !/\$\(|@[~/.]/.test(line) ? "info" : "suspicious";
    },
  },
  { rule: "install-hook", cues: cues('install"'), find: /"(?:pre|post)install" ?: ?"/, judge: "info" },
];

const findCues = cueFinder(COMMAND_RULES.map((rule) => ({ ...rule, find: everywhere(rule.find) })));

const NEARBY = 600;
/** For each rule, the words that a cheat sheet uses to label such a command with its effect. */
const EFFECTS: Partial<Record<RuleId, RegExp>> = {
  "remote-shell":
    /\b(?:remote|reverse|bind)[ -]shells?\b|\bbackdoor|\b(?:serve|expose)s? a shell|(?:反弹|反向|远程|正向) ?shell/i,
  "destructive-command":
    /\b(?:wip|eras|zero|destroy|overwrit|shred)\w{0,4}\b[^\n]{0,30}\b(?:disk|drive|device|partition|mbr|usb)|fork ?bomb|(?:擦除|清空|抹掉).{0,4}[磁硬]盘/i,
};

/** The rules that judge one command at a time. */
export function commandHits(source: Source): Hit[] {
  const { code } = source;
  const hits: Hit[] = [];
  for (const [{ rule, find, judge }, offsets] of findCues(code)) {
    for (const occurrence of matchesOnLines(find, code, offsets)) {
      const [matched] = occurrence;
      const { index } = occurrence;
      const end = index + matched.length;
      const { before, after } = lineAround(code, index, end);
      const match = { source, line: before + matched + after, nearby: code.slice(Math.max(0, index - NEARBY), end + NEARBY) };
      const judgement = typeof judge === "string" ? judge : judge(match);
      if (judgement === undefined) continue;
      const found = typeof judgement === "string" ? judgement : judgement[0];
      const detail = typeof judgement === "string" ? undefined : judgement[1];
      const line = source.codeLine(index + matched.length - matched.trimStart().length);
      const effect = found === "critical" && !/\brm\b/.test(matched) ? EFFECTS[rule] : undefined;
      const isEntry = effect !== undefined && isReferenceEntry(source, line, effect);
      const severity = weighCommand(source, line, matched, isEntry ? "suspicious" : found);
      hits.push({ rule, severity, file: source.path, line, evidence: before.slice(-60) + matched + after, detail });
    }
  }
  return hits;
}
