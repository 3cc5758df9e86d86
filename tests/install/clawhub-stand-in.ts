import { createHash } from "node:crypto";
import { zipSync } from "fflate";
import { answer, serve } from "../support/http-server.js";

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");
export const zipOf = (files) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)]))));

/** ClawHub's read routes, written from its documented protocol. `faults[route]` holds one-off answers, used up in order. */
export async function clawhubStandIn() {
  const skills = new Map();
  const faults = {};
  const row = ([slug, versions]) => ({
    slug,
    displayName: slug,
    summary: `About ${slug}`,
    ownerHandle: "acme",
    version: versions.at(-1).version,
  });

  function respond(response, url) {
    const [, top, named, part, pinned] = url.pathname.replace("/api/v1", "").split("/");
    const query = Object.fromEntries(url.searchParams);
    const route = part ?? (named ? "detail" : top);
    const fault = faults[route]?.shift();
    if (fault) return fault(response);
    if (route === "search")
      return answer(response, 200, { results: [...skills].filter(([slug]) => slug.includes(query.q)).map(row) });
    if (route === "skills") {
      const at = Number(query.cursor ?? 0);
      return answer(response, 200, {
        items: [...skills].slice(at, at + 1).map(row),
        nextCursor: at + 1 < skills.size ? `${at + 1}` : null,
      });
    }
    const slug = named ?? query.slug;
    const wanted = pinned ?? query.version;
    const found = skills.get(slug)?.findLast(({ version }) => wanted === undefined || version === wanted);
    if (found === undefined) return answer(response, 404, "Skill not found");
    const { version, files, status } = found;
    if (route === "detail")
      return answer(response, 200, { skill: { slug }, latestVersion: { version }, owner: { handle: "acme" } });
    if (route === "download") return answer(response, 200, zipOf({ ...files, "_meta.json": JSON.stringify({ slug, version }) }));
    if (route === "versions") {
      return answer(response, 200, {
        version: { version, files: Object.entries(files).map(([path, text]) => ({ path, sha256: sha256(text) })) },
      });
    }
    const security = { status, checkedAt: 1_700_000_000_000, signals: { virusTotal: { status } } };
    return answer(response, 200, {
      schema: "clawhub.skill.verify.v1",
      ok: status === "clean",
      decision: status === "clean" ? "pass" : "fail",
      reasons: [],
      security,
    });
  }

  return {
    ...(await serve((_request, response, url) => respond(response, url))),
    publish(slug, version, files, status = "clean") {
      const release = { version, files, status };
      skills.set(slug, [...(skills.get(slug) ?? []), release]);
      return release;
    },
    fail(route, ...answers) {
      faults[route] = answers.map((each) => (typeof each === "function" ? each : (response) => answer(response, ...each)));
    },
  };
}
