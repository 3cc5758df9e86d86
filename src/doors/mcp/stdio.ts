import { PassThrough, type Readable, type Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { JSONRPCMessage } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { invalid } from "../../core/base/errors.js";
import { asMessage, english, msg } from "../../core/base/message.js";
import type { Machine } from "../../core/config/machine.js";
import type { Runtime } from "../../core/context/runtime.js";
import { openRuntime } from "../../operations/open-runtime.js";
import { MAX_MESSAGE_BYTES } from "./cut-result.js";
import { type McpCaller, openMcpSession } from "./server.js";

/** How long open requests get to finish after input ends. Input ends at once if a script pipes its requests in. */
const GRACE_MS = 5000;
const GRACE_STEP_MS = 10;

/** A transport that tracks unanswered requests, and reports when it closes. */
class CountingTransport extends StdioServerTransport {
  readonly unanswered = new Set<unknown>();
  onClosed: (() => void) | undefined;
  /** Whether it closed because a message was too long to read. */
  hasOverflowed = false;

  override start(): Promise<void> {
    const report = this.onerror;
    this.onerror = (error): void => {
      this.hasOverflowed ||= error.message.includes(String(MAX_MESSAGE_BYTES));
      report?.(error);
    };
    const deliver = this.onmessage;
    this.onmessage = (message): void => {
      // A subscription is never answered, and nor is a cancelled request.
      if ("method" in message && "id" in message && message.method !== "subscriptions/listen") this.unanswered.add(message.id);
      if ("method" in message && message.method === "notifications/cancelled") this.unanswered.delete(message.params?.requestId);
      deliver?.(message);
    };
    return super.start();
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    await super.send(message);
    if (!("method" in message)) this.unanswered.delete(message.id);
  }

  override async close(): Promise<void> {
    await super.close();
    this.onClosed?.();
  }
}

async function untilAnswered(transport: CountingTransport): Promise<void> {
  const deadline = performance.now() + GRACE_MS;
  do await sleep(GRACE_STEP_MS);
  while (transport.unanswered.size > 0 && performance.now() < deadline);
}

/** Serves one session, one message per line, until the client leaves or `stopped` settles. */
export async function serveOnStreams(
  runtime: Runtime,
  caller: McpCaller,
  source: Readable,
  output: Writable,
  stopped: Promise<unknown>,
): Promise<void> {
  const session = await openMcpSession(runtime, caller);
  const input = source.pipe(new PassThrough(), { end: false });
  const transport = new CountingTransport(input, output, { maxBufferSize: MAX_MESSAGE_BYTES });
  const closed = new Promise<void>((resolve) => {
    transport.onClosed = resolve;
  });
  const serving = serveStdio(session.createServer, { transport, onerror: ({ message }) => caller.notice(message) });
  const drained = Promise.allSettled([finished(source, { writable: false })]).then(() => untilAnswered(transport));
  await Promise.race([stopped, closed, drained]);
  await serving.close();
  transport.unanswered.clear();
  source.destroy();
  await session.close();
  if (transport.hasOverflowed) {
    const message = `A request was longer than ${MAX_MESSAGE_BYTES / 1024 ** 2} MiB, so the server stopped.`;
    throw invalid("input_too_large", message, "Start it again, and pass large data as a file.");
  }
}

export async function serveOnStdio(machine: Machine, caller: McpCaller, stopped: Promise<unknown>): Promise<void> {
  const runtime = openRuntime(machine, {
    onBrokenConfig: (message) => caller.notice(`The last good config stays in force. ${message}`),
  });
  try {
    for (const { file, message } of (await runtime.settings()).warnings) {
      const warning = msg`warning: ${msg`${file}: ${asMessage(message)}`}`;
      caller.notice(english(warning), warning);
    }
    await serveOnStreams(runtime, caller, process.stdin, process.stdout, stopped);
  } finally {
    await runtime.close();
  }
}
