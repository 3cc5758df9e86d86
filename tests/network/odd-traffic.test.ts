// What the proxy does with clients and servers that are unusual, slow or abrupt. It runs in this process, so a crash fails the run.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { expect, it, onTestFinished, vi } from "vitest";
import { newAuthority } from "../../src/guard/network/certificates.js";
import { openEgress } from "../../src/guard/network/egress.js";
import { KEY, listening } from "./servers.js";

const PATIENCE = { timeout: 20_000 };
const request = (path, ...headers) => [`GET ${path} HTTP/1.1`, "Host: a.invalid", ...headers, "", ""].join("\r\n");
const UPGRADE = request("/socket", "Connection: Upgrade", "Upgrade: websocket");

/** A proxy that leads a.invalid to `server`, and a way to connect to it as a client that knows of no proxy. */
async function proxyTo(server, { port = 80, key } = {}) {
  const host = `a.invalid:${port}`;
  const open = new Set();
  server.on("connection", (socket) => open.add(socket.once("close", () => open.delete(socket))));
  const fixedAddresses = new Map([[host, { name: "127.0.0.1", port: await listening(server) }]]);
  const keys = key === undefined ? [] : [{ placeholder: "skillmoat_placeholder_0", value: key, hosts: [host] }];
  const reports = [];
  const policy = { hosts: [host], privateHosts: [], fixedAddresses, keys };
  const egress = openEgress(policy, key && (await newAuthority()), (connection) => reports.push(connection));
  onTestFinished(() => egress.close());
  const front = await listening(net.createServer((socket) => egress.acceptDirect(socket, "a.invalid", port)));
  const connect = () => net.connect(front, "127.0.0.1").on("error", () => undefined);
  /** Resolves with all that came back before the connection closed. */
  const send = (bytes) => {
    const chunks = [];
    const socket = connect().on("data", (chunk) => chunks.push(chunk));
    socket.write(bytes);
    return new Promise((resolve) => socket.once("close", () => resolve(Buffer.concat(chunks).toString("latin1"))));
  };
  return { egress, reports, open, connect, send };
}

const echoingPaths = () => http.createServer((request, response) => response.end(`<${request.url}>`));

it.each([
  ["a WebSocket", UPGRADE],
  ["HTTP/2", request("/next", "Connection: Upgrade, close", "Upgrade: h2c")],
  ["a tunnel", "CONNECT a.invalid:80 HTTP/1.1\r\n\r\n"],
])("answers a request for %s after the one before it", PATIENCE, async (_name, second) => {
  const { send } = await proxyTo(echoingPaths());
  expect(await send(request("/first") + second)).toMatch(/<\/first>HTTP\/1.1 [24]00/);
});

it("answers pipelined requests in turn, over one connection to the server", PATIENCE, async () => {
  const { send, egress, reports } = await proxyTo(echoingPaths());
  const paths = Array.from({ length: 30 }, (_, index) => `/${index}`);
  const answer = await send(paths.map((path) => request(path)).join("") + request("/last", "Connection: close"));
  expect(answer.match(/(?<=<)[^>]+/g)).toEqual([...paths, "/last"]);
  await egress.close();
  expect(reports).toHaveLength(1);
});

it("drops a client that pipelines without end", PATIENCE, async () => {
  const { send } = await proxyTo(http.createServer(() => undefined));
  expect(await send(request("/").repeat(2000))).toBe("");
});

it("leaves no connection to the server open for a client that has gone", PATIENCE, async () => {
  let arrived = 0;
  const server = http.createServer(() => arrived++);
  server.on("upgrade", (_request, socket) => ++arrived && socket.resume().on("end", () => socket.end()));
  const { connect, open } = await proxyTo(server);
  const clients = [request("/"), UPGRADE].map((text) => {
    const socket = connect();
    socket.write(text);
    return socket;
  });
  await vi.waitFor(() => expect(arrived).toBe(2), PATIENCE);
  for (const socket of clients) socket.resetAndDestroy();
  await vi.waitFor(() => expect(open.size).toBe(0), PATIENCE);
});

it("passes on a long refusal of a WebSocket", PATIENCE, async () => {
  const page = "x".repeat(20_000_000);
  const { send } = await proxyTo(http.createServer((_request, response) => response.writeHead(403).end(page)));
  expect((await send(UPGRADE)).match(/x+/g).join("").length).toBe(page.length);
});

it.each(["reads on", "hangs up"])(
  "lets a client finish an upload that the server refuses early, and %s",
  PATIENCE,
  async (then) => {
    const refusal = "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n";
    const server = net.createServer((socket) =>
      socket.once("data", () => socket[then === "reads on" ? "write" : "end"](refusal)),
    );
    const socket = (await proxyTo(server)).connect();
    const size = 50_000_000;
    socket.write(request("/", `Content-Length: ${size}`).replace("GET", "PUT"));
    // As Python's clients do, it reads only once all is sent.
    await new Promise((resolve) => socket.write(Buffer.alloc(size), resolve));
    expect(String((await once(socket, "data"))[0])).toContain("413");
  },
);

