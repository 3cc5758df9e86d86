// What a person should know after connecting or disconnecting an agent host.
import fs from "node:fs";
import { AGENT_HOSTS } from "../../agents/hosts/agent-hosts.js";
import { areHooksTrusted } from "../../agents/hosts/codex-trust.js";
import { readConfig } from "../../agents/hosts/config-file.js";
import { type Connection, isSameConnection } from "../../agents/hosts/connections.js";
import { hasOtherPolicy } from "../../agents/hosts/plugin-parts.js";
import { inertLine } from "../../core/base/inert-text.js";
import { type Message, msg } from "../../core/base/message.js";

const GUARD_NOTES: Record<Connection["guard"], string> = {
  default:
    "A guard checks the agent's own tools. It keeps them from credentials, skills' folders, skillmoat's state and what you deny.",
  strict: "The guard applies your whole exec policy to its own shell. Answer requests with `skillmoat approvals resolve`.",
  off: "There is no guard: its own shell and file tools can do anything that you can, such as approving its requests.",
};
const ON_WINDOWS =
  "Windows has no sandbox, so skills run on this machine, under your exec policy. For the sandbox and drafts, run both skillmoat and the agent in WSL 2.";
const ANSWER_ELSEWHERE = "It shows no forms, so answer skillmoat's requests in a terminal, with `skillmoat review`.";

function agentHostNotes(connection: Connection): string[] {
  const { host: agentHost, scope, guard, files } = connection;
  switch (agentHost) {
    case "claude-code": {
      const notes = ["It will still ask whether you trust a new folder, and before its own commands and edits."];
      if (scope === "project") notes.push("This holds for this project. `--scope user` connects all of them.");
      return notes;
    }
    case "codex": {
      const hooks = readConfig(files.hooks).document;
      const isTrusted = areHooksTrusted(connection, hooks, readConfig(files.settings).document);
      const trust =
        "Start `codex` once, and trust skillmoat's hooks when it asks. Until then it has no guard and no list of skills.";
      const notes = ["It will still ask whether you trust a new folder, and before leaving its own sandbox."];
      if (!isTrusted) notes.push(trust);
      return notes;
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
      return keepsPolicy ? [ANSWER_ELSEWHERE, policy] : [ANSWER_ELSEWHERE];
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

/** `--remove` takes out one connection. This names the agent host's others, and says how to remove each. */
export function stillConnectedNotes(removed: Connection, connections: readonly Connection[]): Message[] {
  const { title } = AGENT_HOSTS[removed.host];
  const others = connections.filter((each) => each.host === removed.host && !isSameConnection(each, removed));
  // A deleted project keeps its record, but is no longer connected.
  const present = others.filter(({ files }) => fs.existsSync(files.servers));
  return present.map(({ scope, folder }) => {
    const command = `skillmoat connect ${removed.host} --remove --scope ${scope}`;
    if (scope === "user") return msg`${title} is still connected for all projects. To remove that, run \`${command}\`.`;
    return msg`${title} is still connected in ${inertLine(folder)}. To remove that, run \`${command}\` there.`;
  });
}
