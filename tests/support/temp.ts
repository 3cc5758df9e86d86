import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";

/** A real, empty folder that goes away when the current test ends. */
export function tempDir(parent = os.tmpdir()) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(parent, "skillmoat-test-")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** Writes files below `root`. Content that starts with `#!` is made executable, and a name ending in `/` is a folder. */
export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(name.endsWith("/") ? file : path.dirname(file), { recursive: true });
    if (!name.endsWith("/")) fs.writeFileSync(file, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
  return root;
}

/** Everything below `root`, as `{ "a/": "", "a/b.txt": "content", "link": "-> target" }`. */
export function readTree(root, prefix = "") {
  const tree = {};
  for (const entry of fs.readdirSync(root, { withFileTypes: true })) {
    const file = path.join(root, entry.name);
    if (entry.isDirectory()) Object.assign(tree, { [`${prefix}${entry.name}/`]: "" }, readTree(file, `${prefix}${entry.name}/`));
    else tree[prefix + entry.name] = entry.isSymbolicLink() ? `-> ${fs.readlinkSync(file)}` : fs.readFileSync(file, "utf8");
  }
  return tree;
}
