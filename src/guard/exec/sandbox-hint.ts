import type { Prepared } from "./prepared.js";
import type { ExecResult } from "./request.js";

const WANTS_OUTSIDE =
  /resolve|getaddrinfo|name resolution|network|unreachable|connect|socket|fetch|urlopen|ENOTFOUND|EAI_AGAIN|ECONN|https?:\/\/|\b(curl|wget|gh|40[13])\b|auth|api.?key|_key\b|token|credential/i;
/** curl's and wget's codes for a host that can't be reached, which they may report without a word. */
const NETWORK_EXIT_CODES = [4, 5, 6, 7, 28];
const LOCKED_GIT = /\.git\b.*(read-only file system|resource busy)/i;
const GIT_HINT =
  "The sandbox cannot write a repository's hooks or config. Run `git init` or `git config` with `skillmoat exec --host`, " +
  "or give one command its settings with `git -c NAME=VALUE`.";
const SEARCHED_LENGTH = 4000;

/** For a command that may have failed because of the sandbox: the ways to get what it lacked. */
export function sandboxHint({ profile, skill, argv }: Prepared, result: ExecResult): string | undefined {
  if (profile === undefined || !result.exitCode) return undefined;
  if (LOCKED_GIT.test(result.stderr.slice(-SEARCHED_LENGTH))) return GIT_HINT;
  if (skill?.access.granted && profile.network === "all") return undefined;
  const evidence = [argv.join(" "), result.stderr, result.stdout].map((text) => text.slice(-SEARCHED_LENGTH)).join("\n");
  if (skill === undefined && !NETWORK_EXIT_CODES.includes(result.exitCode) && !WANTS_OUTSIDE.test(evidence)) return undefined;
  const name = skill?.name ?? "NAME";
  return (
    `It ran in the sandbox, with ${profile.network === "all" ? "" : "no network and "}no skill's key. If it needs them, the operator can run ` +
    `\`skillmoat skills grant ${name}\` for commands with --skill ${name}, or \`skillmoat exec --host\` asks to run it outside.`
  );
}
