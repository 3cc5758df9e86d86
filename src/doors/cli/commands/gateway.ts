import { agentsList, gatewayLink, tokensCreate, tokensList, tokensRevoke } from "../../../operations/gateway/operations.js";
import type { GatewayFlags } from "../../gateway/settings.js";
import type { Cli } from "../cli.js";
import { type Command, operationCommand } from "../command.js";
import { untilStopped } from "../until-stopped.js";
import { shortTime } from "../views/local-time.js";

async function serve(cli: Cli, flags: GatewayFlags): Promise<number> {
  const stopped = untilStopped();
  // By default V8 lets the heap grow to several times what is live before it collects, and resident memory with it.
  (await import("node:v8")).setFlagsFromString("--heap-growing-percent=50");
  const { startGateway } = await import("../../gateway/server.js");
  const { close, ...started } = await startGateway(cli.machine, cli.caller, flags);
  if (cli.json) cli.printJson(started);
  else {
    const screen = await cli.screen();
    screen.line("The gateway listens on ", { text: started.url, style: "bold" });
    if (started.token) screen.line("Operator token (shown only now): ", { text: started.token, style: "bold" });
    screen.line("Console (the link works once, for 15 minutes): ", { text: started.loginUrl, style: "cyan" });
    screen.line({ text: "For another link: ", style: "dim" }, screen.command("gateway", "link"));
  }
  await stopped;
  await close();
  return 0;
}

export const COMMANDS: Command[] = [
  {
    name: "gateway",
    summary: "Serve the HTTP API, MCP, the console and remote nodes",
    example: "gateway --port 6628",
    positionals: [],
    flags: [
      { key: "port", type: "number", help: "The port (default: 6628; 0 takes any free one)" },
      { key: "bind", type: "string", help: "The address to listen on (default: 127.0.0.1)" },
      { key: "allowHost", type: "list", help: "A further name that clients reach it by" },
      { key: "tlsCert", type: "string", help: "The certificate, as a PEM file" },
      { key: "tlsKey", type: "string", help: "Its key, as a PEM file" },
      { key: "allowPlainHttp", type: "boolean", help: "Listen beyond loopback without TLS" },
    ],
    run: serve,
  },
  operationCommand(gatewayLink, { name: "gateway link", example: "gateway link", render: ({ url }, screen) => screen.line(url) }),
  operationCommand(tokensCreate, {
    name: "gateway token create",
    example: "gateway token create agent --agent coder",
    positionals: ["role"],
    render({ id, agent, token }, screen, { cli }) {
      cli.caller.interaction.notice(`Token ${id} for ${agent === null ? "the operator" : `agent ${agent}`}, shown only now:`);
      screen.line(token);
    },
  }),
  operationCommand(tokensList, {
    name: "gateway token list",
    example: "gateway token list",
    render({ tokens }, screen) {
      if (tokens.length === 0)
        return screen.line("No tokens. Make one with ", screen.command("gateway", "token", "create", "agent"));
      screen.table(
        tokens.map((token) => [
          token.id,
          token.role,
          token.agent ?? "",
          shortTime(token.createdAt),
          token.expiresAt ? shortTime(token.expiresAt) : "never",
          token.name,
        ]),
        { header: ["ID", "ROLE", "AGENT", "CREATED", "EXPIRES", "NAME"] },
      );
    },
  }),
  operationCommand(tokensRevoke, {
    name: "gateway token revoke",
    example: "gateway token revoke tok_3fa85f645717",
    positionals: ["id"],
    render: ({ id, role }, screen) => screen.line(`Revoked the ${role} token ${id}.`),
  }),
  operationCommand(agentsList, {
    example: "agents list",
    render: ({ agents }, screen) => screen.table(agents.map(({ id }) => [id])),
  }),
];
