import { describe, expect, it } from "vitest";
import { answer, serve } from "../support/http-server.js";
import { hasPip, skillWorld, uv, versionsOf, wheel } from "./support.js";

describe.skipIf(!hasPip || !uv).each(["pip", "uv"])("a build with %s", { timeout: 240_000 }, (tool) => {
  it("reaches the index and the host that it keeps its files on, and no other", async () => {
    const wheels = Object.fromEntries(["alpha", "beta", "pip"].map((name) => [name, wheel(name, "1.0")]));
    const serveFiles = (_request, response, { pathname }) => {
      const found = Object.values(wheels).find(({ file }) => pathname === `/${file}`);
      answer(response, found ? 200 : 404, found?.bytes ?? "");
    };
    const files = await serve(serveFiles);
    const stranger = await serve(serveFiles);
    const index = await serve((_request, response, { pathname }) => {
      const { name, file } = wheels[pathname.split("/")[2]];
      const link = `<a href="${name === "beta" ? stranger.url : files.url}/${file}">${file}</a>`;
      answer(response, 200, `<!DOCTYPE html>${link}`, { "content-type": "text/html" });
    });
    const world = skillWorld({}, { withUv: tool === "uv", env: { PIP_INDEX_URL: `${index.url}/simple`, PIP_RETRIES: "0" } });
    const plan = async (name) => (await world.deps("--pip", name, "--dry-run")).json;

    const planned = await plan("alpha");
    expect(planned.error).toBeUndefined();
    expect(versionsOf(planned.environment)).toEqual(["alpha 1.0"]);
    const host = new URL(stranger.url).host;
    expect((await plan("beta")).error.hint).toContain(`${host} is not a package index`);
    expect(stranger.requests).toEqual([]);
    world.setConfig({ network: { indexHosts: [host] } });
    expect(versionsOf((await plan("beta")).environment)).toEqual(["beta 1.0"]);
  });
});
