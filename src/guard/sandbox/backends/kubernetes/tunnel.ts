// Brings a pod's connections to the proxy, over the exec channel. The listeners run in the `files` container, which shares the
// sandbox's loopback.

import { randomInt } from "node:crypto";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import type { Egress } from "../../profile/profile.js";
import { refuseIfNeeded } from "../proxy-settings.js";
import { relayArguments, serveRelay } from "../relay.js";
import { type Channel, openChannel } from "./channel.js";
import type { Pod } from "./pods.js";
import { netcatCarrier, netcatRelay } from "./scripts.js";

const START_TIMEOUT_MS = 60_000;
const CLOSE_TIMEOUT_MS = 2000;
const MAX_CARRIERS = 64;
const FIX = "Use an image that has Node, such as the one that `skillmoat sandbox build` makes.";

export interface Tunnel {
  /** The port in the pod that the proxy variables point to. */
  port: number;
  channel: Channel;
  /** Where its connections go. While undefined, as between two commands, new connections are closed. */
  egress: Egress | undefined;
}

/** If the relay does not start, this throws for a command with allowed hosts, and returns undefined for any other. */
export async function openTunnel(pod: Pod, egress: Egress): Promise<Tunnel | undefined> {
  let tunnel: Tunnel | undefined;
  const current: Egress = {
    ...egress,
    acceptProxied: (socket) => (tunnel?.egress ? tunnel.egress.acceptProxied(socket) : socket.destroy()),
    acceptDirect: (socket, address, port) =>
      tunnel?.egress ? tunnel.egress.acceptDirect(socket, address, port) : socket.destroy(),
    answerQuery: async (query) => tunnel?.egress?.answerQuery(query),
  };
  const { channel, ready } = pod.record.hasNode ? await throughNode(pod, current) : await throughNetcat(pod, current);
  const port = await whenReady(channel, ready);
  if (port === undefined) return refuseIfNeeded(egress, "kubernetes", "its relay did not start", FIX);
  tunnel = { port, channel, egress };
  return tunnel;
}

/** Waits for the relay to end, so that the next one finds its ports free. */
export async function closeTunnel({ channel }: Tunnel): Promise<void> {
  const patience = setTimeout(channel.close, CLOSE_TIMEOUT_MS);
  channel.stdin.end();
  await channel.ended;
  clearTimeout(patience);
}

interface StartingRelay {
  channel: Channel;
  /** Resolves to the relay's port. */
  ready: Promise<number>;
}

/** The relay's port, or undefined where it ends or stalls first. */
async function whenReady(channel: Channel, ready: Promise<number>): Promise<number | undefined> {
  channel.stderr.resume();
  const deadline = setTimeout(channel.close, START_TIMEOUT_MS);
  return Promise.race([ready, channel.ended.then(() => undefined)]).finally(() => clearTimeout(deadline));
}

async function throughNode(pod: Pod, egress: Egress): Promise<StartingRelay> {
  const channel = await openChannel(pod, "files", ["node", ...relayArguments(egress)]);
  const served = serveRelay(channel.stdout, channel.stdin, egress);
  void channel.ended.then(served.close);
  return { channel, ready: served.ready };
}

/**
 * For an image without Node. Each connection needs an exec of its own, and there is no DNS, so clients need the proxy variables.
 */
async function throughNetcat(pod: Pod, egress: Egress): Promise<StartingRelay> {
  const proxyPort = randomInt(61_100, 65_000);
  const directPorts = egress.hasHosts ? egress.ports : [];
  const channel = await openChannel(pod, "files", ["/bin/sh", "-c", netcatRelay(proxyPort, directPorts)]);
  const carriers = new Set<Channel>();
  const carry = async (processId: string, port: number): Promise<void> => {
    const carrier = await openChannel(pod, "files", ["/bin/sh", "-c", netcatCarrier(processId)]);
    carriers.add(carrier);
    void carrier.ended.then(() => carriers.delete(carrier));
    if (!channel.isOpen() || carriers.size > MAX_CARRIERS) return carrier.close();
    const socket = Duplex.from({ readable: carrier.stdout, writable: carrier.stdin }).on("close", carrier.close);
    if (port === proxyPort) egress.acceptProxied(socket);
    else egress.acceptDirect(socket, "127.0.0.1", port);
  };
  const ready = new Promise<number>((resolve) => {
    createInterface({ input: channel.stdout }).on("line", (line) => {
      const [, processId, port] = /^(\d+) (\d+)$/.exec(line) ?? [];
      if (line === "ready") resolve(proxyPort);
      // If this fails, the client is left waiting, as it would be after a lost packet.
      else if (processId && [proxyPort, ...directPorts].includes(Number(port)))
        carry(processId, Number(port)).catch(() => undefined);
    });
  });
  void channel.ended.then(() => {
    for (const carrier of carriers) carrier.close();
  });
  return { channel, ready };
}
