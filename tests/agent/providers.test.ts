import { expect, it } from "vitest";
import { knownRefusals } from "../../src/agents/models/endpoint.js";
import { typedSkill } from "../support/typed-skills.js";
import { createWorld } from "../support/world.js";
import { modelServer } from "./model-server.js";

const SEARCH = ["skills_search", { query: "x" }];
const OK = { text: "ok" };
const LIMITED = { config: { model: { maxOutputTokens: 500 } } };
const say = (world, server, ...more) => world.start(["agent", "-m", "hi", ...server.flags, ...more]).done;
const replies = (body) => body.messages.filter(({ role }) => role === "assistant");
const refusing = (messages, reply) => (body) => {
  const field = Object.keys(messages).find((name) => JSON.stringify(body).includes(`"${name}":`));
  return field ? { status: 400, message: messages[field] } : reply;
};

it("sends each thought signature back with its call, in a resumed session too", async () => {
  const world = createWorld();
  const server = await modelServer("openai", [{ call: SEARCH, signature: "one" }, { call: SEARCH, signature: "two" }, OK]);
  await say(world, server);
  await say(world, server);
  const signatures = (body) =>
    replies(body).flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.extra_content.google));
  const both = [{ thought_signature: "one" }, { thought_signature: "two" }];
  expect(server.bodies.slice(2).map(signatures)).toEqual([both, both]);
});

it.each([
  ["reasoning", "reasoning_content"],
  ["reasoning_content", "reasoning"],
])("sends thinking that came as %s back as that, and never as %s", async (reasoningField, other) => {
  const server = await modelServer("openai", [{ call: SEARCH, reasoning: "hmm", reasoningField }, OK]);
  await say(createWorld(), server, "--model", "deepseek-r1-distill");
  const [reply] = replies(server.bodies[1]);
  expect([reply[reasoningField], reply[other], reply.tool_calls.length]).toEqual(["hmm", undefined, 1]);
});

it.each([
  ["o3-mini", "max_completion_tokens"],
  ["openai/gpt-5.1", "max_completion_tokens"],
  ["qwen3", "max_tokens"],
])("limits %s by %s", async (model, field) => {
  const server = await modelServer("openai", [OK]);
  await say(createWorld(LIMITED), server, "--model", model);
  expect(Object.entries(server.bodies[0]).filter(([name]) => name.startsWith("max_"))).toEqual([[field, 500]]);
});

it("knows the strict providers by their hosts", () => {
  expect(knownRefusals("api.groq.com", "m")).toContain("reasoning_content");
  expect(knownRefusals("api.openai.com", "m")).toContain("max_tokens");
  expect([...knownRefusals("api.deepseek.com", "m"), ...knownRefusals("groq.com.invalid", "m")]).toEqual([]);
});

it("carries a session to a stricter server, which refuses each field once", async () => {
  const world = createWorld(LIMITED);
  await say(world, await modelServer("openai", [{ call: SEARCH, reasoning: "hmm", signature: "one" }, OK]));
  const refusals = {
    max_tokens: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
    reasoning_content: "property 'reasoning_content' is unsupported",
    extra_content: "extra_content: Extra inputs are not permitted",
  };
  const strict = await modelServer("openai", [...Array(4).fill(refusing(refusals, { call: SEARCH })), refusing(refusals, OK)]);
  const { stdout } = await say(world, strict);
  expect([stdout, strict.bodies.length, strict.bodies[4].max_completion_tokens]).toEqual(["ok\n", 5, 500]);
});

it("reports any other complaint about a field without asking again", async () => {
  const server = await modelServer("openai", [{ status: 400, message: "max_tokens is too large" }]);
  const { status, stderr } = await say(createWorld(LIMITED), server);
  expect([status, server.bodies.length, stderr]).toEqual([1, 1, expect.stringContaining("too large")]);
});

it("sends Anthropic only the schema keys that it allows, and maps a call back", async () => {
  const world = createWorld({ files: typedSkill("echo", "", "inputs:\n  数量: { type: integer, required: true }") });
  const keysOf = ({ tools }) => tools.flatMap(({ input_schema }) => Object.keys(input_schema.properties));
  const call = (body) => ({ call: ["echo", { [keysOf(body).find((key) => key.startsWith("input_"))]: [] }] });
  const server = await modelServer("anthropic", [call, OK]);
  const { json } = await say(world, server, "--json");
  expect(keysOf(server.bodies[0]).filter((key) => !/^[\w.-]{1,64}$/.test(key))).toEqual([]);
  expect(json.toolCalls[0].result.error.message).toMatch(/^The input 数量 must/);
});
