import { answer, serve } from "../support/http-server.js";
import { startHub } from "../support/hub.js";

/**
 * A real hub behind a proxy, which stands in only for what a sound hub never does. `fail(route, ...answers)` sets
 * one-off answers, used up in order; a function among them gets the response and the hub's own JSON.
 */
export async function faultyRegistry(options) {
  const hub = await startHub(options);
  const faults = {};
  const registry = {
    ...hub,
    upstream: hub.url,
    fail(route, ...answers) {
      faults[route] = answers.map((each) => (typeof each === "function" ? each : (response) => answer(response, ...each)));
    },
  };
  const proxy = await serve(async (request, response, url) => {
    const [, top, named, part] = url.pathname.replace("/api/v1", "").split("/");
    const fault = faults[part ?? (named ? "detail" : top)]?.shift();
    const { authorization } = request.headers;
    const real = await fetch(registry.upstream + request.url, { headers: authorization ? { authorization } : {} });
    const bytes = Buffer.from(await real.arrayBuffer());
    if (fault) fault(response, real.headers.get("content-type").includes("/json") ? JSON.parse(bytes) : undefined);
    else answer(response, real.status, bytes);
  });
  return Object.assign(registry, proxy);
}
