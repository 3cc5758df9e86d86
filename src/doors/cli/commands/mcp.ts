import { connect } from "../../../operations/connect/operations.js";
import { usageError } from "../arguments.js";
import { type Command, operationCommand } from "../command.js";
import { isTerminal } from "../streams.js";
import { untilStopped } from "../until-stopped.js";

export const COMMANDS: Command[] = [
  {
    name: "mcp",
    summary: "Serve skills to an agent over MCP, on standard input and output",
    example: "mcp --agent docs",
    positionals: [],
    flags: [{ key: "project", type: "boolean", help: "Start commands in a draft of the current folder, without asking" }],
    async run({ host, caller, context }, args): Promise<number> {
      const {
        agent = "main",
        session,
        workspace,
        interaction: { notice },
      } = caller;
      if (isTerminal("stdin"))
        notice("Waiting for an MCP client on standard input. `skillmoat connect HOST` registers this server with one.");
      // Building a context warns of a mistyped agent, which would otherwise be served with the defaults' rights.
      if (caller.agent !== undefined) await context();
      const { serveOnStdio } = await import("../../mcp/stdio.js");
      await serveOnStdio(
        host,
        {
          agentId: agent,
          sessionKey: session,
          workspace,
          project: args.project ? host.cwd : undefined,
          notice,
          mayApprove: true,
        },
        untilStopped(),
      );
      return 0;
    },
  },
  operationCommand(connect, {
    name: "connect",
    example: "connect claude-code",
    positionals: ["host"],
    hidden: ["serverOptions"],
    async prepare(args, cli) {
      if (cli.gateway !== undefined) {
        throw usageError(
          "connect registers a local server, not a gateway.",
          "Give the host the gateway's /mcp address and an agent token.",
        );
      }
      // The host starts the server in a folder of its own choosing.
      const { workspaceDir } = await cli.context();
      const serverOptions = cli.globalWords.map((word, index, words) =>
        words[index - 1] === "--workspace" ? workspaceDir : word,
      );
      return { ...args, serverOptions };
    },
    render({ host, scope, file, changed, dryRun, diff, backup, downloads }, screen, { input }) {
      const where = screen.path(file);
      if (!changed) screen.line(input.remove ? `${where} has no skillmoat entry.` : `${host} is already connected in ${where}.`);
      else screen.line(`${dryRun ? "Would change" : "Changed"} the skillmoat entry in ${where}:`);
      for (const text of diff.split("\n").filter(Boolean)) screen.line({ text, style: text.startsWith("+") ? "green" : "red" });
      if (backup) screen.line({ text: `The file as it was: ${screen.path(backup)}`, style: "dim" });
      if (input.remove || dryRun) return;
      const again = ["connect", host, ...(input.scope ? ["--scope", scope] : [])];
      if (changed) screen.line(`Restart ${host} to load it. To reverse this: `, screen.command(...again, "--remove"));
      if (downloads.allowed) screen.line(`Agents may preview download_archiver in ${screen.path(downloads.path)}.`);
      else
        screen.line(
          `To let agents preview ${screen.path(downloads.path)} without asking: `,
          screen.command(...again, "--allow-downloads"),
        );
    },
  }),
];
