// Groups commands by task for the help pages. A command that is in no topic is still listed, under "More".
import { type Message, msg } from "../../core/base/message.js";

export interface Topic {
  title: Message;
  /** Commands, or the words that a group of them starts with. */
  names: string[];
}

/** Commands that help doesn't list, since only scripts and agent hosts call them. `skillmoat help NAME` still describes them. */
export const INTERNAL = new Set(["complete", "hook"]);

const skills = (...words: string[]): string[] => words.map((word) => `skills ${word}`);

/** Keyed by the command group, with "" for the top level. */
export const TOPICS: Record<string, Topic[]> = {
  "": [
    { title: msg`Get skills`, names: [...skills("add", "list", "outdated"), "skills", "scan"] },
    { title: msg`Give them to an agent`, names: ["connect", "wrap", "gateway", "agent"] },
    { title: msg`Change files safely`, names: ["try", "run", "apply", "undo", "runs", "exec"] },
    { title: msg`Decide and look back`, names: ["review", "permissions", "approvals", "audit"] },
    { title: msg`Set up`, names: ["doctor", "secrets", "trust", "config"] },
  ],
  skills: [
    { title: msg`See what you have`, names: skills("list", "info", "check", "read", "match") },
    {
      title: msg`Install and update`,
      names: skills("search", "add", "remove", "outdated", "update", "rollback", "sync", "deps"),
    },
    { title: msg`Allow and check`, names: skills("enable", "disable", "grant", "verify", "waive") },
    { title: msg`Write your own`, names: skills("new", "link", "lint", "test", "publish", "workshop") },
  ],
};

/** Summaries for the command groups that are not commands themselves. */
export const GROUP_SUMMARIES: Record<string, Message> = {
  "": msg`skillmoat lets any AI agent use skills safely.`,
  skills: msg`Install, update, check and write skills`,
  runs: msg`List runs, show a draft's diff, or discard it`,
  permissions: msg`See what is allowed without asking, and take it back`,
  approvals: msg`Answer requests by id, and edit the rules for commands`,
  audit: msg`See what was run and what was refused`,
  secrets: msg`Store the keys that skills need`,
  config: msg`Read and change settings`,
  "skills workshop": msg`Review the skills that agents propose`,
};
