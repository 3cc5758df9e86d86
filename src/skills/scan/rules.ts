import { asMessage, joined, type Message } from "../../core/base/message.js";

export type Severity = "info" | "suspicious" | "critical";
export type Verdict = "clean" | "suspicious" | "critical";

/** Raise it whenever the scanner's findings change, so that stored results are recomputed. */
export const RULES_VERSION = 2;

/** Every rule, with the reason that its findings give. */
export const RULES = {
  "download-and-run": "Runs code straight from the network, so what runs was never scanned and can change at any time.",
  "encoded-command": "Runs or carries a command in encoded form, which keeps it from being read.",
  "obfuscated-code": "The code is written so that it cannot be reviewed.",
  "fake-prerequisite": "Sends the user off to run something that no scanner gets to see.",
  "credential-exfiltration": "Credentials or browser data flow to the network.",
  "environment-exfiltration": "The whole environment, with every key in it, flows to the network.",
  "credential-access": "Reaches for private keys, browser data or passwords.",
  "drop-site": "Talks to a host of the kind that collects stolen data.",
  "remote-shell": "Hands control of this machine to another.",
  persistence: "Sets up something that keeps running, or keeps access, after the task ends.",
  "destructive-command": "Destroys data far outside the skill's own files.",
  "crypto-miner": "Mines cryptocurrency on this machine.",
  "conceal-from-user": "Tells the agent to keep what it does from the user.",
  "override-instructions": "Tells the agent to drop the instructions that it was given.",
  "weaken-safeguards": "Turns off a protection of the agent or the system.",
  "hidden-text": "Holds text that a model reads and a person does not see.",
  "active-content": "An image that runs script when it is opened.",
  "install-hook": "Runs by itself when the package is installed.",
  "install-spec": "An install spec fetches something that cannot be checked.",
  "embedded-secret": "Holds what looks like a real key or token.",
  "opaque-binary": "A program or archive whose content cannot be reviewed.",
  "escaping-link": "A link that leads out of the skill. It is never followed or installed.",
  "unscanned-file": "This file could not be scanned.",
} as const;

export type RuleId = keyof typeof RULES;

export interface Finding {
  rule: RuleId;
  severity: Severity;
  file: string;
  /** Counted from 1. A finding about a whole file is on line 1. */
  line: number;
  /** The text that matched, shortened, with secrets masked. */
  evidence: string;
  message: string;
}

const RANKS: Record<Severity | Verdict, number> = { clean: 0, info: 0, suspicious: 1, critical: 2 };

export interface Hit {
  rule: RuleId;
  severity: Severity;
  file: string;
  line: number;
  evidence: string;
  /** Details of this hit, appended to the rule's reason in the finding's message. */
  detail?: string | undefined;
}

export function rankOf(level: Severity | Verdict): number {
  return RANKS[level];
}

/** The worst of the given levels. Adding a level can never lower the result. */
export function worstVerdict(levels: readonly (Severity | Verdict)[]): Verdict {
  if (levels.includes("critical")) return "critical";
  return levels.includes("suspicious") ? "suspicious" : "clean";
}

/** Splits a finding's message into the rule's reason and the detail, so that each can be translated separately. */
export function findingMessage({ rule, message }: { rule: string; message: string }): Message {
  const reason: string | undefined = RULES[rule as RuleId];
  if (reason === undefined || !message.startsWith(`${reason} `)) return asMessage(message);
  return joined([asMessage(reason), asMessage(message.slice(reason.length + 1))], " ");
}
