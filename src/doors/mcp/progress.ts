import type { ServerContext } from "@modelcontextprotocol/server";
import { messageOf } from "../../core/base/errors.js";
import { type Catalog, msg, translate } from "../../core/base/message.js";
import { type Context, contextWith } from "../../core/context/context.js";

/** Progress is sent this often even while a command is silent, which keeps clients from timing the call out. */
const HEARTBEAT_MS = 2000;
const MIN_GAP_MS = 250;

/** Runs `work`, and tells a client that asked for it how the work is going. */
export async function withProgress<T>(
  context: Context,
  { mcpReq }: ServerContext,
  catalog: Catalog,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return work(context);
  let message = translate(msg`Working`, catalog);
  let sentAt = -Infinity;
  function send(): void {
    if (progressToken === undefined || performance.now() - sentAt < MIN_GAP_MS) return;
    sentAt = performance.now();
    // `progress` must keep rising through all of a call's stages, so it holds a timestamp. The real counts are in the message.
    const params = { progressToken, progress: Math.round(sentAt), message };
    mcpReq
      .notify({ method: "notifications/progress", params })
      .catch((error: unknown) => context.interaction.notice(`Progress could not be sent: ${messageOf(error)}`));
  }
  function progress(label: string, done: number, total: number): void {
    message = `${label}: ${done} of ${total}`;
    send();
  }
  const heartbeat = setInterval(send, HEARTBEAT_MS);
  try {
    return await work(contextWith(context, { interaction: { ...context.interaction, progress } }));
  } finally {
    clearInterval(heartbeat);
  }
}
