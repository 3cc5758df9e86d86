import { randomBytes } from "node:crypto";
import { once } from "node:events";
import net, { type AddressInfo } from "node:net";
import type { Egress } from "../profile/profile.js";

export interface LoopbackProxy {
  port: number;
  /** For the proxy variables. It holds the password. */
  address: string;
  close(): void;
}

/** For a sandbox that shares this machine's network. Every local program can reach the port, so it takes a password. */
export async function listenOnLoopback(egress: Egress): Promise<LoopbackProxy> {
  const login = `sandbox:${randomBytes(16).toString("hex")}`;
  const authorization = `Basic ${Buffer.from(login).toString("base64")}`;
  const server = net.createServer({ noDelay: true }, (socket) => egress.acceptProxied(socket, authorization));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { port, address: `http://${login}@127.0.0.1:${port}`, close: () => server.close() };
}