it("sends a POST without a body as one, and not in chunks", PATIENCE, async () => {
  const { send } = await proxyTo(http.createServer(({ headers }, response) => response.end(JSON.stringify(headers))));
  expect(await send(request("/", "Connection: close").replace("GET", "POST"))).not.toContain("chunked");
});

it.each([
  ["AMQP", "AMQP\0\0\x09\x01"],
  ["MongoDB, whose length is a letter", "H\x01\0\0\x01\0\0\0"],
  ["MongoDB, whose length is the first byte of TLS", "\x16\x01\0\0\x01\0\0\0"],
  ["Redis", "PING\r\n"],
])("carries %s on a port of its own", PATIENCE, async (_name, greeting) => {
  const echo = net.createServer((socket) => socket.once("data", (bytes) => socket.end(bytes)));
  expect(await (await proxyTo(echo, { port: 5672 })).send(greeting)).toBe(greeting);
});

it.each(["", "\r\n"])("checks the Host on a port of its own too, after %j", PATIENCE, async (start) => {
  const { send } = await proxyTo(echoingPaths(), { port: 8080 });
  expect(await send(start + request("/").replace("a.invalid", "b.invalid"))).toContain("named another host");
});

it.each([
  "HTTP/1.1 099 Low\r\n\r\n",
  "HTTP/1.1 200 O\x01K\r\nContent-Length: 0\r\n\r\n",
  "HTTP/1.1 200 OK\r\nTrailer: x\r\nContent-Length: 0\r\n\r\n",
  "HTTP/1.1 101 Unasked\r\nConnection: Upgrade\r\nUpgrade: other\r\n\r\n",
  "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 5\r\n\r\nplain",
  "HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nshort",
  "no HTTP at all",
  "",
])("ends the connection after the answer %j", PATIENCE, async (text) => {
  const server = net.createServer((socket) => socket.once("data", () => socket.end(text)));
  const { send, open } = await proxyTo(server, { key: KEY });
  await send(request("/", "Connection: close"));
  await vi.waitFor(() => expect(open.size).toBe(0), PATIENCE);
});

it("leaves an answer whole where the key is too short to be told from ordinary text", PATIENCE, async () => {
  const { send } = await proxyTo(
    http.createServer((_request, response) => response.end("front on")),
    { key: "on" },
  );
  expect(await send(request("/", "Connection: close"))).toMatch(/\r\nContent-Length: 8\r\n.*front on$/s);
});

it("says why a client with its own list of authorities failed", PATIENCE, async () => {
  const { connect, reports } = await proxyTo(net.createServer(), { port: 443, key: KEY });
  await once(tls.connect({ socket: connect(), servername: "a.invalid", ALPNProtocols: ["h2"] }), "error");
  await vi.waitFor(
    () => expect(reports).toMatchObject([{ outcome: "failed", reason: expect.stringContaining("--reveal") }]),
    PATIENCE,
  );
});

it("reports a connection that was still being made when the command ended, and ends it", PATIENCE, async () => {
  const silent = net.createServer((socket) => socket.resume());
  const host = "127.0.0.1:9";
  const outboundProxy = { address: `http://127.0.0.1:${await listening(silent)}` };
  const reports = [];
  const policy = { hosts: [host], privateHosts: [host], fixedAddresses: new Map(), keys: [], outboundProxy };
  const egress = openEgress(policy, undefined, (connection) => reports.push(connection));
  const front = await listening(net.createServer((socket) => egress.acceptDirect(socket, "127.0.0.1", 9)));
  net
    .connect(front, "127.0.0.1")
    .on("error", () => undefined)
    .write("\0");
  const [socket] = await once(silent, "connection");
  const closed = once(socket, "close");
  await egress.close();
  expect(reports).toMatchObject([{ host, outcome: "failed", reason: expect.stringContaining("no answer") }]);
  await closed;
});

it.each([
  "CONNECT b.invalid:443 HTTP/1.1\r\n\r\n",
  "CONNECT nonsense HTTP/1.1\r\n\r\n",
  UPGRADE.replace("/socket", "http://a.invalid/socket"),
])("frees the connection of a client that went on sending after %j", PATIENCE, async (text) => {
  const { egress } = await proxyTo(echoingPaths());
  const front = net.createServer((socket) => egress.acceptProxied(socket));
  const client = net.connect(await listening(front), "127.0.0.1").resume();
  client.write(`${text}early bytes`);
  const [socket] = await once(front, "connection");
  await once(socket, "close");
  expect(client.bytesRead).toBeGreaterThan(0);
});
