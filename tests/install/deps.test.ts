import fs from "node:fs";
import { expect, test } from "vitest";
import { answer, serve } from "../support/http-server.js";
import { skillMd } from "../support/world.js";
import { sha256, zipOf } from "../support/zip.js";
import { CRITICAL, installWorld } from "./support.js";

function needing(install, body = "Hi") {
  const header = `metadata: ${JSON.stringify({ openclaw: { requires: { bins: ["notes-cli"] }, install } })}`;
  const world = installWorld({ files: { "ws/skills/notes/SKILL.md": skillMd("notes", header, body) } });
  for (const manager of ["npm", "uv"])
    world.write({ [`bin/${manager}`]: `#!/bin/sh\necho ${manager} "$@" >> ${world.at("ran")}\n` });
  return world;
}

async function approved(world) {
  const asked = await world.run("skills", "deps", "notes");
  expect(asked.status).toBe(4);
  expect([fs.existsSync(world.at("ran")), fs.existsSync(`${world.stateDir}/tools`)]).toEqual([false, false]);
  world.json("approvals", "resolve", asked.json.approvalId, "allow-once");
  return world.run("skills", "deps", "notes");
}

test("the best installer runs once, and only after an approval", async () => {
  const world = needing([
    { kind: "node", package: "notes-cli" },
    { kind: "uv", package: "notes-cli" },
    { kind: "brew", formula: "x", os: ["plan9"] },
  ]);
  expect((await approved(world)).status).toBe(0);
  expect(world.read("ran")).toBe("uv tool install notes-cli\n");
  expect(world.json("skills", "deps", "notes", "--id", "node", "--dry-run").steps[0].step).toBe(
    "npm install -g --ignore-scripts notes-cli",
  );
  world.write({ "bin/notes-cli": "#!/bin/sh\n" });
  expect(world.json("skills", "deps", "notes").steps).toEqual([]);
});

test.each([
  ["critical_findings", { kind: "node", package: "x" }, CRITICAL],
  ["invalid_install_spec", { kind: "node", package: "--registry=x" }],
  ["invalid_install_spec", { kind: "uv", package: "../x" }],
  ["checksum_missing", { kind: "download", url: "https://v.invalid/t" }],
  ["path_escapes", { kind: "download", url: "https://v.invalid/t", sha256: sha256(""), targetDir: "~/.ssh" }],
])("%s asks for no approval: %j", (code, spec, body) => {
  const world = needing([spec], body);
  expect([world.json("skills", "deps", "notes").error.code, world.json("approvals", "list").pending]).toEqual([code, []]);
});

test.each([
  { kind: "node", package: "notes-cli" },
  { kind: "download", url: "https://v.invalid/t", sha256: sha256("") },
])("where commands are denied, so is a $kind spec", async (spec) => {
  const world = needing([spec]);
  world.json("config", "set", "tools.exec.security", "deny");
  expect([(await world.run("skills", "deps", "notes")).status, world.json("approvals", "list").pending]).toEqual([3, []]);
});

test("a download is unpacked only if its checksum holds", async () => {
  const zip = zipOf({ "tool-1/bin/notes-cli": "program" });
  const server = await serve((_request, response) => answer(response, 200, zip));
  const spec = { kind: "download", url: `${server.url}/tool.zip`, stripComponents: 1 };
  const [wrong, right] = [needing([{ ...spec, sha256: sha256("other") }]), needing([{ ...spec, sha256: sha256(zip) }])];
  expect([(await approved(wrong)).json.error.code, fs.existsSync(`${wrong.stateDir}/tools`)]).toEqual(["hash_mismatch", false]);
  expect((await approved(right)).status).toBe(0);
  expect(right.read("home/.skillmoat/tools/notes/bin/notes-cli")).toBe("program");
});

test("an installer still runs where the skill's packages can't be had", async () => {
  const world = needing([{ kind: "go", module: "example.invalid/notes-cli" }]);
  world.write({ "bin/go": "#!/bin/sh\n", "ws/skills/notes/requirements.txt": "absent" });
  world.env.PIP_NO_INDEX = "1";
  const { approvalId } = (await world.run("skills", "deps", "notes")).json;
  world.json("approvals", "resolve", approvalId, "allow-once");
  expect((await world.run("skills", "deps", "notes")).json).toMatchObject({
    status: "failed",
    steps: [{ status: "ran", exitCode: 0 }],
    environment: { status: "failed" },
  });
});
