import { once } from "node:events";
import http from "node:http";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { NODE_PROTOCOL, NODE_ROUTE } from "../../src/agents/nodes/messages.js";
import { newToken } from "../../src/core/base/tokens.js";

export const OPERATOR_TOKEN = "an-operator-token-for-tests-0123456789";

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

/** Sends exactly the headers that it is given, which fetch does not. */
export function send(url, { method = "GET", token, headers = {}, body } = {}) {
  return new Promise((resolve, reject) => {
    const authorization = token ? { authorization: `Bearer ${token}` } : {};
    const request = http.request(url, { method, headers: { ...authorization, ...headers } }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      const json = response.headers["content-type"]?.includes("/json") && text ? JSON.parse(text) : undefined;
      resolve({ status: response.statusCode, headers: response.headers, text, json });
    });
    request.on("error", reject).end(body);
  });
}

/** Starts the world's gateway as a process on a free port. `get` and `post` take what follows `/api/v1/`. */
export async function startGateway(world, { args = [], port = 0, env = { SKILLMOAT_GATEWAY_TOKEN: OPERATOR_TOKEN } } = {}) {
  const process = world.start(["gateway", "--json", "--port", `${port}`, ...args], { env });
  const started = await eventually(() => {
    if (!process.output.stdout.endsWith("\n")) throw new Error(`The gateway did not start: ${process.output.stderr}`);
    return JSON.parse(process.output.stdout);
  });
  if (started.error) throw new Error(started.error.message);
  const api = `${started.url}/api/v1`;
  return {
    ...started,
    ...process,
    get: (route, token = OPERATOR_TOKEN) => send(`${api}/${route}`, { token }),
    post: (route, input = {}, token = OPERATOR_TOKEN) =>
      send(`${api}/${route}`, { method: "POST", token, body: JSON.stringify(input) }),
    /** Collects the event stream into `seen`. */
    async events(token = OPERATOR_TOKEN) {
      const stream = { seen: [], isOpen: true };
      let unread = "";
      const request = http.get(`${api}/events`, { headers: { authorization: `Bearer ${token}` } }, (response) => {
        response.setEncoding("utf8").on("data", (text) => {
          const frames = (unread + text).split("\n\n");
          unread = frames.pop();
          for (const [, topic, data] of frames.map((frame) => /^event: (.*)\ndata: (.*)$/.exec(frame)).filter(Boolean))
            stream.seen.push({ topic, ...JSON.parse(data) });
        });
      });
      for (const ending of ["close", "error"]) request.on(ending, () => (stream.isOpen = false));
      onTestFinished(() => void request.destroy());
      await eventually(() => {
        if (stream.seen.length === 0) throw new Error("The stream is not ready.");
      });
      return stream;
    },
  };
}

/** The official client on a gateway's /mcp. With `reply`, it shows forms. */
export async function connectMcp(gateway, token, { mode = "legacy", reply, options = {} } = {}) {
  const capabilities = reply ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation: { mode }, ...options });
  if (reply) client.setRequestHandler("elicitation/create", reply);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const transport = new StreamableHTTPClientTransport(new URL("/mcp", gateway.url), { requestInit });
  await client.connect(transport);
  onTestFinished(() => client.close());
  await client.listTools();
  return { client, transport, call: async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent };
}

/** Pairs and connects a node that the test speaks for, such as one with another OS. */
export async function scriptedNode(gateway, name, report = {}) {
  const token = newToken("smn");
  const dial = () => {
    const socket = new WebSocket(`${gateway.url}${NODE_ROUTE}?name=${name}`, NODE_PROTOCOL, {
      headers: { authorization: `Bearer ${token}` },
    });
    onTestFinished(() => socket.terminate());
    return socket;
  };
  await once(dial(), "error");
  await gateway.post("nodes/approve", { node: name });
  const socket = dial();
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "report", platform: "darwin", programs: [], skills: [], ...report }));
  await once(socket, "message");
  return { token, socket };
}
