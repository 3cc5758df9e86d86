import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { inTurns, node, report, scratch, sized, skillmoat, writeSkills } from "../harness.mjs";

const SKILLS = sized(10_000);
const CONNECTIONS = 16;
const REQUESTS = sized(2000);
const QUERIES = [
  "calendar",
  "weather forecast",
  "translate a contract",
  "整理文件",
  "生成报告",
  "deploy cluster backup",
  "skill-77",
];

/** Answers each path with the bytes that the hub gave for it, from memory. */
const BARE_SERVER = `
const bodies = new Map(JSON.parse(require("fs").readFileSync(process.argv[1])).map(([path, text]) => [path, Buffer.from(text, "base64")]));
const server = require("http").createServer((request, response) => response.end(bodies.get(request.url)));
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ url: "http://127.0.0.1:" + server.address().port })));`;

async function startServer(machine, [program, ...args]) {
  const child = spawn(program, args, { env: machine.env, stdio: ["ignore", "pipe", "ignore"] });
  process.once("exit", () => child.kill());
  const { url, error } = JSON.parse((await once(child.stdout, "data"))[0]);
  if (error) throw new Error(error.message);
  return { url, stop: () => child.kill() && once(child, "exit") };
}

function get(agent, url) {
  return new Promise((resolve, reject) => {
    const request = http.get(url, { agent }, (response) => {
      const chunks = [];
      response.on("data", (chunk) => chunks.push(chunk));
      response.on("end", () =>
        response.statusCode === 200 ? resolve(chunks) : reject(new Error(`${url} answered ${response.statusCode}`)),
      );
    });
    request.on("error", reject);
  });
}

/** Does `work` for each number below `count`, over several connections at once. Gives how many a second. */
async function rateOf(count, work) {
  const agent = new http.Agent({ keepAlive: true });
  const start = performance.now();
  let next = 0;
  const connection = async () => {
    while (next < count) await work(next++, agent);
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  agent.destroy();
  return count / ((performance.now() - start) / 1000);
}

function publishAll(machine, url) {
  const { token } = JSON.parse(machine.run(skillmoat("--json", "hub", "token", "create", "bench")).stdout);
  return rateOf(SKILLS, async (index) => {
    const body = new FormData();
    body.set("payload", JSON.stringify({ slug: `skill-${index}`, version: "1.0.0" }));
    body.set("files", new Blob([fs.readFileSync(machine.at(`ws/skills/skill-${index}/SKILL.md`))]), "SKILL.md");
    const response = await fetch(`${url}/api/v1/skills`, { method: "POST", body, headers: { authorization: `Bearer ${token}` } });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
  });
}

async function compare(machine, hub, work, paths) {
  const bodies = new Map();
  await rateOf(paths.length, async (index, agent) =>
    bodies.set(paths[index], Buffer.concat(await get(agent, hub.url + paths[index])).toString("base64")),
  );
  const bare = await startServer(machine, node("-e", BARE_SERVER, machine.write("bodies.json", JSON.stringify([...bodies]))));
  const load =
    ({ url }) =>
    () =>
      rateOf(REQUESTS, (index, agent) => get(agent, url + paths[index % paths.length]));
  const rates = await inTurns(5, { hub: load(hub), bare: load(bare) });
  await bare.stop();
  report(`hub ${work}, ${SKILLS} skills`, rates.hub, { unit: "requests/s", floor: rates.bare, floorName: "bare Node server" });
}

export default async function () {
  const machine = scratch();
  const unlimited = { ip: 1e9, token: 1e9 };
  machine.write(
    "home/.skillmoat/config.json5",
    JSON.stringify({ hub: { rateLimits: { read: unlimited, write: unlimited, download: unlimited } } }),
  );
  writeSkills(machine, SKILLS);
  const serve = () => startServer(machine, skillmoat("--json", "hub", "serve", "--port", "0"));
  const empty = await serve();
  report("hub publish, scanned, signed and flushed", await publishAll(machine, empty.url), { unit: "skills/s" });
  await empty.stop();
  const start = performance.now();
  const hub = await serve();
  report(`hub start, ${SKILLS} skills`, performance.now() - start);
  await compare(
    machine,
    hub,
    "search",
    QUERIES.map((query) => `/api/v1/search?q=${encodeURIComponent(query)}`),
  );
  await compare(
    machine,
    hub,
    "download",
    Array.from({ length: REQUESTS }, (_, index) => `/api/v1/download?slug=skill-${(index * 7919) % SKILLS}`),
  );
  await hub.stop();
}
