// The inner end of the relay. In a wrapped agent's sandbox, `skillmoat mcp` and `skillmoat hook` have no state, so they call the
// wrapper.

import { once } from "node:events";
import net, { type Socket } from "node:net";
import { SERVICE_PORT } from "../../../agents/wrap/inside.js";

/** The first line of each connection. */
export type Call =
  { command: "mcp"; agentHost: string | undefined } | { command: "hook"; words: readonly string[]; event: string };

function callOut(call: Call): Socket {
  const socket = net.connect({ host: "127.0.0.1", port: SERVICE_PORT, noDelay: true });
  socket.write(`${JSON.stringify(call)}\n`);
  return socket;
}

export async function relayMcp(agentHost: string | undefined): Promise<number> {
  const socket = callOut({ command: "mcp", agentHost });
  process.stdin.pipe(socket).pipe(process.stdout, { end: false });
  await once(socket, "close");
  process.stdin.destroy();
  return 0;
}

export interface HookReply {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export async function relayHook(words: readonly string[], event: string): Promise<HookReply> {
  const reply = await callOut({ command: "hook", words, event }).toArray();
  return JSON.parse(Buffer.concat(reply).toString()) as HookReply;
}
