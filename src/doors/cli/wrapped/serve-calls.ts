// The outer end of the relay. Every call comes from the untrusted agent, so its identity is fixed here and never taken from the
// call.

import { type Duplex, PassThrough } from "node:stream";
import { AGENT_HOST_NAMES } from "../../../agents/hosts/names.js";
import { readStart } from "../../../core/base/read-stream.js";
import type { Runtime } from "../../../core/context/runtime.js";
import { serveOnStreams } from "../../mcp/stdio.js";
import { judgeHook, MAX_EVENT_BYTES } from "../hook.js";
import type { Call } from "./call-out.js";

const MAX_OPEN_CALLS = 64;

export interface WrappedCaller {
  agent: string;
  session: string;
  workspace: string | undefined;
}

/** Yields a stream up to its first line break, and leaves the rest to be read. */
async function* firstLine(input: PassThrough): AsyncGenerator<Buffer> {
  for await (const chunk of input.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    const end = chunk.indexOf("\n");
    if (end !== -1) {
      input.unshift(chunk.subarray(end + 1));
      yield chunk.subarray(0, end);
      return;
    }
    yield chunk;
  }
}

async function readCall(input: PassThrough): Promise<Call> {
  const line = await readStart(firstLine(input), 2 * MAX_EVENT_BYTES);
  return JSON.parse(line.toString()) as Call;
}

async function serveCall(runtime: Runtime, { agent, session, workspace }: WrappedCaller, socket: Duplex): Promise<void> {
  socket.allowHalfOpen = true;
  const input = socket.pipe(new PassThrough());
  socket.once("close", () => input.end());
  const call = await readCall(input);
  if (call.command === "hook") {
    const [agentHost = ""] = call.words;
    const words: string[] = AGENT_HOST_NAMES.filter((name) => name === agentHost);
    if (call.words.includes("--strict")) words.push("--strict");
    words.push("--agent", agent, "--session", session);
    if (workspace !== undefined) words.push("--workspace", workspace);
    socket.end(JSON.stringify(await judgeHook(words, () => call.event)));
    return;
  }
  const agentHost = AGENT_HOST_NAMES.find((name) => name === call.agentHost);
  // No approval forms, since the agent could fill them in itself.
  const caller = { agentId: agent, sessionKey: session, workspace, agentHost, mayApprove: false, notice: (): void => undefined };
  await serveOnStreams(runtime, caller, input, socket, new Promise((closed) => socket.once("close", closed)));
  socket.end();
}

export function callServer(runtime: Runtime, caller: WrappedCaller): { serve(socket: Duplex): void; drain(): Promise<unknown> } {
  const calls = new Set<Promise<unknown>>();
  return {
    serve(socket): void {
      if (calls.size >= MAX_OPEN_CALLS) {
        socket.destroy();
        return;
      }
      const call = serveCall(runtime, caller, socket)
        .catch(() => socket.destroy())
        .finally(() => calls.delete(call));
      calls.add(call);
    },
    drain: () => Promise.all(calls),
  };
}
