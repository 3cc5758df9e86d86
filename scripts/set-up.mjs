// Installs and builds whatever a checkout lacks. It prints to stderr only, so that stdout stays the command's own.
import { spawnSync } from "node:child_process";
import { isBuildCurrent, isInstallCurrent, projectDir } from "./build-state.mjs";

function step(label, program, args) {
  console.error(label);
  const shell = process.platform === "win32" && program === "npm";
  const { status, error } = spawnSync(program, args, { cwd: projectDir, stdio: ["ignore", 2, 2], shell });
  if (status === 0) return;
  console.error(`Set-up failed${error ? `: ${error.message}` : ""}. Mend the fault above, then run the command again.`);
  process.exit(1);
}

if (!isInstallCurrent()) step("Installing dependencies…", "npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit"]);
if (!isBuildCurrent()) step("Building skillmoat…", process.execPath, ["scripts/build.mjs"]);
