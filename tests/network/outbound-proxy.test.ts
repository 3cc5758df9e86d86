// skillmoat behind a company's or a VPN's proxy.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { httpRequest } from "../../src/core/base/http.js";
import { proxyFor } from "../../src/core/base/outbound-proxy.js";
import { proxyAgent } from "../../src/core/base/proxy-agent.js";
import { newAuthority, newServerIdentity } from "../../src/guard/network/certificates.js";
import { openEgress } from "../../src/guard/network/egress.js";
import { listenOnLoopback } from "../../src/guard/sandbox/backends/seatbelt.js";
import { hostsBehind } from "../../src/supply/environments/index-hosts.js";
import { has } from "../support/parts.js";
import { KEY, listening, networkWorld } from "./servers.js";

function setVariables(variables) {
  for (const name of ["http_proxy", "https_proxy", "all_proxy", "no_proxy"]) {
    vi.stubEnv(name, undefined);
    vi.stubEnv(name.toUpperCase(), variables[name.toUpperCase()]);
  }
  onTestFinished(() => vi.unstubAllEnvs());
}

/** Leads every tunnel to one port, and answers plain requests itself. */
async function startProxy(port) {
  const seen = [];
  const note = ({ method, url, headers }) => seen.push([method, url, headers["proxy-authorization"]]);
  const server = http.createServer((request, response) => note(request) && response.end('{"results":[]}'));
  server.on("connect", (request, socket) => {
    note(request);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(net.connect(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
  });
  return { seen, url: `http://me:p%40ss@127.0.0.1:${await listening(server)}` };
}

/** SOCKS5 without a login, as local VPN clients offer it. */
async function startSocks(port) {
  const seen = [];
  const server = net.createServer(async (socket) => {
    await once(socket, "data");
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, "data");
    seen.push(request.subarray(5, -2).toString());
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    socket.pipe(net.connect(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
  });
  return { seen, url: `socks5://127.0.0.1:${await listening(server)}` };
}

const LOGIN = `Basic ${btoa("me:p@ss")}`;

it("picks the proxy as curl does", () => {
  setVariables({ HTTPS_PROXY: "proxy.invalid:8080", NO_PROXY: "corp.invalid, .lab.invalid" });
  const proxyOf = (name, scheme = "https") => proxyFor({ name, port: 443 }, scheme)?.href;
  expect(proxyOf("a.invalid")).toBe("http://proxy.invalid:8080/");
  expect(["corp.invalid", "git.corp.invalid", "a.lab.invalid", "127.0.0.1"].map((name) => proxyOf(name))).toEqual(
    Array(4).fill(undefined),
  );
  expect(proxyOf("a.invalid", "http")).toBeUndefined();
});

it("takes a tool's own proxy in the variables' place, with the tool's exceptions", () => {
  setVariables({ HTTPS_PROXY: "other.invalid:8080" });
  const tool = { address: "proxy.invalid:8080", exceptions: "Corp.invalid, .lab.invalid" };
  const names = ["corp.invalid", "npm.corp.invalid", "a.lab.invalid", "notcorp.invalid"];
  const proxies = names.map((name) => proxyFor({ name, port: 443 }, "https", tool)?.hostname);
  expect(proxies).toEqual([undefined, undefined, undefined, "proxy.invalid"]);
});

it("sends its own plain requests and WebSockets through the proxy", async () => {
  const server = http.createServer();
  new WebSocketServer({ server }).on("connection", (socket) => socket.send("welcome"));
  const proxy = await startProxy(await listening(server));
  setVariables({ HTTP_PROXY: proxy.url });
  expect((await httpRequest({ url: "http://hub.invalid/a", maxBytes: 100 })).status).toBe(200);
  const socket = new WebSocket("ws://gateway.invalid/", {
    agent: proxyAgent(new URL("http://gateway.invalid"), new URL(proxy.url)),
  });
  expect(String((await once(socket, "message"))[0])).toBe("welcome");
  socket.terminate();
  expect(proxy.seen).toEqual([
    ["GET", "http://hub.invalid/a", LOGIN],
    ["CONNECT", "gateway.invalid:80", LOGIN],
  ]);
});

describe.each([
  ["an HTTP proxy", startProxy],
  ["a SOCKS proxy", startSocks],
])("behind %s", { timeout: 120_000 }, (_name, start) => {
  async function behindProxy() {
    const world = await networkWorld();
    const site = await world.site("api.invalid", (_request, response) => response.end('{"results":[]}'));
    world.json("config", "unset", "network.addresses");
    const proxy = await start(site.server.address().port);
    world.env.HTTPS_PROXY = proxy.url;
    return { world, site, proxy };
  }

  it("reaches a registry, a model and a gateway", async () => {
    const { world, site, proxy } = await behindProxy();
    world.env.SKILLMOAT_GATEWAY_TOKEN = "a-token-for-the-gateway";
    world.json(
      "config",
      "set",
      "model",
      JSON.stringify({ provider: "openai", baseUrl: "https://api.invalid/v1", name: "m", apiKey: "k" }),
    );
    await world.run("skills", "search", "pdf", "--registry", "https://api.invalid");
    await world.start(["agent", "-m", "hello"], { input: "" }).done;
    await world.run("--gateway", "https://api.invalid", "skills", "list");
    const paths = site.requests.map(({ url }) => url).join(" ");
    expect(paths).toMatch(/search.*chat\/completions.*skills/);
    expect(String(proxy.seen[0])).toContain("api.invalid");
  });

  it("learns where an index keeps its files through the tool's own proxy and authority", async () => {
    setVariables({});
    const authority = await newAuthority();
    const page = (_request, response) => response.end('<a href="https://files.invalid/pip-1.0.tar.gz">');
    const index = https.createServer(await newServerIdentity(authority, "index.invalid"), page);
    const proxy = { address: (await start(await listening(index))).url };
    const hostsWith = (authorities) => hostsBehind("https://index.invalid/simple/pip/", { proxy, authorities });
    expect(await hostsWith(authority.cert)).toEqual(["index.invalid:443", "files.invalid:443"]);
    expect(await hostsWith((await newAuthority()).cert)).toEqual(["index.invalid:443"]);
  });

  it.skipIf(!has("bubblewrap", "curl"))("takes a sandbox's connections there, and keeps the proxy's login outside", async () => {
    const { world, site, proxy } = await behindProxy();
    world.setKey(["--env", "DEMO_TOKEN", "--allow-host", "api.invalid"]);
    const result = await world.demo(`curl -sS -H "X-Key: $DEMO_TOKEN" https://api.invalid/; curl -s https://other.invalid/; env`);
    expect(site.requests).toMatchObject([{ headers: { "x-key": KEY } }]);
    expect(proxy.seen).toHaveLength(1);
    expect(result.stdout).not.toContain(new URL(proxy.url).host);
  });
});

it("a proxy on this machine's own loopback, as under Seatbelt, serves only who has its password", async () => {
  const port = await listening(http.createServer((_request, response) => response.end()));
  const fixedAddresses = new Map([["a.invalid:80", { name: "127.0.0.1", port }]]);
  const egress = openEgress({ hosts: ["a.invalid"], privateHosts: [], fixedAddresses, keys: [] }, undefined, () => undefined);
  const proxy = await listenOnLoopback(egress);
  onTestFinished(() => egress.close().then(proxy.close));
  const statusWith = async (login) => {
    const headers = { host: "a.invalid", "proxy-authorization": `Basic ${btoa(login)}` };
    const [response] = await once(
      http.get({ host: "127.0.0.1", port: proxy.port, path: "http://a.invalid/", headers }),
      "response",
    );
    return response.resume().statusCode;
  };
  const { username, password } = new URL(proxy.address);
  expect([await statusWith(`${username}:guess`), await statusWith(`${username}:${password}`)]).toEqual([407, 200]);
});
