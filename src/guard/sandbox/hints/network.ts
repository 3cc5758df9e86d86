// Hints for a command that wanted a server, the network or a key.

import type { Evidence } from "./evidence.js";

const NO_NETWORK =
  /(not|n't|unable to|failed to) (resolve|connect)|getaddrinfo|name resolution|name or service not known|bad address|network is unreachable|network error|fetch failed|urlopen error|connection ?(error|refused)|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|ERR_(INTERNET|NAME|CONNECTION)_|UnknownHost|dial tcp|error connecting|dns error/i;
const NO_KEY =
  /api.?key|[A-Z]_(KEY|TOKEN|SECRET)\b|(access|auth|api|missing|no) token|unauthori[sz]ed|authenticat|auth login|not logged in|credentials/i;
/** curl's and wget's exit codes for an unreachable host, which they may return without printing anything. */
const NETWORK_EXIT_CODES = [4, 5, 6, 7, 28];
const KEY_REFUSED = /\b40[13]\b|invalid_client|signature|skillmoat_placeholder/i;
const NEEDS_REAL_KEY =
  "Its key is a placeholder, which is filled in only in headers and the query. If it signs requests, or sends the key in the path or body, the operator can store the key again with --reveal.";
const LOOPBACK = /\b(localhost|127\.0\.0\.1|0\.0\.0\.0)\b|::1\b/;
const LEFT_RUNNING = /(?<![&>|])&\s*$|\bnohup\b[^\n;]*&(?!&)\s*(echo[^\n;]*|disown)?\s*$/;
const ONE_COMMAND = "Start a server and its client in one command: `server & sleep 1; client`.";

export interface SkillAccessNote {
  name: string;
  granted: boolean;
  hasPlaceholder: boolean;
}

export function networkHint(
  { profile, argv, output, exitCode }: Evidence,
  skill: SkillAccessNote | undefined,
): string | undefined {
  const command = argv.join(" ");
  const mayBeQuiet = output.trim() === "" || /\b(curl|wget)\b/.test(command);
  const wasCutOff = NO_NETWORK.test(output) || (mayBeQuiet && NETWORK_EXIT_CODES.includes(exitCode));
  const wantsServer = wasCutOff && LOOPBACK.test(`${command}\n${output}`);
  const server = wantsServer ? [`A server that an earlier command started has ended with it. ${ONE_COMMAND}`] : [];
  const name = skill?.name ?? "NAME";
  const lacksHost = wasCutOff && profile.network !== "all";
  const lacksKey = NO_KEY.test(output) && !skill?.granted;
  const host = wantsServer ? "127.0.0.1:PORT" : "HOST";
  const hints = [
    ...server,
    lacksHost &&
      `It ran in the sandbox, with no network but its allowed hosts. If it needs ${wantsServer ? "a server on this machine" : "another"}, ` +
        `the operator can run \`skillmoat skills grant ${name} --allow-host ${host}\` for commands with --skill ${name}.`,
    lacksKey &&
      `It ran in the sandbox, with no skill's key. If it needs one, the operator can run ` +
        `\`skillmoat secrets set ${name} --env VARIABLE --allow-host HOST\` for commands with --skill ${name}.`,
    skill?.hasPlaceholder && (NO_KEY.test(output) || KEY_REFUSED.test(output)) && NEEDS_REAL_KEY,
    (lacksHost || lacksKey) && "Or `skillmoat exec --host` asks to run it outside.",
  ];
  return hints.filter(Boolean).join(" ") || undefined;
}

export function leftRunningHint({ argv }: Evidence): string | undefined {
  const isLeft = argv.length > 1 && LEFT_RUNNING.test((argv.at(-1) ?? "").slice(-1000));
  return isLeft ? `What a command leaves running ends with it. ${ONE_COMMAND}` : undefined;
}
