import http from "node:http";
import { onTestFinished } from "vitest";

/** A server on loopback for the current test. `handle(request, response, url)` answers; `requests` records what came. */
export async function serve(handle) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const url = new URL(request.url, "http://127.0.0.1");
    const body = Buffer.concat(await request.toArray());
    requests.push({ method: request.method, url, headers: request.headers, body, at: Date.now() });
    handle(request, response, url);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export function answer(response, status, body, headers = {}) {
  response.writeHead(status, headers).end(typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body));
}
