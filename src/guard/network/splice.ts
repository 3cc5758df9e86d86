import type { Socket } from "node:net";
import type { Duplex, Transform } from "node:stream";
import type { Route, Router } from "./router.js";

const READ_BYTES = 512 * 1024;

/** Pipes two connections into each other until both end, allowing half-close. `filter` transforms what the server sends. */
export function splice(client: Duplex, server: Duplex, filter?: Transform): void {
  if (client.destroyed) {
    server.destroy();
    return;
  }
  client.allowHalfOpen = true;
  server.allowHalfOpen = true;
  client.pipe(server);
  (filter ? server.pipe(filter) : server).pipe(client);
  client.on("error", () => server.destroy());
  server.on("error", () => client.destroy());
  client.once("close", () => client.readableEnded || server.destroy());
  server.once("close", () => server.readableEnded || client.destroy());
}

/** The fast path for downloads. Reusing one read buffer, instead of allocating one for each read, saves a third of the time. */
export async function passThrough(client: Duplex, router: Router, route: Route): Promise<void> {
  if (route.proxy !== undefined) return splice(client, await router.dial(route));
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  let server: Socket | undefined;
  // Reading stops until the client has taken these bytes, since the next ones overwrite them.
  const callback = (length: number): boolean => {
    client.write(buffer.subarray(0, length), () => server?.resume());
    return false;
  };
  server = await router.dial(route, { onread: { buffer, callback } });
  splice(client, server);
}

interface Peeked {
  stream: Duplex;
  /** Undefined if the stream closed before any bytes arrived. */
  bytes: Buffer | undefined;
}

/** The first bytes to arrive on any of the streams, without consuming them. Undefined if none arrive within `waitMs`. */
export function peek(streams: readonly Duplex[], waitMs?: number): Promise<Peeked | undefined> {
  return new Promise((resolve) => {
    const cleanUps: (() => void)[] = [];
    const finish = (peeked: Peeked | undefined): void => {
      for (const cleanUp of cleanUps) cleanUp();
      resolve(peeked);
    };
    if (waitMs !== undefined) {
      const timer = setTimeout(finish, waitMs, undefined);
      cleanUps.push(() => clearTimeout(timer));
    }
    for (const stream of streams) {
      const look = (): void => {
        const bytes: Buffer | null = stream.read();
        if (bytes === null) return;
        stream.unshift(bytes);
        finish({ stream, bytes });
      };
      const giveUp = (): void => finish({ stream, bytes: undefined });
      stream.on("readable", look).on("end", giveUp).on("close", giveUp);
      cleanUps.push(() => stream.off("readable", look).off("end", giveUp).off("close", giveUp));
      if (stream.destroyed) queueMicrotask(giveUp);
    }
  });
}
