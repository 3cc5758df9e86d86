import { announce, request } from "./api.js";

const RETRY_MS = 2000;

async function relayEvents(signal: AbortSignal): Promise<void> {
  // EventSource can't send a token.
  const reader = (await request("events", { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    const frames = (unread + part.value).split("\n\n");
    unread = frames.pop() ?? "";
    for (const frame of frames) {
      const [, topic, data = "{}"] = /^event: (.*)\ndata: (.*)/.exec(frame) ?? [];
      if (topic) announce(topic, JSON.parse(data));
    }
  }
}

/** Announces the gateway's events, and `offline` between connections, until the returned function is called. */
export function followEvents(): () => void {
  const stopping = new AbortController();
  void (async (): Promise<void> => {
    while (!stopping.signal.aborted) {
      await relayEvents(stopping.signal).catch(() => undefined);
      if (!stopping.signal.aborted) announce("offline");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  })();
  return () => stopping.abort();
}
