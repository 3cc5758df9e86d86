#!/usr/bin/env node
// The built command. It loads its chunks with the bytecode that the build saved beside them, so V8 needn't parse them on every
// start. Another Node version rejects that bytecode and compiles the source as usual.
const fs = require("node:fs");
const path = require("node:path");
const { wrap } = require("node:module");
const { Script } = require("node:vm");

const chunks = new Map();

function loadChunk(file) {
  if (chunks.has(file)) return chunks.get(file).exports;
  const chunk = { exports: {} };
  chunks.set(file, chunk);
  const folder = path.dirname(file);
  const cachedData = fs.existsSync(`${file}.bytecode`) ? fs.readFileSync(`${file}.bytecode`) : undefined;
  const script = new Script(wrap(fs.readFileSync(file, "utf8")), { filename: file, cachedData });
  const requireFromChunk = (name) => (name.startsWith(".") ? loadChunk(path.join(folder, name)) : require(name));
  script.runInThisContext()(chunk.exports, requireFromChunk, chunk, file, folder);
  return chunk.exports;
}

const isHookCall = process.argv[2] === "hook" && !process.argv.includes("--help") && !process.argv.includes("-h");
loadChunk(path.join(__dirname, isHookCall ? "hook" : "", "main.cjs"));
