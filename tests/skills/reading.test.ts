import { expect, test } from "vitest";
import { invoke } from "../../src/operations/invoke.js";
import { skillsRead } from "../../src/operations/skills/operations.js";
import { fillArguments } from "../../src/operations/skills/read.js";
import { connectClient } from "../mcp/client.js";
import { createWorld, skillMd } from "../support/world.js";

const AGENT = { principal: { kind: "agent", agentId: "main" } };
const files = {
  "ws/skills/pdf/SKILL.md": skillMd(
    "pdf",
    "",
    "Run ${CLAUDE_SKILL_DIR}/a.py and ${CLAUDE_PLUGIN_ROOT}/skills/pdf/b.py on $ARGUMENTS.\n",
  ),
  "ws/skills/pdf/forms.md": "Forms",
  "ws/skills/pdf/references/api.md": "API",
  "ws/skills/pdf/.env": "KEY=1",
  "ws/skills/pdf/.git/config": "x",
  "ws/skills/other/SKILL.md": skillMd("other"),
};

test("refused reads, switches and config edits are logged, and allowed reads count as usage", async () => {
  const world = createWorld({ files, config: { agents: { defaults: { skills: ["pdf"] } } } });
  const context = await world.context(AGENT);
  for (const input of [
    { name: "pdf" },
    { name: "other" },
    { name: "pdf", file: ".env" },
    { name: "pdf", file: "../other/SKILL.md" },
  ]) {
    await invoke(context, skillsRead, input).catch((error) => expect(error.outcome).toBe("refused"));
  }
  world.json("skills", "disable", "pdf");
  world.json("skills", "enable", "pdf");
  world.json("config", "set", "skills.entries.pdf.apiKey", "not-for-the-log");
  const { events } = world.json("audit", "list");
  expect(events.toReversed().map(({ action, outcome, skill, details }) => [action, outcome, skill, details.reason])).toEqual([
    ["skills.read", "done", "pdf", undefined],
    ["skills.read", "denied", "other", "skill_not_allowed"],
    ["skills.read", "denied", "pdf", "private_file"],
    ["skills.read", "denied", "pdf", "path_escapes"],
    ["skills.disable", "done", "pdf", undefined],
    ["skills.enable", "done", "pdf", undefined],
    ["config.set", "done", null, undefined],
  ]);
  expect(JSON.stringify(events)).not.toContain("not-for-the-log");
  expect(Object.values(world.json("audit", "usage"))[0]).toMatchObject([{ skill: "pdf", uses: 1 }]);
});

test("a near file name is suggested and a folder is listed, without what an agent may not read", async () => {
  const context = await createWorld({ files }).context(AGENT);
  const read = (file) => invoke(context, skillsRead, { name: "pdf", file });
  for (const [typed, meant] of [
    ["FORMS.md", "forms.md"],
    ["api.md", "references/api.md"],
    ["reference/api", "references/api.md"],
    ["froms.md", "forms.md"],
  ]) {
    await expect(read(typed)).rejects.toMatchObject({ code: "file_not_found", hint: expect.stringContaining(`"${meant}"`) });
  }
  expect((await read("references")).content).toBe("references/api.md\n");
  expect((await read(".")).content).toBe("SKILL.md\nforms.md\nreferences/\nreferences/api.md\n");
  await expect(read(".git")).rejects.toMatchObject({ code: "private_file" });
});

test("Claude Code's placeholders and plugin prefix work", () => {
  const world = createWorld({ files });
  const folder = world.at("ws/skills/pdf");
  expect(world.json("skills", "read", "document-skills:pdf", "--arguments", "$& {baseDir}")).toMatchObject({
    name: "pdf",
    content: `Run ${folder}/a.py and ${folder}/b.py on $& {baseDir}.\n`,
  });
});

test.each([
  ["$ARGUMENTS[1] then $0, not $5", "", "b c then a, not $5"],
  ["Fix $1", "argument-hint: [x] [y]", "Fix b c"],
  ["awk '{print $1}'", "", undefined],
])("arguments in %s", (body, header, filled) => {
  expect(fillArguments(body, header, 'a "b c"')).toBe(filled);
});

test("over MCP, a prompt's request fills $ARGUMENTS once, and resources are logged like any read", async () => {
  const world = createWorld({ files, config: { agents: { defaults: { skills: ["pdf"] } } } });
  const { client } = await connectClient(world);
  const { messages } = await client.getPrompt({ name: "pdf", arguments: { request: "tax.pdf" } });
  expect(messages[0].content.text).toMatch(/b\.py on tax\.pdf\.\n$/);
  await client.readResource({ uri: "skill://pdf/forms.md" });
  for (const uri of ["skill://pdf/.env", "skill://other/SKILL.md"]) await expect(client.readResource({ uri })).rejects.toThrow();
  expect(world.json("audit", "list").events.map(({ outcome, subject }) => `${outcome} ${subject}`)).toEqual([
    "denied other: SKILL.md",
    "denied pdf: .env",
    "done pdf: forms.md",
    "done pdf",
  ]);
});
