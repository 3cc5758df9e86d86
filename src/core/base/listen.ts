import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { errnoOf, failure, messageOf } from "./errors.js";

export interface Listening {
  url: string;
  port: number;
  /** Takes no more connections, gives running requests `graceMs` to end, then cuts them. */
  close(graceMs?: number): Promise<void>;
}

const IDLE_SWEEP_MS = 50;

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i.test(host);
}

/** Starts a server. Port 0 takes any free one. */
export async function listen(server: Server, host: string, wantedPort: number): Promise<Listening> {
  try {
    await once(server.listen(wantedPort, host), "listening");
  } catch (error) {
    throw errnoOf(error) === "EADDRINUSE"
      ? failure("port_in_use", `Port ${wantedPort} on ${host} is in use.`, "Stop what uses it, or choose another with --port.")
      : failure("cannot_listen", `Can't listen on ${host}: ${messageOf(error)}.`, "Check the address and the port.");
  }
  const { port } = server.address() as AddressInfo;
  const inUrl = isIPv6(host) ? `[${host}]` : host;
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : inUrl;
  return {
    url: `http://${reachable}:${port}`,
    port,
    async close(graceMs = 5000) {
      // A kept-alive connection becomes idle only after its response is sent, so keep closing idle ones.
      const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
      const cut = setTimeout(() => server.closeAllConnections(), graceMs);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(sweep);
      clearTimeout(cut);
    },
  };
}
