import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { cliFile, inTurns, report, scratch, sized, writeSkills } from "../harness.mjs";

const FEW = 10;
const MANY = sized(10_000);
const CALLS = [
  ["skill_read", { name: "skill-1" }],
  ["exec", { command: "true", skill: "skill-1" }],
];

async function serverOf(count) {
  const machine = scratch();
  writeSkills(machine, count);
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [cliFile, "mcp"], env: machine.env }));
  return client;
}

async function timeCall(client, name, args) {
  const start = performance.now();
  const { isError, content } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(content[0].text);
  return performance.now() - start;
}

export default async function () {
  const few = await serverOf(FEW);
  const many = await serverOf(MANY);
  try {
    for (const [name, args] of CALLS) {
      const times = await inTurns(101, { many: () => timeCall(many, name, args), few: () => timeCall(few, name, args) });
      report(`${name} in a live MCP server, ${MANY} skills`, times.many, { floor: times.few, floorName: `${FEW} skills` });
    }
  } finally {
    await Promise.all([few.close(), many.close()]);
  }
}
