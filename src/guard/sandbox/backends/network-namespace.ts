// An empty network for one bubblewrap sandbox, whose only listeners are held by this process.
//
// A helper creates the namespace, listens in it, and passes its sockets to this process. Connections made inside then arrive
// here, with no relay in between. The sandbox joins the namespace through nsenter, and has no privileges in it.

import type { Socket as DatagramSocket } from "node:dgram";
import type { Server, Socket } from "node:net";
import { runChild } from "../../../core/base/child-process.js";
import { findMachineProgram } from "../profile/machine-programs.js";
import type { BackendMachine, Egress, Mount } from "../profile/profile.js";
import { AS_NAMESPACE_ROOT, type HeldNamespaces, holdNamespaces } from "./held-namespaces.js";
import { PROXY_PORT, refuseIfNeeded } from "./proxy-settings.js";

const START_TIMEOUT_MS = 30_000;
const FIX = 'Install util-linux and allow user namespaces, or set agents.defaults.sandbox.backend to "docker" or "podman".';

const ISOLATION = [...AS_NAMESPACE_ROOT, "--unshare-net", "--cap-add", "CAP_NET_BIND_SERVICE", "--cap-add", "CAP_NET_ADMIN"];

/** A port that can't be bound is skipped: clients that obey the proxy variables still work. */
const HELPER = `
const send = (message, handle) => new Promise((sent) => process.send(message, handle, sent));
const handOver = (name, socket) => new Promise((done) => {
  socket.on("error", done).on("listening", () => send(name, socket).then(done));
});
(async () => {
  try { require("fs").writeFileSync("/proc/sys/net/ipv4/tcp_max_tw_buckets", "0"); process.send("reusable"); } catch {}
  for (const port of process.argv.slice(1)) await handOver(port, require("net").createServer().listen(port, "0.0.0.0"));
  await handOver("names", require("dgram").createSocket("udp4").bind(53, "127.0.0.1"));
  process.on("message", () => {}).send(process.pid);
})();`;

type Listener = Server | DatagramSocket;

/** The command that is currently using the listeners. */
interface Tenant {
  egress: Egress | undefined;
}

export interface NetworkNamespace extends HeldNamespaces {
  tenant: Tenant;
  /** Whether a closed connection frees its port at once, so that a command leaves nothing behind in it. */
  isReusable: boolean;
}

function serveNames(socket: DatagramSocket, tenant: Tenant): void {
  socket.on("message", async (query, from) => {
    const { egress } = tenant;
    const answer = await egress?.answerQuery(query);
    if (answer !== undefined && tenant.egress === egress) socket.send(answer, from.port, from.address, () => undefined);
  });
}

function servePort(server: Server, port: number, tenant: Tenant): void {
  server.on("connection", (socket: Socket) => {
    const { egress } = tenant;
    socket.setNoDelay();
    if (egress === undefined) socket.destroy();
    else if (port === PROXY_PORT) egress.acceptProxied(socket);
    else egress.acceptDirect(socket, socket.localAddress ?? "", port);
  });
}

/**
 * Undefined if no namespace can be made and the command has no allowed hosts. `outer` is the command prefix that enters the
 * parent namespaces.
 */
export async function openNetworkNamespace(
  bubblewrap: string,
  egress: Egress,
  machine: BackendMachine,
  mounts: readonly Mount[],
  outer: readonly string[],
): Promise<NetworkNamespace | undefined> {
  const nsenter = findMachineProgram("nsenter", machine.env, mounts);
  if (nsenter === undefined) return refuseIfNeeded(egress, "bubblewrap", "nsenter is not on PATH", FIX);
  const tenant: Tenant = { egress };
  const listeners: Listener[] = [];
  let namespaces: HeldNamespaces | undefined;
  let isReusable = false;
  const close = (): void => {
    tenant.egress = undefined;
    for (const listener of listeners) listener.close();
    namespaces?.close();
  };
  const ports = [...new Set([PROXY_PORT, ...egress.ports])].map(String);
  const { stderr } = await runChild({
    argv: [...outer, bubblewrap, ...ISOLATION, process.execPath, "-e", HELPER, ...ports],
    cwd: "/",
    env: {},
    timeoutMs: START_TIMEOUT_MS,
    onMessage(message, handle): void {
      if (message === "reusable") isReusable = true;
      else if (typeof message === "number") {
        namespaces = holdNamespaces(nsenter, message, outer.length > 0 ? ["user", "net", "mnt"] : ["user", "net"]);
        process.kill(message, "SIGKILL");
      } else {
        const listener = handle as Listener;
        // The command keeps this process alive while it runs, and an idle namespace must not.
        listener.unref();
        listeners.push(listener.on("error", () => undefined));
        if (message === "names") serveNames(listener as DatagramSocket, tenant);
        else servePort(listener as Server, Number(message), tenant);
      }
    },
  });
  if (namespaces !== undefined) return { enter: namespaces.enter, close, tenant, isReusable };
  close();
  return refuseIfNeeded(egress, "bubblewrap", `no network could be made for it (${stderr.split("\n")[0]})`, FIX);
}

// Making a network namespace starts a Node process, which takes longer than the rest of a sandbox. So a server keeps a few for
// reuse. Only commands with no allowed hosts reuse one, so a connection that an earlier command left there gains nothing.
const MAX_SPARES = 8;
const IDLE_MS = 60_000;

const spares = new Map<NetworkNamespace, NodeJS.Timeout>();

export function takeSpare(egress: Egress): NetworkNamespace | undefined {
  const [namespace] = spares.keys();
  if (namespace === undefined) return undefined;
  clearTimeout(spares.get(namespace));
  spares.delete(namespace);
  namespace.tenant.egress = egress;
  return namespace;
}

/** Call it once every process in the namespace has ended. */
export function keepSpare(namespace: NetworkNamespace): void {
  const drop = (): void => {
    spares.delete(namespace);
    namespace.close();
  };
  namespace.tenant.egress = undefined;
  if (namespace.isReusable && spares.size < MAX_SPARES) spares.set(namespace, setTimeout(drop, IDLE_MS).unref());
  else drop();
}
