import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { httpRequest, retryDelayMs } from "../../src/core/base/http.js";
import { answer, serve } from "../support/http-server.js";

const get = (url, more = {}) => httpRequest({ url, maxBytes: 1000, ...more });

test.each([
  [{ "retry-after": "2" }, 2000],
  [{ "retry-after": new Date(5000).toUTCString() }, 5000],
  [{ "ratelimit-reset": "3" }, 3000],
  [{ "x-ratelimit-reset": "7" }, 7000],
  [{ "retry-after": "soon" }, undefined],
  [{}, undefined],
])("the wait asked for by %o", (headers, wait) => {
  expect(retryDelayMs(new Headers(headers), 0)).toBe(wait);
});

test("retries are bounded, and a POST gets none", async () => {
  const server = await serve((_request, response) => answer(response, 503, "", { "retry-after": "0" }));
  expect((await get(server.url)).status).toBe(503);
  expect(server.requests).toHaveLength(4);
  await get(server.url, { method: "POST", body: "x" });
  expect(server.requests).toHaveLength(5);
});

test("headers follow a redirect within the origin only", async () => {
  const other = await serve((_request, response) => answer(response, 200, "there"));
  const first = await serve((_request, response, url) =>
    answer(response, 302, "", { location: url.pathname === "/" ? "/next" : other.url }),
  );
  expect(String((await get(first.url, { headers: { authorization: "key" } })).body)).toBe("there");
  expect([...first.requests, ...other.requests].map(({ headers }) => headers.authorization)).toEqual(["key", "key", undefined]);
});

test.each([
  ["response_too_large", (response) => answer(response, 200, gzipSync(Buffer.alloc(50_000)), { "content-encoding": "gzip" })],
  ["too_many_redirects", (response) => answer(response, 302, "", { location: "/" })],
  ["invalid_url", (response) => answer(response, 302, "", { location: "file:///x" })],
  ["unreachable", (response) => response.write("and then silence")],
])("%s", async (code, respond) => {
  const server = await serve((_request, response) => respond(response));
  await expect(get(server.url, { timeoutMs: code === "unreachable" ? 100 : 30_000 })).rejects.toMatchObject({ code });
});
