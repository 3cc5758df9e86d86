// Builds dist/. With --if-stale it does nothing when no source has changed since the last build.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { isBuildCurrent, markBuildCurrent, projectDir } from "./build-state.mjs";
import { bundle, bundleCommandAndLibrary, bundledModules } from "./bundle.mjs";
import { saveBytecode } from "./bytecode.mjs";
import { thirdPartyNotices } from "./notices.mjs";

async function buildCommandAndLibrary() {
  const chunks = await bundleCommandAndLibrary("dist");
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
