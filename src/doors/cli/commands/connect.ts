import { AGENT_HOSTS } from "../../../agents/hosts/agent-hosts.js";
import { HOOKED_AGENT_HOSTS } from "../../../agents/hosts/names.js";
import { asMessage, msg } from "../../../core/base/message.js";
import { connect, connectCheck } from "../../../operations/connect/operations.js";
import { usageError } from "../arguments.js";
import { type Command, operationCommand } from "../command.js";

const checkCommand = operationCommand(connectCheck, {
  name: "connect",
  example: "connect claude-code --check",
  positionals: ["host"],
  render({ checks }, screen) {
    const rows = checks.map(({ name, ok, hint }) => [
      { text: ok ? msg`ok` : msg`stale`, style: ok ? "green" : "red" } as const,
      name,
      asMessage(hint),
    ]);
    screen.table(rows, { keepWhole: true });
  },
});

/** Elides a hook's command in a diff line. It would fill several lines, and bury the notes below it. */
function withoutHookCommand(diffLine: string): string {
  return diffLine.replace(/^(.(?:hooks|security)\.\S+ = ).*/, "$1…");
}

const connectCommand = operationCommand(connect, {
  example: "connect claude-code",
  positionals: ["host"],
  hidden: ["serverOptions"],
  extraFlags: [{ key: "check", type: "boolean", help: "Only say what is missing or stale" }],
  async prepare(args, cli) {
    // Pass an absolute workspace, since the agent host starts the server in a folder of its own choosing.
    const { workspaceDir } = await cli.context();
    const serverOptions = cli.globalWords.map((word, index, words) => (words[index - 1] === "--workspace" ? workspaceDir : word));
    return { ...args, serverOptions };
  },
  render({ scope, file, changed, dryRun, files, notes, downloads }, screen, { input }) {
    const { title } = AGENT_HOSTS[input.host];
    if (!changed && input.remove) screen.line(msg`${screen.path(file)} has no skillmoat entry.`);
    else if (!changed) screen.line(msg`${title} is already connected in ${screen.path(file)}.`);
    for (const change of files) {
      screen.line(dryRun ? msg`Would change ${screen.path(change.file)}` : msg`Changed ${screen.path(change.file)}`);
      const lines = change.diff
        .split("\n")
        .filter(Boolean)
        .map((text) => (dryRun ? text : withoutHookCommand(text)));
      for (const text of lines) screen.code({ text, style: text.startsWith("+") ? "green" : "red" });
      if (change.backup) screen.line({ text: msg`The file as it was: ${screen.path(change.backup)}`, style: "dim" });
    }
    if (input.remove || dryRun) return;
    const again = ["connect", input.host];
    if (input.scope) again.push("--scope", scope);
    screen.line();
    if (changed)
      screen.line(msg`${title} is connected from its next start. To reverse this: `, screen.command(...again, "--remove"));
    for (const note of notes) screen.line("- ", asMessage(note));
    const folder = screen.path(downloads.path);
    const guardFlags = input.noGuard ? ["--no-guard"] : [];
    const allow = screen.command(...again, ...guardFlags, "--allow-downloads");
    if (downloads.allowed) screen.line(msg`- Agents may preview download_archiver in ${folder}.`);
    else screen.line(msg`- To let agents preview ${folder} without asking: `, allow);
  },
});

export const COMMANDS: Command[] = [
  {
    ...connectCommand,
    run(cli, { check, ...args }): Promise<number> {
      if (cli.gateway !== undefined) {
        const hint = "Give the host the gateway's /mcp address and an agent token.";
        throw usageError("connect registers a local server, not a gateway.", hint);
      }
      if (!check) return connectCommand.run(cli, args);
      if (args.remove) throw usageError("--check changes nothing, so it can't go with --remove.", "Give one of them.");
      return checkCommand.run(cli, { host: args.host, scope: args.scope });
    },
  },
  {
    name: "hook",
    summary: "Answer an agent host's hook: its JSON on standard input, the verdict on standard output",
    example: "hook claude-code",
    positionals: [
      { key: "host", type: "string", required: true, help: HOOKED_AGENT_HOSTS.join(", "), choices: HOOKED_AGENT_HOSTS },
    ],
    flags: [{ key: "strict", type: "boolean", help: "Apply the whole exec policy" }],
    async run({ globalWords }, { host: agentHost, strict }): Promise<number> {
      const { serveHook } = await import("../hook.js");
      const flags = strict ? ["--strict"] : [];
      return serveHook([String(agentHost), ...flags, ...globalWords]);
    },
  },
];
