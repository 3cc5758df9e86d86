// Builds dist/. With --if-stale it does nothing when no source has changed since the last build.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { build } from "rolldown";
import { isBuildCurrent, markBuildCurrent, projectDir } from "./build-state.mjs";
import { saveBytecode } from "./bytecode.mjs";
import { thirdPartyNotices } from "./notices.mjs";

const bundledModules = new Set();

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

async function bundle(input, output, options = {}) {
  const result = await build({
    cwd: projectDir,
    platform: "node",
    input,
    external: ["libsql"],
    plugins: [modernBuffers, plainRequires],
    // Otherwise its kubeconfig reader brings every API of Kubernetes along.
    treeshake: { moduleSideEffects: [{ test: /@kubernetes.client-node/, sideEffects: false }] },
    transform: { target: "node20" },
    ...options,
    output: { minify: true, ...output },
  });
  for (const chunk of result.output) for (const id of chunk.moduleIds ?? []) bundledModules.add(id);
  return result.output;
}

/** CommonJS, because Node starts it several milliseconds sooner than an ES module. Each lazy import is a chunk. */
async function buildCommandAndLibrary() {
  const chunks = await bundle(
    { main: "src/doors/cli/main.ts", index: "src/doors/library.ts" },
    {
      dir: "dist",
      format: "cjs",
      entryFileNames: "[name].cjs",
      chunkFileNames: "chunks/[name]-[hash].cjs",
      dynamicImportInCjs: false,
    },
  );
  saveBytecode(chunks.map(({ fileName }) => `dist/${fileName}`));
  fs.copyFileSync("scripts/launcher.cjs", "dist/cli.cjs");
  fs.chmodSync("dist/cli.cjs", 0o755);
  const names = chunks.find(({ fileName }) => fileName === "index.cjs").exports.join(", ");
  fs.writeFileSync("dist/index.js", `import library from "./index.cjs";\nexport const { ${names} } = library;\n`);
}

/** An agent host waits for the hook before every tool call. Bundled separately, the usual call loads 3 files instead of 25. */
async function buildHook() {
  const chunks = await bundle(
    { main: "src/doors/cli/hook-main.ts" },
    {
      dir: "dist/hook",
      format: "cjs",
      entryFileNames: "[name].cjs",
      chunkFileNames: "[name]-[hash].cjs",
      dynamicImportInCjs: false,
    },
  );
  saveBytecode(chunks.map(({ fileName }) => `dist/hook/${fileName}`));
  saveBytecode(["dist/hook/main.cjs"], Infinity);
}

/** Readable files that hold all their libraries, so that the skill needs only Node and can be copied anywhere. */
async function buildArchiver() {
  const folder = "skills/download_archiver";
  await bundle(`${folder}/src/main.ts`, {
    dir: `${folder}/dist`,
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
    dynamicImportInCjs: false,
    format: "cjs",
    minify: "dce-only",
    comments: { legal: true, jsdoc: false },
  });
}

async function buildConsole() {
  const transform = { target: "es2023" };
  await bundle("console/main.tsx", { file: "dist/console/app.js", format: "esm" }, { platform: "browser", transform });
  fs.cpSync("console/static", "dist/console", { recursive: true });
}

function buildTypes() {
  const compiler = path.join("node_modules", "typescript", "bin", "tsc");
  execFileSync(process.execPath, [compiler, "--declaration", "--emitDeclarationOnly", "--outDir", "dist/types"], {
    stdio: "inherit",
  });
}

process.chdir(projectDir);
if (!(process.argv.includes("--if-stale") && isBuildCurrent())) {
  fs.rmSync("dist", { recursive: true, force: true });
  await buildCommandAndLibrary();
  await buildHook();
  await buildArchiver();
  await buildConsole();
  buildTypes();
  fs.writeFileSync("dist/THIRD_PARTY_NOTICES.txt", thirdPartyNotices(bundledModules));
  markBuildCurrent();
}
