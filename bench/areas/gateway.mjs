// 200 MCP sessions call as fast as they are answered, while 100 nodes run their commands. BENCH_SECONDS sets how long.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "rolldown";
import { cliFile, IS_SMOKE_TEST, median, projectDir, report, scratch, writeSkills } from "../harness.mjs";

const SESSIONS = IS_SMOKE_TEST ? 10 : 200;
const NODES = IS_SMOKE_TEST ? 5 : 100;
const SKILLS = 200;
const ROUNDS_PER_SESSION = 5;
const SECONDS = Number(process.env.BENCH_SECONDS ?? (IS_SMOKE_TEST ? 6 : 45));
const TOKEN = "a-token-for-the-benchmark-0123456789";

function open(url, method, headers, body) {
  const all = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", ...headers };
  return new Promise((resolve, reject) =>
    http.request(url, { method, headers: all }, resolve).on("error", reject).end(JSON.stringify(body)),
  );
}

async function ask(...request) {
  const response = await open(...request);
  const body = await text(response);
  if (response.statusCode >= 300) throw new Error(`${response.statusCode} ${body}`);
  return { body, headers: response.headers };
}

/** A session as a host holds one: initialised, with its stream of notifications open, and ended when done. */
async function useSession(url, index, timed, isOver) {
  const headers = { accept: "application/json, text/event-stream" };
  const rpc = (method, params) => ask(url, "POST", headers, { jsonrpc: "2.0", id: 1, method, params });
  const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  headers["mcp-session-id"] = (await rpc("initialize", hello)).headers["mcp-session-id"];
  open(url, "GET", headers).then(
    (stream) => stream.resume(),
    () => undefined,
  );
  const calls = [
    ["skills_search", { query: "weather forecast" }, "matches"],
    ["skill_read", { name: `skill-${(index % 60) * 3 + 1}` }, "content"],
    ["exec", { command: `echo from-${index}`, node: `n${index % NODES}` }, `"stdout":"from-${index}\\n"`],
  ];
  for (let round = 0; round < ROUNDS_PER_SESSION && !isOver(); round++) {
    for (const [name, args, expected] of calls) {
      const start = performance.now();
      const { body } = await rpc("tools/call", { name, arguments: args });
      if (!body.includes(expected) || body.includes('"isError":true')) throw new Error(body);
      timed.push({ name, ms: performance.now() - start });
    }
  }
  await ask(url, "DELETE", headers);
}

async function pairAll(url) {
  for (;;) {
    const { nodes } = JSON.parse((await ask(`${url}/api/v1/nodes/list`, "GET")).body);
    if (nodes.filter(({ connected }) => connected).length === NODES) return;
    for (const { id } of nodes.filter(({ status }) => status === "pending"))
      await ask(`${url}/api/v1/nodes/approve`, "POST", {}, { node: id });
    await sleep(1000);
  }
}

async function measure(url) {
  const [timed, errors, samples] = [[], [], []];
  const endAt = performance.now() + SECONDS * 1000;
  const isOver = () => performance.now() > endAt;
  const sessions = Array.from({ length: SESSIONS }, async (_, index) => {
    while (!isOver()) await useSession(`${url}/mcp`, index, timed, isOver).catch((error) => errors.push(error));
  });
  while (!isOver()) {
    const { body } = await ask(`${url}/metrics`, "GET");
    const gauge = (name) => Number(new RegExp(`^${name} (.*)`, "m").exec(body)[1]);
    samples.push({
      heap: gauge("nodejs_heap_size_used_bytes") / 1e6,
      rss: gauge("process_resident_memory_bytes") / 1e6,
      cpuSeconds: gauge("process_cpu_seconds_total"),
      calls: timed.length,
      nodes: gauge("skillmoat_nodes_connected"),
    });
    await sleep(1000);
  }
  await Promise.all(sessions);

  const third = (part, key) =>
    samples.slice((samples.length * part) / 3, (samples.length * (part + 1)) / 3).map((sample) => sample[key]);
  const work = `${SESSIONS} sessions and ${NODES} nodes for ${SECONDS} s`;
  report(`${work}, failed calls`, errors.length, { unit: `of ${timed.length}`, note: errors[0]?.message });
  report(`${work}, nodes lost`, NODES - Math.min(...samples.map(({ nodes }) => nodes)), { unit: "nodes" });
  // The first third is left out, since V8 is still compiling then.
  const first = samples[Math.floor(samples.length / 3)];
  const last = samples.at(-1);
  report(
    `${work}, the gateway's CPU time for each call`,
    ((last.cpuSeconds - first.cpuSeconds) * 1000) / (last.calls - first.calls),
  );
  for (const tool of new Set(timed.map(({ name }) => name))) {
    const times = timed.flatMap(({ name, ms }) => (name === tool ? [ms] : [])).sort((a, b) => a - b);
    const note = `99th percentile ${Math.round(times[Math.floor(times.length * 0.99)])} ms, ${Math.round(times.length / SECONDS)} calls/s`;
    report(`${work}, median ${tool}`, median(times), { note });
  }
  // The heap's low point is what survived a collection, so a leak shows there first.
  const memories = {
    "resident memory": (part) => median(third(part, "rss")),
    "lowest heap": (part) => Math.min(...third(part, "heap")),
  };
  for (const [name, of] of Object.entries(memories)) {
    report(`${work}, ${name} in the last third`, of(2), {
      unit: "MB",
      floor: of(1),
      floorName: "in the middle third",
    });
  }
}

export default async function () {
  const machine = scratch();
  writeSkills(machine, SKILLS);
  machine.write("home/.skillmoat/config.json5", JSON.stringify({ gateway: { requestsPerMinute: 1_000_000 } }));
  // Inside the project, where the database driver is found.
  const dir = fs.mkdtempSync(path.join(projectDir, "dist", "bench-"));
  const children = [];
  function start(...args) {
    const env = { ...machine.env, SKILLMOAT_GATEWAY_TOKEN: TOKEN };
    children.push(spawn(process.execPath, args, { cwd: machine.root, env, stdio: ["ignore", "pipe", "ignore"] }));
    return children.at(-1);
  }
  try {
    const output = { dir, format: "cjs", entryFileNames: "node.cjs", chunkFileNames: "[hash].cjs" };
    await build({ input: path.join(projectDir, "src/agents/nodes/node.ts"), platform: "node", external: ["libsql"], output });
    const { url } = JSON.parse(await once(start(cliFile, "gateway", "--json", "--port", "0").stdout, "data"));
    start(path.join(projectDir, "bench/many-nodes.mjs"), path.join(dir, "node.cjs"), url, machine.root, `${NODES}`);
    await pairAll(url);
    await measure(url);
  } finally {
    for (const child of children) child.kill("SIGKILL");
    fs.rmSync(dir, { recursive: true });
  }
}
