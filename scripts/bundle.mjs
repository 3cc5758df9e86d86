// How the project is bundled: the settings that every bundle shares, and those that make the command start sooner.
import fs from "node:fs";
import path from "node:path";
import { build } from "rolldown";
import { projectDir } from "./build-state.mjs";
import { saveBytecode } from "./bytecode.mjs";

/** The path of every module that went into a bundle, for the licence notices. */
export const bundledModules = new Set();

/** seek-bzip calls `new Buffer(size)`, about which Node warns once that code lies outside node_modules. */
const modernBuffers = {
  name: "modern-buffers",
  transform: { filter: { id: /seek-bzip/ }, handler: (code) => code.replaceAll("new Buffer(", "Buffer.alloc(") },
};

/** For `import fs from "node:fs"`, the bundler would make every chunk copy each of the module's exports as it loads. */
const plainRequires = {
  name: "plain-requires",
  transform: {
    filter: { id: /\.ts$/ },
    handler: (code) => code.replace(/^import (\w+) from ("node:[\w/]+");$/gm, "const $1 = /* @__PURE__ */ require($2);"),
  },
};

/** commander loads `child_process` for subcommands that are programs of their own, and skillmoat has none. */
const lateChildProcess = {
  name: "late-child-process",
  transform: {
    filter: { id: /node_modules.commander/ },
    handler: (code) =>
      code
        .replace("const childProcess = require('node:child_process');", "")
        .replaceAll("childProcess.spawn(", "require('node:child_process').spawn("),
  },
};

/** One chunk for these files and all that they import. It fails if one of them has moved. */
function chunkOf(name, files) {
  const paths = files.map((file) => fs.realpathSync(path.join(projectDir, "src", file)));
  return { name, test: (id) => paths.includes(path.resolve(id)) };
}

/** What every command loads, and what every command about skills loads. The bundler would split them into thirty chunks. */
function commonChunks() {
  return [
    chunkOf("runtime", [
      "operations/open-runtime.ts",
      "operations/invoke.ts",
      "operations/operation.ts",
      "core/context/context.ts",
      "core/base/loose-values.ts",
      "core/base/read-stream.ts",
    ]),
    chunkOf("skills", [
      "skills/loading/find.ts",
      "skills/loading/environment-status.ts",
      "skills/loading/near-names.ts",
      "skills/loading/untrusted.ts",
      "agents/sessions/exec-target.ts",
      "guard/sandbox/environment-target.ts",
    ]),
  ];
}

export async function bundle(input, output, options = {}) {
  const result = await build({
    cwd: projectDir,
    platform: "node",
    input,
    external: ["libsql"],
    plugins: [modernBuffers, plainRequires, lateChildProcess],
    // Otherwise its kubeconfig reader brings every API of Kubernetes along.
    treeshake: { moduleSideEffects: [{ test: /@kubernetes.client-node/, sideEffects: false }] },
    transform: { target: "node20" },
    ...options,
    output: { minify: true, ...output },
  });
  for (const chunk of result.output) for (const id of chunk.moduleIds ?? []) bundledModules.add(id);
  return result.output;
}

/**
 * Bundles the command and the library into `dir`, as CommonJS, which Node starts several milliseconds sooner than an ES module.
 * Each lazy import is a chunk. The benchmark passes `isTuned: false`, to show what the settings above gain.
 */
export async function bundleCommandAndLibrary(dir, { isTuned = true } = {}) {
  const chunks = await bundle(
    { main: "src/doors/cli/main.ts", index: "src/doors/library.ts" },
    {
      dir,
      format: "cjs",
      entryFileNames: "[name].cjs",
      chunkFileNames: "chunks/[name]-[hash].cjs",
      dynamicImportInCjs: false,
      codeSplitting: { groups: isTuned ? commonChunks() : [] },
    },
    isTuned ? {} : { plugins: [modernBuffers] },
  );
  saveBytecode(chunks.map(({ fileName }) => path.join(dir, fileName)));
  fs.copyFileSync(path.join(projectDir, "scripts/launcher.cjs"), path.join(dir, "cli.cjs"));
  return chunks;
}
