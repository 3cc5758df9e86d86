import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { cliFile } from "../support/world.js";

export const ERAS = [
  ["2025-11-25", "legacy"],
  ["2026-07-28", { pin: "2026-07-28" }],
];

/** The official client on the built server. With `reply`, it shows forms, and `forms` records them. */
export async function connectClient(
  world,
  { name = "test", mode = "legacy", reply, args = [], options = {}, cwd = world.root } = {},
) {
  const capabilities = reply ? { elicitation: { form: {} } } : {};
  const client = new Client({ name, version: "1" }, { capabilities, versionNegotiation: { mode }, ...options });
  const forms = [];
  if (reply) {
    client.setRequestHandler("elicitation/create", ({ params }) => {
      forms.push(params);
      return reply(params);
    });
  }
  const server = {
    command: process.execPath,
    args: [cliFile, "mcp", ...args],
    env: world.env,
    cwd,
    stderr: "ignore",
  };
  await client.connect(new StdioClientTransport(server));
  onTestFinished(() => client.close());
  // Once it has the list, the client checks each result against its tool's output schema.
  const { tools } = await client.listTools();
  const callTool = (name, args) => client.callTool({ name, arguments: args });
  return { client, tools, forms, callTool, call: async (name, args) => (await callTool(name, args)).structuredContent };
}

export const choose = (decision) => () => ({ action: "accept", content: { decision } });
