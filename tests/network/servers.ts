// TLS servers on loopback, under names that only a test's own config knows.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { onTestFinished } from "vitest";
import { newAuthority, newServerIdentity } from "../../src/guard/network/certificates.js";
import { sandboxWorld } from "../sandbox/world.js";

export const KEY = "sk-real/9f8e7d6c5b4a+39281706f5e4";

export async function listening(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => socket.destroy())));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}

/** A sandbox world with the skill `demo`, which trusts a private authority as a company's machine would. */
export async function networkWorld(options = {}) {
  const authority = await newAuthority();
  const world = sandboxWorld({ ...options, files: { "ca.pem": authority.cert, "work/": "", ...options.files } });
  world.env.NODE_EXTRA_CA_CERTS = world.at("ca.pem");
  const addresses = {};
  const run = async (...args) => (await world.start(["--json", ...args], { stdio: ["ignore", "pipe", "pipe"] }).done).json;
  const point = (host, port) => {
    addresses[host] = `127.0.0.1:${port}`;
    const set = world.cli(["config", "set", "network.addresses", JSON.stringify(addresses)]);
    if (set.status !== 0) throw new Error(set.stderr);
  };
  return Object.assign(world, {
    authority,
    run,
    point,
    /** Shell text for the skill `demo`. */
    demo: (script, ...flags) => run("exec", "--skill", "demo", ...flags, "--command", script),
    grant: (...hosts) => world.json("skills", "grant", "demo", ...hosts.flatMap((host) => ["--allow-host", host])),
    setKey: (flags, value = KEY) => world.cli(["--json", "secrets", "set", "demo", ...flags], { input: value }).json,
    /** Serves `name` on 443 and 80. `requests` holds what came by either. */
    async site(name, handle = (_request, response) => response.end(`hello from ${name}`), { issuer = authority } = {}) {
      const requests = [];
      const listener = (request, response) => {
        requests.push({ url: request.url, headers: request.headers, secure: request.socket.encrypted === true });
        handle(request, response);
      };
      const identity = await newServerIdentity(issuer, name);
      const server = https.createServer(identity, listener);
      point(`${name}:443`, await listening(server));
      const plainPort = await listening(http.createServer(listener));
      point(`${name}:80`, plainPort);
      return { requests, server, identity, plainPort };
    },
  });
}
