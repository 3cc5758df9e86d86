import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { cliFile, inTurns, median, report, scratch, sized, skillmoat, writeSkills } from "../harness.mjs";

const COUNT = sized(10_000);
const QUERIES = [
  "review the invoice and email a budget summary",
  "deploy a cluster",
  "帮我整一下下载文件夹",
  "weather forecast for my travel",
];

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export default async function () {
  const machine = scratch();
  writeSkills(machine, COUNT);
  const match = () => machine.run(skillmoat("skills", "match", QUERIES[0], "--json")).ms;
  report(`first skills match, building the index of ${COUNT} skills`, match());
  report("  again, in a new process", (await inTurns(3, { match })).match);

  const client = new Client({ name: "bench", version: "1" });
  const changed = { notify: undefined };
  client.setNotificationHandler("notifications/prompts/list_changed", () => changed.notify?.());
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [cliFile, "mcp"], env: machine.env }));
  const search = async (query) => {
    const { matches } = (await client.callTool({ name: "skills_search", arguments: { query } })).structuredContent;
    if (matches.length === 0) throw new Error(`Nothing matched "${query}".`);
    return matches[0].name;
  };
  try {
    await search(QUERIES[0]);
    const searches = [];
    for (let round = 0; round < 200; round++) searches.push(await timed(() => search(QUERIES[round % QUERIES.length])));
    const note = `95th percentile ${searches.toSorted((a, b) => a - b)[189].toFixed(1)} ms`;
    report(`search in a live MCP server, ${COUNT} skills, round trip`, median(searches), { note });

    const edits = [];
    for (const word of ["aardvark", "bobolink", "capybara", "dormouse", "echidna"]) {
      await sleep(500);
      const announced = new Promise((resolve) => (changed.notify = resolve));
      const draft = machine.write("draft", `---\nname: skill-1\ndescription: Feeds the ${word}.\n---\n`);
      edits.push(
        await timed(async () => {
          fs.renameSync(draft, machine.at("ws/skills/skill-1/SKILL.md"));
          await announced;
          if ((await search(word)) !== "skill-1") throw new Error("Search did not see the edit.");
        }),
      );
    }
    const slowest = `slowest ${Math.max(...edits).toFixed(0)} ms`;
    report(`edit announced and then found by search, ${COUNT} skills`, median(edits), { note: slowest });
  } finally {
    await client.close();
  }
}
