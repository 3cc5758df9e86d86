// `npm run bench [-- NAME…]` runs every benchmark in areas/, or the named ones. docs/performance.md has the method.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import { fileURLToPath } from "node:url";
import { IS_SMOKE_TEST, onPath } from "./harness.mjs";

/** These start other people's programs, so they get a network with nothing but loopback. */
const WITH_PEERS = ["list", "network", "scan", "tidy"];
const LOOPBACK_ONLY = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "--setenv", "BENCH_OFFLINE", "1"];
const AREA_TIME_LIMIT_MS = 10 * 60_000;

/** The command that an area runs under. */
function surroundingsOf(area) {
  if (area === "cluster" && process.env.K8S_BIN)
    return [fileURLToPath(new URL("../tests/kubernetes/cluster.sh", import.meta.url))];
  return WITH_PEERS.includes(area) && onPath("bwrap") ? LOOPBACK_ONLY : [];
}

/** In a process of its own, so that neither its failure nor its garbage reaches the next. Gives the fault, if any. */
function runArea(area) {
  const [program, ...args] = [
    ...surroundingsOf(area),
    process.execPath,
    fileURLToPath(new URL("run-area.mjs", import.meta.url)),
    area,
  ];
  const { status, signal, error } = spawnSync(program, args, { stdio: "inherit", timeout: AREA_TIME_LIMIT_MS });
  return status === 0 ? undefined : (error?.message ?? signal ?? `exit code ${status}`);
}

const areas = fs.readdirSync(new URL("areas", import.meta.url)).map((file) => file.replace(/\.mjs$/, ""));
const named = process.argv.slice(2);
const unknown = named.find((name) => !areas.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". They are: ${areas.join(", ")}.`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${os.availableParallelism()} cores (${os.cpus()[0]?.model}), load ${os.loadavg()[0].toFixed(1)}`,
);
if (IS_SMOKE_TEST) console.log("A smoke test at small sizes: the figures mean nothing.");
const failed = [];
for (const area of named.length > 0 ? named : areas) {
  console.log(`\n# ${area}`);
  const start = performance.now();
  const fault = runArea(area);
  if (fault !== undefined) failed.push(area);
  console.log(
    `(${fault === undefined ? "took" : `failed with ${fault} after`} ${Math.round((performance.now() - start) / 1000)} s)`,
  );
}
console.log(`\nThe whole run took ${(process.uptime() / 60).toFixed(1)} minutes.`);
if (failed.length > 0) {
  console.log(`These areas failed: ${failed.join(", ")}.`);
  process.exitCode = 1;
}
