import { expect, test } from "vitest";
import { CRITICAL } from "../install/support.js";
import { choose, connectClient, ERAS } from "../mcp/client.js";
import { has } from "../support/parts.js";
import { skillMd } from "../support/world.js";
import { hasNpm, hasPip, INDEX_SETTINGS, skillWorld, startIndex, versionsOf, wheel } from "./support.js";

const BODY = "Run `pip install six` and `npm install -g ms`, then:\n```python\nimport os, helper\nfrom PIL import Image\n```\n";
const FILES = { "SKILL.md": skillMd("tool", "", BODY), "scripts/helper.py": "import yaml\n" };

test.skipIf(!hasPip || !hasNpm || !has("network"))(
  "an agent gets packages from the usual indexes with one decision",
  async () => {
    const world = skillWorld(FILES, { env: INDEX_SETTINGS });
    const { call } = await connectClient(world);
    const wanted = { name: "tool", pip: ["six==1.16.0"], npm: ["ms@2.1.3"] };
    const asked = await call("skill_setup", wanted);
    expect(asked).toMatchObject({ status: "needs_approval" });
    expect((await call("skill_setup", wanted)).approvalId).toBe(asked.approvalId);
    world.json("approvals", "resolve", asked.approvalId, "allow-once");
    // A model may repeat only the name.
    const done = await call("skill_setup", { name: "tool" });
    expect([done.status, versionsOf(done)]).toEqual(["ready", ["ms 2.1.3", "six 1.16.0"]]);
    expect(await call("skill_setup", wanted)).toMatchObject({ status: "ready", approvalId: null });
    const command = `python -c "import six; print(six.__version__)" && node -p 'require("ms")(1000)'`;
    expect((await call("exec", { command, skill: "tool" })).stdout).toBe("1.16.0\n1s\n");
    expect((await call("exec", { command: "npm install -g ms", skill: "tool" })).hint).toContain("already has ms");
  },
);

test.skipIf(!hasPip).each(ERAS)(
  "a person can answer in the client's form (%s), and a no installs nothing",
  async (_era, mode) => {
    const index = await startIndex([wheel("alpha", "1.0")]);
    const world = skillWorld({}, { settings: index.settings });
    const refusing = await connectClient(world, { mode, reply: choose("deny") });
    expect([(await refusing.call("skill_setup", { name: "tool", pip: ["alpha"] })).status, world.status()]).toEqual([
      "denied",
      "none",
    ]);
    const { call, forms } = await connectClient(world, { mode, reply: choose("allow-once") });
    expect((await call("skill_setup", { name: "tool", pip: ["alpha"] })).status).toBe("ready");
    expect(forms.map(({ message }) => message)).toEqual([expect.stringContaining("pip  alpha==1.0")]);
  },
);

test("reading a skill says where it is and what to ask for, and nothing is installed unasked", async () => {
  const world = skillWorld(FILES);
  const { call, callTool } = await connectClient(world);
  const { content, structuredContent } = await callTool("skill_read", { name: "tool" });
  expect(structuredContent).toMatchObject({ content: BODY, baseDir: world.at("ws/skills/tool") });
  expect(content[0].text).toContain(`files are in ${world.at("ws/skills/tool")};`);
  expect(content[0].text).toContain('skill_setup {"name":"tool","pip":["six","pillow","pyyaml"],"npm":["ms"]}');
  expect(await call("skill_setup", { name: "tool" })).toMatchObject({
    status: "ready",
    packages: [],
    suggestions: { npm: ["ms"] },
  });
});

test("an agent names only packages, for a skill of its own whose scan is not critical", async () => {
  const world = skillWorld({}, { config: { agents: { defaults: { skills: ["tool", "bad"] } } } });
  world.write({ "ws/skills/bad/SKILL.md": skillMd("bad", "", CRITICAL), "ws/skills/other/SKILL.md": skillMd("other") });
  const { call } = await connectClient(world);
  const codeOf = async (input) => (await call("skill_setup", { name: "tool", ...input })).error.code;
  for (const spec of ["--pre", "./x", "a @ http://x.invalid/a.whl", "a.whl", "a\n-e ."])
    expect(await codeOf({ pip: [spec] })).toBe("invalid_package");
  for (const spec of ["-g", "a/b", "a@file:x", "a@npm:b", "a@..", "a@x.tgz"])
    expect(await codeOf({ npm: [spec] })).toBe("invalid_package");
  expect(await codeOf({ yes: true })).toBe("invalid_input");
  expect(await codeOf({ name: "bad", pip: ["a"] })).toBe("critical_findings");
  expect(await codeOf({ name: "other", pip: ["a"] })).toBe("skill_not_allowed");
  expect(world.json("approvals", "list").pending).toEqual([]);
});

test.skipIf(!hasPip || !hasNpm)("a missing package or an install in the sandbox gets a hint that names the tool", async () => {
  const { call } = await connectClient(skillWorld(FILES));
  const hintOf = async (command, skill = "tool") => (await call("exec", { command, skill })).hint;
  expect(await hintOf("python3 -S -c 'import PIL.Image'")).toContain('skill_setup {"name":"tool","pip":["pillow"]}');
  expect(await hintOf(`cd /tmp; node -e 'require("@a/b/c")'`)).toContain('skill_setup {"name":"tool","npm":["@a/b"]}');
  expect(await hintOf(`cd /tmp; echo 'import "left"' > a.mjs; node a.mjs 2>&1 | cat`)).toContain('"npm":["left"]');
  const install = await hintOf("pip install -q 'absent>=2' 2>&1 | tail -3", null);
  expect(install).toContain('skill_setup {"name":"NAME","pip":["absent>=2"]}');
  expect(install).not.toContain("grant");
  expect(await hintOf("playwright install chromium")).toContain("Playwright has no browser here");
  expect(await hintOf("python3 -c 'import helper'")).toMatch(
    /helper is one of tool's own modules.*PYTHONPATH=\S+\/tool\/scripts /,
  );
  expect(String(await hintOf(`node -e 'require("./absent")'`, null))).not.toMatch(/skill_setup/);
});
