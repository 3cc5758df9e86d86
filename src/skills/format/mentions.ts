// Finds the API keys and hosts that a skill's files mention. Most skills declare neither, so this is often the only hint of what
// a skill needs.

import path from "node:path";
import { isAddress, parseHost, splitHost } from "../../core/base/host-patterns.js";
import { statOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import { changesHowProgramsLoad } from "../../core/base/variable-names.js";
import { listCode } from "./code-files.js";
import type { Skill } from "./skill.js";

const MAX_FILE_BYTES = 256_000;
const MAX_FILES = 50;
const MAX_SHOWN = 5;
const SCRIPT = /\.(py|sh|bash|[cm]?[jt]s|rb|ps1)$/i;
const KEY_NAME = /\b[A-Z][A-Z\d]*(?:_[A-Z\d]+){0,6}_(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PAT)\b/g;
/** A name counts only where it is read or set as an environment variable. Elsewhere it could be a constant. */
const VARIABLE_USE = /(?:\$\{?|export |env(?:iron)?(?:\.get)?[.[(]\s*["']?|getenv\(\s*["'])$/i;
/** Plain `http:` is left out: in code, such addresses are nearly always XML namespaces. */
const ADDRESS = /\b(?:https|wss):\/\/([a-z\d.-]{3,253}(?::\d{1,5})?)(?![\w{$<@.-])/gi;
const CODE_BLOCK = /^[ \t]*(```|~~~)[^\n]*\n[\s\S]*?^[ \t]*\1/gm;
const SAMPLE_NAME = /(^|\.)(example(\.\w+){0,2}|your[\w-]*\.\w+|localhost|local|test)$|^your-|^[^.]*$/;

export interface Mentions {
  variables: string[];
  /** The likeliest first. */
  hosts: string[];
}

function mostFrequent(items: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([item]) => item);
}

function variablesIn(text: string, isProse: boolean): string[] {
  const isVariable = (match: RegExpExecArray): boolean =>
    VARIABLE_USE.test(text.slice(Math.max(0, match.index - 20), match.index)) || (isProse && /API_?KEY$|TOKEN$/.test(match[0]));
  const names = [...text.matchAll(KEY_NAME)].filter(isVariable).map(([name]) => name);
  return names.filter((name) => !/^(YOUR|MY|EXAMPLE)_/.test(name) && !changesHowProgramsLoad(name));
}

function hostsIn(text: string): string[] {
  const hosts = [...text.matchAll(ADDRESS)].flatMap(([, written = ""]) => parseHost(written) ?? []);
  return hosts.filter((host) => !isAddress(splitHost(host).name) && !SAMPLE_NAME.test(splitHost(host).name));
}

const isApi = (host: string): boolean => /(^|[.-])(open)?api[.-]|apis\./.test(host);

export function mentionsIn(instructions: string, scripts: readonly string[]): Mentions {
  const variables = [...variablesIn(instructions, true), ...scripts.flatMap((text) => variablesIn(text, false))];
  // Look mainly at code: an address in prose is usually just a link, unless it is an API's.
  const code = [...(instructions.match(CODE_BLOCK) ?? []), ...scripts];
  const hosts = mostFrequent([...code.flatMap(hostsIn), ...hostsIn(instructions).filter(isApi)]);
  return {
    variables: mostFrequent(variables).slice(0, MAX_SHOWN),
    hosts: [...hosts.filter(isApi), ...hosts.filter((host) => !isApi(host))].slice(0, MAX_SHOWN),
  };
}

/**
 * Skips encoding detection: only ASCII names matter here, and every encoding stores those alike once UTF-16's zero bytes are
 * removed.
 */
function textOf(file: string): string {
  const stats = statOf(file, "link");
  return stats?.isFile() && stats.size <= MAX_FILE_BYTES
    ? readBytes(file, MAX_FILE_BYTES).toString("latin1").replaceAll("\0", "")
    : "";
}

/** The variables and hosts that the skill declares, followed by those that its files only mention. */
export function mentionsOf({ baseDir, filePath, primaryEnv, hosts = [] }: Skill): Mentions {
  const scripts = listCode(baseDir).files.filter((file) => SCRIPT.test(file));
  const found = mentionsIn(
    textOf(filePath),
    scripts.slice(0, MAX_FILES).map((file) => textOf(path.join(baseDir, file))),
  );
  const variables = primaryEnv === undefined ? found.variables : [primaryEnv, ...found.variables];
  return {
    variables: [...new Set(variables)],
    hosts: [...new Set([...hosts, ...found.hosts])],
  };
}
