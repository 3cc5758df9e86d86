// stdout carries exactly one JSON object, so log with console.error.
import fs from "node:fs";
import path from "node:path";

const keywords = JSON.parse(fs.readFileSync(new URL("../rules/keywords.json", import.meta.url), "utf8"));

function proposeMove(folder, name) {
  const keyword = Object.keys(keywords).find((word) => name.toLowerCase().includes(word));
  if (keyword === undefined) return [];
  const source = path.join(folder, name);
  const target = path.join(folder, keywords[keyword], name);
  return fs.existsSync(target) ? { source, action: "skipped", reason: "target_exists" } : { source, target };
}

function run({ target_dir: folder }) {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    // A failure has the same keys as a success.
    return { status: "error", items: [], errors: [{ file: folder, reason: "not_a_folder" }] };
  }
  const files = fs.readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
  return { status: "success", items: files.flatMap(({ name }) => proposeMove(folder, name)), errors: [] };
}

console.log(JSON.stringify(run(JSON.parse(fs.readFileSync(0, "utf8")))));
