// Keeps a command's connections to its pod open for the next command. Each exec costs about as much as a whole `kubectl exec`.

import type { Channel } from "./channel.js";

const IDLE_MS = 30_000;

interface Kept<Connection> {
  podName: string;
  connection: Connection;
  expiry: NodeJS.Timeout;
}

export class IdlePool<Connection extends { channel: Channel }> {
  #kept: Kept<Connection>[] = [];

  /** Takes the oldest connection, since a pod's first relay holds the fixed ports, which later relays could not bind. */
  take(podName: string): Connection | undefined {
    const candidates = this.#kept.filter((kept) => kept.podName === podName && kept.connection.channel.isOpen());
    const [oldest] = candidates.sort((a, b) => a.connection.channel.openedAt - b.connection.channel.openedAt);
    if (oldest === undefined) return undefined;
    this.#forget(oldest);
    oldest.connection.channel.socket.ref();
    return oldest.connection;
  }

  /** An idle connection does not keep this process alive. */
  keep(podName: string, connection: Connection): void {
    const expiry = setTimeout(() => {
      this.#forget(kept);
      connection.channel.close();
    }, IDLE_MS).unref();
    const kept = { podName, connection, expiry };
    connection.channel.socket.unref();
    this.#kept.push(kept);
  }

  #forget(kept: Kept<Connection>): void {
    clearTimeout(kept.expiry);
    this.#kept = this.#kept.filter((other) => other !== kept);
  }
}
