import { AGENT_HOST_NAMES, AGENT_HOST_VARIABLE } from "../../../agents/hosts/names.js";
import { isWrapped } from "../../../agents/wrap/inside.js";
import type { Command } from "../command.js";
import { wantsChinese } from "../language.js";
import { isTerminal } from "../stdio.js";
import { untilStopped } from "../until-stopped.js";

export const COMMANDS: Command[] = [
  {
    name: "mcp",
    summary: "Serve skills to an agent over MCP, on standard input and output",
    example: "mcp --agent docs",
    positionals: [],
    flags: [{ key: "project", type: "boolean", help: "Start commands in a draft of the current folder, without asking" }],
    async run({ machine, caller, context }, args): Promise<number> {
      const {
        agent = "main",
        session,
        workspace,
        interaction: { notice },
      } = caller;
      if (isWrapped()) return (await import("../wrapped/call-out.js")).relayMcp(machine.env[AGENT_HOST_VARIABLE]);
      if (isTerminal("stdin"))
        notice("Waiting for an MCP client on standard input. `skillmoat connect HOST` registers this server with one.");
      // Build a context now to warn of a mistyped agent id, which would otherwise silently get the default rights.
      if (caller.agent !== undefined) await context();
      const { serveOnStdio } = await import("../../mcp/stdio.js");
      await serveOnStdio(
        machine,
        {
          agentId: agent,
          sessionKey: session,
          workspace,
          project: args.project ? machine.cwd : undefined,
          catalog: wantsChinese(machine.env) ? (await import("../../../core/messages/chinese.js")).CHINESE : {},
          agentHost: AGENT_HOST_NAMES.find((name) => name === machine.env[AGENT_HOST_VARIABLE]),
          notice,
          mayApprove: true,
        },
        untilStopped(),
      );
      return 0;
    },
  },
];
