// The gateway's events. A browser opens at most six connections to a server, so one tab listens and tells the others.

import { request } from "./api.js";
import { announce } from "./news.js";

const RETRY_MS = 1000;
const NAME = "skillmoat-events";

type Tell = (topic: string, detail?: unknown) => void;

async function relayEvents(tell: Tell, signal: AbortSignal): Promise<void> {
  // EventSource can't send a token.
  const reader = (await request("events", { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    const frames = (unread + part.value).split("\n\n");
    unread = frames.pop() ?? "";
    for (const frame of frames) {
      const [, topic, data = "{}"] = /^event: (.*)\ndata: (.*)/.exec(frame) ?? [];
      if (topic) tell(topic, JSON.parse(data));
    }
  }
}

async function listen(tell: Tell, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    try {
      await relayEvents(tell, signal);
    } catch {
      if (signal.aborted) return;
      tell("offline");
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Announces the gateway's events, and `offline` between connections, until the returned function is called. */
export function followEvents(): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  const tabs = new BroadcastChannel(NAME);
  tabs.onmessage = ({ data }: MessageEvent<[string, unknown]>): void => announce(...data);
  const tellAll: Tell = (topic, detail) => {
    announce(topic, detail);
    if (!signal.aborted) tabs.postMessage([topic, detail]);
  };
  // The lock passes to another tab when this one closes. Web Locks need a secure context, so over plain HTTP to another machine
  // each tab listens for itself.
  if (isSecureContext) navigator.locks.request(NAME, { signal }, () => listen(tellAll, signal)).catch(() => undefined);
  else void listen(announce, signal);
  return () => {
    stopping.abort();
    tabs.close();
  };
}
