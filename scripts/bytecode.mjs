// Saves V8's bytecode for the given chunks, for launcher.cjs.
import fs from "node:fs";
import Module from "node:module";
import v8 from "node:v8";
import { Script } from "node:vm";

/** Larger chunks are libraries of which little runs, so loading all their bytecode would cost more than it saves. */
const MAX_CHUNK_LENGTH = 120_000;

export function saveBytecode(files, maxLength = MAX_CHUNK_LENGTH) {
  const sources = files
    .map((file) => ({ file, source: fs.readFileSync(file, "utf8") }))
    .filter(({ source }) => source.length <= maxLength);
  // Every function is compiled now. The flag is put back before saving, since the bytecode records the flags.
  v8.setFlagsFromString("--no-lazy");
  const scripts = sources.map(({ file, source }) => ({ file, script: new Script(Module.wrap(source), { filename: file }) }));
  v8.setFlagsFromString("--lazy");
  for (const { file, script } of scripts) fs.writeFileSync(`${file}.bytecode`, script.createCachedData());
}
