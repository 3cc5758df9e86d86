// What a person should know once an agent host is connected.
import { areHooksTrusted } from "../../agents/hosts/codex-trust.js";
import { readConfig } from "../../agents/hosts/config-file.js";
import type { Connection } from "../../agents/hosts/connections.js";
import { hasOtherPolicy } from "../../agents/hosts/plugin-parts.js";

const GUARD_NOTES: Record<Connection["guard"], string> = {
  default: "The guard keeps its own tools to your denylist, and off credentials, skills' folders and skillmoat's state.",
  strict: "The guard applies your whole exec policy to its own shell. Answer requests with `skillmoat approvals resolve`.",
  off: "There is no guard: its own shell and file tools can do anything that you can, such as approving its requests.",
};
const ON_WINDOWS =
  "Windows has no sandbox, so skills run on this machine, under your exec policy. For the sandbox and drafts, run both skillmoat and the agent in WSL 2.";
const ANSWER_ELSEWHERE = "It shows no forms, so answer skillmoat's requests in a terminal, with `skillmoat review`.";

function agentHostNotes(connection: Connection): string[] {
  const { host: agentHost, scope, guard, files } = connection;
  switch (agentHost) {
    case "claude-code":
      return [
        "It will still ask whether you trust a new folder, and before its own commands and edits.",
        ...(scope === "project" ? ["This holds for this project. `--scope user` connects all of them."] : []),
      ];
    case "codex": {
      const hooks = readConfig(files.hooks).document;
      const isTrusted = areHooksTrusted(connection, hooks, readConfig(files.settings).document);
      const trust =
        "Start `codex` once, and trust skillmoat's hooks when it asks. Until then it has no guard and no list of skills.";
      return [
        "It will still ask whether you trust a new folder, and before leaving its own sandbox.",
        ...(isTrusted ? [] : [trust]),
      ];
    }
    case "cursor":
      return ["It will still ask before it uses the server and its tools."];
    case "gemini":
      return [
        "It will still ask before its own commands and edits, and whether you trust a folder: elsewhere it has no server and no guard.",
        ANSWER_ELSEWHERE,
      ];
    case "openclaw": {
      const keepsPolicy = guard !== "off" && hasOtherPolicy(readConfig(files.settings).document);
      const policy = "Your own security.installPolicy stays, so skillmoat does not scan what OpenClaw installs.";
      return [ANSWER_ELSEWHERE, ...(keepsPolicy ? [policy] : [])];
    }
    case "opencode":
      return [ANSWER_ELSEWHERE];
  }
}

export function notesOn(connection: Connection, platform: NodeJS.Platform): string[] {
  const { host: agentHost, guard, launcher } = connection;
  const notes = [GUARD_NOTES[guard], ...agentHostNotes(connection)];
  const hasCommandHook = guard !== "off" && agentHost !== "openclaw" && agentHost !== "opencode";
  if (platform === "win32") notes.push(ON_WINDOWS);
  else if (hasCommandHook && launcher.timeout === undefined)
    notes.push("With no `timeout` program, a guard that hangs lets the call run. Install coreutils, then connect again.");
  return notes;
}
