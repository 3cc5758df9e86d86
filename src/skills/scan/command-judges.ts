// How severe a matched command is, judged by its host and by the code around it.
import { LOOPBACK, PUBLIC_ADDRESS, UNACCOUNTABLE_HOST, URL } from "./hosts.js";
import { anyOf } from "./patterns.js";
import type { Severity } from "./rules.js";
import type { Source } from "./source.js";

export interface Match {
  source: Source;
  /** The matched line. */
  line: string;
  /** The code within a few hundred characters of the match. */
  nearby: string;
}

export type Judgement = Severity | [Severity, detail: string] | undefined;

export const FETCH = /\b(?:curl|wget|iwr|irm|Invoke-(?:WebRequest|RestMethod))(?:\.exe)?\b/;
const INSTALLER = /install|setup|\/\/(?:get|sh|cli)\.|\/get[-/]|bootstrap|rustup|\/releases\//i;
export const SCHEDULES = anyOf(
  /\| ?crontab\b|\bcrontab (?:-e\b|[/$~"])|\/etc\/cron|@reboot\b|\blaunchctl (?:load|bootstrap|submit)|Library\/Launch(?:Agents|Daemons)\/|\bsystemctl (?:--user )?enable/,
  /\bschtasks(?:\.exe)? \/create|Register-ScheduledTask|CurrentVersion\\{1,2}Run\b|\.config\/autostart|Programs\\{1,2}Startup/,
  /(?:>>|\btee -a) ?["']?[\w~${}/]{0,40}\.(?:bashrc|zshrc|zshenv|z?profile|bash_profile)\b|> ?[\w./]{0,40}\.git\/hooks\//,
);

export function judgeDownload({ source, line, nearby }: Match): Judgement {
  const variable = /\$\{?(\w{1,40})/.exec(line)?.[1];
  const value = variable && new RegExp(`\\b${variable} ?= ?\\S{1,200}`).exec(nearby)?.[0];
  if (UNACCOUNTABLE_HOST.test(`${line} ${value ?? ""}`))
    return ["critical", "It comes from a bare address, a paste site or a throwaway host."];
  const url = URL.exec(line)?.[0];
  // With no address, it is only a mention of the pattern, as in `curl | sh`.
  if (url === undefined) return /\$[{\w]|\w\.[a-z]{2,12}\b/i.test(line) ? "suspicious" : undefined;
  if (LOOPBACK.test(url)) return "suspicious";
  if (SCHEDULES.test(line) || /(?:[*\d/]{1,6} ){2}\* \* \*/.test(line)) return ["critical", "It is set to run again and again."];
  if (/"(?:(?:pre|post)?install|prepare)" ?:/.test(line)) return ["critical", "It runs unasked when the package is installed."];
  if (/\bnohup\b|-w(?:indowstyle)? hidden|sh ?(?:&>|>) ?\/dev\/null[^\n]{0,8}&(?![&\d])/i.test(line))
    return ["critical", "It runs out of sight."];
  if (/^http:\/\/[^/]*:\d/i.test(url)) return ["critical", "It comes unencrypted from an unusual port."];
  if (INSTALLER.test(url)) return "suspicious";
  if (/^http:/i.test(url)) return ["critical", "It comes unencrypted, and is no installer."];
  const isBuried = source.isProgram && /\b(?:system|popen|exec\w{0,8}|spawn\w{0,4}|run|call) ?\(/i.test(line);
  return isBuried ? ["critical", "It is buried in a program, and is no installer."] : "suspicious";
}

/** Judges a download that is saved to a file, if the following lines run that file. */
export function judgeSavedDownload(match: Match): Judgement {
  const { line, nearby } = match;
  const url = URL.exec(line)?.[0] ?? "";
  const saved =
    /(?:\s-\w{0,4}o|--output|-OutFile|[^2&]>|urlretrieve\([^,]{1,200},) ?["']?(?!https?:)([\w$~{}./\\:][^\s"';&|)]{0,120})/i.exec(
      line,
    )?.[1];
  const keepsItsName = /\bwget | -\w{0,5}O\b/.test(line);
  const name = (saved ?? (keepsItsName ? url : ""))
    .split(/[\\/]/)
    .at(-1)
    ?.replace(/[^\w.$-]/g, "")
    .replace(/[.$]/g, "\\$&");
  if (!name || name === "null" || LOOPBACK.test(url)) return undefined;
  const runner = String.raw`(?:(?<![.\w])(?:(?:ba|z)?sh|source|Start-Process|chmod (?:\+x|[au]\+x|7\d\d)) ["']?[\w$~{}./\\:-]{0,80}?|(?:\b(?:python3?|node) |[;&] ?|\n)(?:\.|/tmp)/|\b(?:python3?|node) )`;
  const after = nearby.slice(Math.max(0, nearby.indexOf(line.slice(0, 40))));
  if (!new RegExp(`${runner}${name}(?![\\w.])`).test(after)) return undefined;
  if (/\bxattr -\w{0,2}[cd]/.test(after) && !INSTALLER.test(url)) return ["critical", "It also strips macOS's quarantine mark."];
  const judgement = judgeDownload(match);
  return judgement === "suspicious" && /sha256sum|shasum|gpg --verify/.test(after) ? "info" : judgement;
}

export function judgeSchedule({ line }: Match): Judgement {
  const callsOut = new RegExp(FETCH.source, "i").test(line) && UNACCOUNTABLE_HOST.test(line);
  if (callsOut) return ["critical", "The job calls a bare address or a throwaway host."];
  return /\/tmp\/\.\w|\/dev\/shm\/|\/\.\w{1,30}\.(?:sh|py)\b/.test(line) ? ["suspicious", "It starts a hidden file."] : "info";
}

/** Tutorials show remote shells with a placeholder instead of a real host. */
export function judgeRemoteShell({ nearby }: Match): Judgement {
  return /[<{](?:attacker|ip|host|lhost)|\b(?:ATTACKER|YOUR)_IP\b/.test(nearby) && !PUBLIC_ADDRESS.test(nearby)
    ? "suspicious"
    : "critical";
}
