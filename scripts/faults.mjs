// `npm run faults`: the long run of kills and fuzzing. A script sets the variables, since cmd.exe has no `NAME=value command`.
import "./set-up.mjs";
import { spawnSync } from "node:child_process";
import { projectDir } from "./build-state.mjs";

const env = {
  ...process.env,
  FAULT_POINTS: "200",
  FUZZ_RUNS: "5000",
  DRAFT_RUNS: "500",
  NODE_OPTIONS: "--max-old-space-size=512",
};
const tests = ["tests/faults", "tests/drafts/faults", "tests/drafts/property"];
const args = ["node_modules/vitest/vitest.mjs", "run", ...tests, ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, args, { cwd: projectDir, env, stdio: "inherit" }).status ?? 1;
