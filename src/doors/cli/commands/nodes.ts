import { msg } from "../../../core/base/message.js";
import { nodesApprove, nodesList, nodesRevoke } from "../../../operations/nodes/operations.js";
import { RUNTIME_HOOKS } from "../../../operations/open-runtime.js";
import { usageError } from "../arguments.js";
import type { Cli } from "../cli.js";
import { type Command, operationCommand } from "../command.js";
import type { Span } from "../screen.js";
import { untilStopped } from "../until-stopped.js";

const EXAMPLE = "node --gateway https://gateway.invalid:6628 --name laptop";

async function serve(cli: Cli, { name }: { name?: string }): Promise<number> {
  if (cli.gateway === undefined) throw usageError("node needs --gateway URL.", msg`For example: skillmoat ${EXAMPLE}`);
  const stopping = new AbortController();
  void untilStopped().then(() => stopping.abort());
  const { runNode } = await import("../../../agents/nodes/node.js");
  const ended = await runNode(cli.machine, {
    gateway: cli.gateway,
    name,
    owner: cli.caller,
    signal: stopping.signal,
    hooks: RUNTIME_HOOKS,
  });
  if (cli.json) cli.printJson(ended);
  return 0;
}

function stateOf({ status, connected }: { status: string; connected: boolean }): Span {
  if (connected) return { text: "connected", style: "green" };
  return status === "pending"
    ? { text: status, style: "yellow" }
    : { text: status === "paired" ? "offline" : status, style: "dim" };
}

export const COMMANDS: Command[] = [
  {
    name: "node",
    summary: "Offer this machine to a gateway, under this machine's own policy",
    example: EXAMPLE,
    takesGateway: true,
    positionals: [],
    flags: [{ key: "name", type: "string", help: "The name to ask for (default: the host's name)" }],
    run: serve,
  },
  operationCommand(nodesList, {
    example: "nodes list",
    render({ nodes }, screen) {
      if (nodes.length === 0)
        return screen.line("No nodes. On another machine, run ", screen.command("node", "--gateway", "URL"));
      screen.table(
        nodes.map((node) => [
          node.name,
          node.id,
          stateOf(node),
          node.platform,
          node.address,
          `${node.programs.length}`,
          node.skills.join(", "),
        ]),
        { header: ["NAME", "ID", "STATE", "OS", "ADDRESS", "PROGRAMS", "SKILLS"] },
      );
      const pending = nodes.find(({ status }) => status === "pending");
      if (pending) screen.line("If that machine shows the same id: ", screen.command("nodes", "approve", pending.id));
    },
  }),
  operationCommand(nodesApprove, {
    example: "nodes approve node_3fa85f645717",
    positionals: ["node"],
    render: ({ id, name }, screen) => screen.line(`Paired ${name} (${id}).`),
  }),
  operationCommand(nodesRevoke, {
    example: "nodes revoke laptop",
    positionals: ["node"],
    render: ({ id, name }, screen) => screen.line(`Revoked ${name} (${id}).`),
  }),
];
