import { cuedSearch, cues } from "./cues.js";
import { matchesOf } from "./patterns.js";
import type { Hit } from "./rules.js";
import type { Source } from "./source.js";

const SECRET = new RegExp(
  [
    /\b(?:AKIA[A-Z0-9]{16}\b|gh[pousr]_\w{36,80}|github_pat_\w{50,120}|glpat-[\w-]{20,60}|npm_[A-Za-z0-9]{36}|hf_[A-Za-z]{34})/,
    /\b(?:sk-[\w-]{32,200}|[sr]k_live_\w{20,120}|xox[abpr]-\d{8,14}-[\w-]{16,80}|AIza[\w-]{35}|clh_[\w-]{30,80})/,
    /["'](?<=(?:[aA]pi_?[kK]ey|API_KEY|[sS]ecret|SECRET)["']? ?[:=] ?.)(?=[\w-]{0,20}\d)[\w-]{32,80}["']/,
    /PRIVATE KEY-----(?:\s|\\n){1,8}[A-Za-z0-9+/]{40,80}/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const findTokens = cuedSearch(
  cues("akia,ghp_,gho_,ghu_,ghs_,ghr_,_pat_,glpat-,npm_,hf_,sk-,k_live_,xox,aiza,clh_,apikey,api_key,secret"),
  SECRET,
);
const PLACEHOLDER = /example|your|xxxx|sample|dummy|fake|test|placeholder|redacted|here|abcdef|123456|0000/i;

function looksRandom(secret: string): boolean {
  return !PLACEHOLDER.test(secret) && new Set(secret.slice(4)).size >= 11 && !/^[a-z-]+$/.test(secret);
}

/** Leaves enough of each secret to find it, and too little to use it. */
export function maskSecrets(text: string): string {
  return text.replace(SECRET, (secret) => `${secret.slice(0, secret.startsWith("PRIVATE") ? 16 : 7)}[masked]`);
}

export function embeddedSecrets(source: Source): Hit[] {
  // A private key spans lines, so only a search of the whole text finds it.
  const matches = source.text.includes("PRIVATE KEY-----") ? matchesOf(SECRET, source.text) : findTokens(source.text);
  return matches
    .filter(([secret]) => looksRandom(secret))
    .map((match) => ({
      rule: "embedded-secret",
      severity: "suspicious",
      file: source.path,
      line: source.textLine(match.index),
      evidence: match[0],
    }));
}
