import fc from "fast-check";
import { expect, test } from "vitest";
import { openSession } from "../../src/agents/sessions/session.js";
import { jsonForModel } from "../../src/operations/agent-tools/model-text.js";
import { toolNameFor } from "../../src/operations/agent-tools/skill-tools.js";
import { agentTools } from "../../src/operations/agent-tools/tools.js";
import { CATALOG } from "../../src/operations/catalog.js";
import { invoke } from "../../src/operations/invoke.js";
import { hasBubblewrap } from "../support/engines.js";
import { typedSkill } from "../support/typed-skills.js";
import { createWorld } from "../support/world.js";
import { connectClient } from "./client.js";

const principal = { kind: "agent", agentId: "main" };

async function toolsIn(world) {
  await world.context();
  const session = await openSession(world.runtime, {
    principal,
    session: "s",
    interaction: { notice: (text) => world.notices.push(text) },
  });
  const context = await session.context();
  const tools = agentTools(context, await session.snapshot());
  const tool = (name) => tools.find((each) => each.name === name);
  return { tools, tool, call: (name, args) => tool(name).call(context, args) };
}

test("an agent is refused every grant operation in the catalog", async () => {
  const context = await createWorld().context({ principal });
  const grants = CATALOG.filter(({ authority }) => authority === "grant");
  expect(grants.map(({ id }) => id)).toEqual(
    expect.arrayContaining(["approvals.resolve", "config.set", "skills.install", "connect"]),
  );
  for (const operation of grants)
    await expect(invoke(context, operation, {}), operation.id).rejects.toMatchObject({ code: "operator_only" });
});

test("the first 40 typed skills get a tool, under a legal and free name", async () => {
  const names = ["exec", "1 整理", ...Array.from({ length: 45 }, (_, index) => `typed-${index}`)];
  const { tools } = await toolsIn(createWorld({ files: Object.assign({}, ...names.map((name) => typedSkill(name, ""))) }));
  const own = tools.filter(({ inputSchema }) => inputSchema.properties.preview_only);
  expect(own).toHaveLength(40);
  expect(own.slice(0, 3).map(({ name }) => name)).toEqual([
    expect.stringMatching(/^1_\w{8}$/),
    "download_archiver",
    expect.stringMatching(/^exec_\w{8}$/),
  ]);
  fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 100 }), (name) => /^[\w-]{1,64}$/.test(toolNameFor(name, []))),
    { seed: 1 },
  );
});

test("a tool's schema and hints follow the manifest and the config", async () => {
  const manifest =
    "permissions: { network: true }\ninputs:\n  a: { type: integer, required: true, min: 1 }\n  b_dir: { type: string, required: true }";
  const world = createWorld({
    files: typedSkill("own", "", manifest),
    config: { skills: { entries: { own: { config: { b_dir: "/x" } } } } },
  });
  const { tool } = await toolsIn(world);
  expect(tool("own").inputSchema).toMatchObject({
    required: ["a"],
    properties: { a: { type: "integer", minimum: 1 }, preview_only: { default: true } },
  });
  expect(tool("own").annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true, openWorldHint: true });
  expect(tool("download_archiver").annotations).toMatchObject({
    readOnlyHint: false,
    destructiveHint: false,
    openWorldHint: false,
  });
});

test.each([
  ["exec", { command: "true", wait: 1 }, "invalid_input"],
  ["exec", {}, "invalid_input"],
  ["skill_read", "hello-world", "invalid_input"],
  ["skill_run", { name: "download_archiver", apply: true }, "invalid_input"],
  ["skill_run", { name: "download_archiver", noSandbox: true }, "invalid_input"],
  ["download_archiver", { target_dir: "~/.ssh" }, "protected_path"],
  ["run_undo", { id: "run_000000000000" }, "run_not_found"],
])("%s with %j comes back as an error", async (name, args, code) => {
  const { call } = await toolsIn(createWorld({ files: { "home/.ssh/config": "" } }));
  expect(await call(name, args)).toMatchObject({ isError: true, structured: { error: { code } } });
});

test("a proposal comes back pending at once, outlasts its session, and is applied only by a person", async () => {
  const world = createWorld();
  const { call } = await toolsIn(world);
  const proposed = await call("workshop_propose", { name: "notes", description: "Takes notes", proposal: "Write it down.\n" });
  expect(proposed).toMatchObject({ isError: false, structured: { status: "pending" } });
  const { id } = proposed.structured;
  expect(await call("workshop_propose", { action: "apply", id })).toMatchObject({
    isError: true,
    structured: { error: { code: "invalid_input" } },
  });
  expect(world.json("sessions", "end", world.json("sessions", "list").sessions[0].key).error).toBeUndefined();
  expect(world.json("skills", "workshop", "inspect", id)).toMatchObject({
    status: "pending",
    diff: expect.stringContaining("+Write it down."),
  });
  expect(world.json("skills", "workshop", "apply", id).status).toBe("applied");
});

test("null stands for an argument that is left out", async () => {
  const { call } = await toolsIn(createWorld());
  expect(await call("skill_read", { name: "hello-world", file: null })).toMatchObject({ isError: false });
});

test("a big result is cut, keeping its counts and its run id", () => {
  const items = Array.from({ length: 3000 }, (_, index) => ({ source: `/d/${index}.pdf`, action: "planned" }));
  const cut = JSON.parse(jsonForModel({ status: "success", processed: 3000, items, run: { id: "run_1" } }));
  expect(cut).toMatchObject({ processed: 3000, run: { id: "run_1" }, cutNote: expect.stringContaining("runs show run_1") });
  expect(cut.items.at(-1)).toBe("… cut: 2960 more, 3000 in all");
  const wide = Object.fromEntries(items.map(({ source }) => [source, 1]));
  expect(JSON.parse(jsonForModel({ ...wide, status: "success", run: { id: "run_1" } }))).toMatchObject({
    status: "success",
    run: { id: "run_1" },
  });
  expect(jsonForModel({ stdout: `start${"x".repeat(1e6)}end` })).toMatch(/^.{0,12000}$/s);
});

test.skipIf(!hasBubblewrap)("an input's name goes out in ASCII, and a call may use either form", async () => {
  const manifest = "inputs:\n  目标: { type: string, required: true }\n  数量: { type: integer }\n  größe: { type: integer }";
  const { tools, call } = await connectClient(createWorld({ files: typedSkill("echo", "print({ got: input });", manifest) }));
  const { properties, required } = tools.find(({ name }) => name === "echo").inputSchema;
  const keys = Object.keys(properties);
  expect(keys.filter((key) => /^[\w.-]{1,64}$/.test(key))).toHaveLength(4);
  expect([required, properties[keys[0]].description]).toEqual([[keys[0]], "[目标]"]);
  expect(await call("echo", { [keys[0]]: "a", 数量: 2, [keys[2]]: 3 })).toMatchObject({ got: { 目标: "a", 数量: 2, größe: 3 } });
  expect((await call("echo", { [keys[0]]: "a", 目标: "b" })).error.code).toBe("invalid_input");
});
