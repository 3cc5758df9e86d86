// How often `skills match` picks the right skill for MetaTool's labelled requests, which must lie in ../shared/data/routing.
// Usage: routing.mjs [EMBEDDINGS_BASE_URL MODEL]
import fs from "node:fs";
import path from "node:path";
import { projectDir, scratch, skillmoat } from "./harness.mjs";

const dataDir = path.resolve(projectDir, "../shared/data/routing");
if (!fs.existsSync(dataDir)) {
  console.error(`There is no ${dataDir}, so nothing was measured.`);
  process.exit(2);
}

const [baseUrl, model] = process.argv.slice(2);
const tools = JSON.parse(fs.readFileSync(path.join(dataDir, "tools.json"), "utf8"));
const requestsFile = path.join(dataDir, "dev.jsonl");
const rightTools = fs
  .readFileSync(requestsFile, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line).tool);

const machine = scratch();
for (const [index, [name, description]] of Object.entries(tools).entries()) {
  machine.write(
    `ws/skills/tool-${index}/SKILL.md`,
    `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\n---\n`,
  );
}
const config = {
  agents: { defaults: { skills: Object.keys(tools) } },
  skills: { search: baseUrl && { embeddings: { baseUrl, model } } },
};
machine.write("home/.skillmoat/config.json5", JSON.stringify(config));

const { results, ranking, notice } = JSON.parse(
  machine.run(skillmoat("skills", "match", "--batch", requestsFile, "--limit", "5", "--json")).stdout,
);
if (notice) throw new Error(notice);
for (const depth of [1, 5]) {
  const hits = results.filter(({ matches }, index) => matches.slice(0, depth).some(({ name }) => name === rightTools[index]));
  console.log(`${ranking} top-${depth}: ${((100 * hits.length) / results.length).toFixed(1)}% of ${results.length} requests`);
}
