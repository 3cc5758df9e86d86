// The stored formats that state-N.json lacks. Each fixture holds what skillmoat wrote, and today's code must still act on it.

import crypto from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { nodeIdentity } from "../../src/agents/nodes/identity.js";
import { processMark } from "../../src/core/base/process-mark.js";
import { MIGRATIONS } from "../../src/core/store/migrations.js";
import { Store } from "../../src/core/store/store.js";
import { newAuthority } from "../../src/guard/network/certificates.js";
import { ownAuthority } from "../../src/guard/network/trust.js";
import { changedHere, listHere, readLedger } from "../../src/guard/sandbox/backends/kubernetes/listings.js";
import { requireSelfTest } from "../../src/guard/sandbox/backends/self-test.js";
import { backendMachine } from "../../src/guard/sandbox/profile/settings.js";
import { HUB_MIGRATIONS } from "../../src/hub/store/migrations.js";
import { readLock } from "../../src/supply/environments/storage.js";
import { modelServer } from "../agent/model-server.js";
import { hasBubblewrap } from "../support/engines.js";
import { startGateway } from "../support/gateway.js";
import { answer, serve } from "../support/http-server.js";
import { startReplica } from "../support/hub.js";
import { createWorld, projectDir } from "../support/world.js";
import { sha256 } from "../support/zip.js";

const RECORDED_ROOT = "/tmp/skillmoat-fixture/user";
const POD = "skillmoat-agent-main-0a1b2c3d4e";

function writeDatabase(file, migrations, rows) {
  const store = new Store(file, migrations);
  store.run("PRAGMA foreign_keys = OFF");
  for (const [table, content] of Object.entries(rows)) {
    store.run(`DELETE FROM ${table}`);
    for (const row of content)
      store.run(`INSERT INTO ${table} VALUES (${Object.keys(row).map(() => "?")})`, ...Object.values(row));
  }
  store.close();
}

/** Puts a fixture into a world. `replacements` are for what depends on the machine, such as a digest of a path. */
function restore(world, name, replacements = {}) {
  let text = fs.readFileSync(path.join(projectDir, `tests/compatibility/records/formats/${name}.json`), "utf8");
  for (const [recorded, now] of Object.entries({ [RECORDED_ROOT]: world.root, ...replacements }))
    text = text.replaceAll(recorded, now);
  const fixture = JSON.parse(text);
  world.write(fixture.files);
  if (fixture.rows) writeDatabase(`${world.stateDir}/skillmoat.db`, MIGRATIONS.slice(0, fixture.format), fixture.rows);
  return fixture;
}

/** Written out here, so that a change to how skillmoat names its folders fails a test. */
const digest = (value, length) => sha256(JSON.stringify(value)).slice(0, length);
const inSandbox = (world, command, ...flags) => world.json("exec", "--session", "other", ...flags, "--command", command);

function environmentWorld() {
  const world = createWorld();
  // The environment counts only while its Python exists, and no test here runs that.
  const replacements = { "7b68cfd55a82": digest(world.at("ws/skills/tool"), 12), "/usr/bin/python3.11": process.execPath };
  const { files } = restore(world, "environment-1", replacements);
  return { world, lock: JSON.parse(files["ws/skillmoat.lock.json"]) };
}

it("keeps an environment without building it again, and can write its lock from its plan", async () => {
  const { world, lock } = environmentWorld();
  expect(world.json("skills", "list").skills.find(({ name }) => name === "tool").environment).toBe("ready");
  expect(readLock(await world.context(), world.at("ws/skills/tool"))).toEqual(lock.environments["skills/tool"]);
  fs.rmSync(world.at("ws/skillmoat.lock.json"));
  // With no programs, a new build would fail instead of asking an index.
  expect(world.cli(["skills", "deps", "tool"], { env: { PATH: world.at("bin") } }).status).toBe(0);
  expect(JSON.parse(fs.readFileSync(world.at("ws/skillmoat.lock.json"), "utf8")).environments).toEqual(lock.environments);
});

it.skipIf(!hasBubblewrap)("gives a command the packages of an environment", () => {
  const { world } = environmentWorld();
  expect(inSandbox(world, `node -p 'require("left").version'`, "--skill", "tool").stdout).toBe("1.0.0\n");
});

it("lists a scope, and deletes its scratch folder", () => {
  const world = createWorld();
  restore(world, "scope-1");
  const scratchDir = `${world.stateDir}/sandboxes/agent-main-f331f052e4ed/workspace`;
  expect(world.json("sandbox", "list").sandboxes).toMatchObject([{ scope: "agent:main", backend: "bubblewrap", scratchDir }]);
  world.json("sandbox", "recreate");
  expect(fs.existsSync(scratchDir)).toBe(false);
});

it.skipIf(!hasBubblewrap)("gives a command its scratch folder, and its skill's private home and layer", () => {
  const world = createWorld();
  const skillFolder = world.at("ws/skills/notes");
  restore(world, "scope-1");
  restore(world, "skill-state-1", { "92f7f89ded2f9876": digest({ agentId: "main", holdsKey: false, skillFolder }, 16) });
  expect(world.json("sandbox", "list").skillStates).toMatchObject([{ agent: "main", skillFolder, holdsKey: false }]);
  const { stdout } = inSandbox(world, `cat /workspace/kept.txt ~/runs.log ${skillFolder}/data.txt`, "--skill", "notes");
  expect(stdout).toBe("draft\none\ntwo\n");
});

it.skipIf(!hasBubblewrap)("finishes the checks of a killed command, and removes its placeholders", () => {
  const world = createWorld({ config: { agents: { defaults: { sandbox: { workspaceAccess: "rw" } } } } });
  restore(world, "watch-1");
  world.write({ "ws/.claude/": "" });
  expect(inSandbox(world, "true").exitCode).toBe(0);
  expect(fs.readdirSync(world.workspace).sort()).toEqual([expect.stringMatching(/^\.mcp\.json\.refused_/), "pkg"]);
  expect(fs.readdirSync(world.at("ws/pkg"))).toEqual([".mcp.json"]);
});

it.skipIf(!hasBubblewrap)("removes the placeholders that a killed command listed, and leaves a newer list alone", () => {
  const world = createWorld({ config: { agents: { defaults: { sandbox: { workspaceAccess: "rw" } } } } });
  restore(world, "placeholders-1");
  const newer = `${JSON.stringify(world.at("ws/later"))}\n`;
  world.write({ "ws/later/": "", "home/.skillmoat/sandboxes/.placeholders/v2-made.jsonl": newer });
  expect(inSandbox(world, "true").exitCode).toBe(0);
  expect(fs.readdirSync(world.workspace)).toEqual(["later"]);
  expect(fs.readdirSync(`${world.stateDir}/sandboxes/.placeholders`)).toEqual(["v2-made.jsonl"]);
});

it("does not download a tool again", () => {
  const world = createWorld();
  restore(world, "download-1");
  expect(world.json("skills", "deps", "notes").steps).toMatchObject([{ reason: expect.stringContaining("It is already in") }]);
});

it("finds a warm pod in its cluster, and deletes it there", async () => {
  const pods = { kind: "PodList", items: [{ metadata: { name: POD }, status: { phase: "Running" } }] };
  const cluster = await serve((_request, response) => answer(response, 200, pods, { "content-type": "application/json" }));
  const kubeconfig = `current-context: c
clusters: [{ name: c, cluster: { server: "${cluster.url}", insecure-skip-tls-verify: true } }]
users: [{ name: u, user: { token: t } }]
contexts: [{ name: c, context: { cluster: c, user: u } }]
`;
  const world = createWorld({ files: { "home/kubeconfig": kubeconfig } });
  restore(world, "pods-1");
  const { sandboxes } = (await world.start(["--json", "sandbox", "list"]).done).json;
  expect(sandboxes).toMatchObject([{ containers: [{ name: POD, image: "registry.invalid/sandbox:1", running: true }] }]);
  await world.start(["sandbox", "recreate"]).done;
  expect(cluster.requests.at(-1)).toMatchObject({ method: "DELETE", url: { pathname: `/api/v1/namespaces/team/pods/${POD}` } });
});

it("knows from a warm pod's ledger which files it already has", () => {
  const world = createWorld();
  restore(world, "pods-1");
  const scope = `${world.stateDir}/sandboxes/agent-main-f331f052e4ed`;
  const root = `${scope}/workspace`;
  const { ino, mtimeMs, ctimeMs } = fs.statSync(`${root}/notes.txt`);
  const ledgerFile = `${scope}/pods-v1/${POD}/files.json`;
  const recordedStats = "10218434 5 1798740138156.762 1798740138156.762";
  fs.writeFileSync(ledgerFile, fs.readFileSync(ledgerFile, "utf8").replace(recordedStats, `${ino} 5 ${mtimeMs} ${ctimeMs}`));
  fs.chmodSync(root, 0o755);
  fs.writeFileSync(`${root}/new.txt`, "");
  const { entries } = listHere([{ root, covered: [] }]);
  expect(changedHere(entries, readLedger(path.dirname(ledgerFile)))).toEqual([`${root}/new.txt`]);
});

it("remembers a self-test's pass, under the same conditions only", async () => {
  const world = createWorld();
  restore(world, "self-test-1");
  const machine = backendMachine(await world.context());
  const backend = { name: "bubblewrap", run: () => Promise.reject(new Error("The test ran.")) };
  await expect(requireSelfTest(backend, machine, ["a policy", "a release"])).resolves.toBeUndefined();
  await expect(requireSelfTest(backend, machine, ["a policy", "another release"])).rejects.toThrow("The test ran.");
});

it("says when a permission was last used", () => {
  const world = createWorld();
  const { files } = restore(world, "last-used-1");
  for (const name of Object.keys(files)) fs.utimesSync(world.at(name), 1000, 1000);
  expect(world.json("permissions", "list").permissions).toMatchObject([{ kind: "rule", lastUsedAt: "1970-01-01T00:16:40.000Z" }]);
});

it("keeps the proxy's authority", async () => {
  // The fixture has no certificate, which would expire, and no private key.
  const authority = await newAuthority();
  const escaped = (pem) => pem.replaceAll("\n", "\\\\n");
  const world = createWorld();
  restore(world, "authority-1", { "{{cert}}": escaped(authority.cert), "{{key}}": escaped(authority.key) });
  expect(await ownAuthority(await world.context())).toEqual(authority);
});

it("finds the gateway that is running", () => {
  const world = createWorld();
  restore(world, "gateway-1", { "14952:75246": processMark() });
  expect(world.json("gateway", "link").url).toMatch(/^http:\/\/127\.0\.0\.1:6628\/#login=/);
});

it("keeps a node paired, on both sides", async () => {
  const world = createWorld();
  restore(world, "node-1");
  const { locations } = await world.context();
  const { id, token } = nodeIdentity(locations, "http://127.0.0.1:6628/api/v1/nodes/connect", "laptop");
  expect(world.json("nodes", "list").nodes).toMatchObject([{ id, name: "laptop" }]);
  // An unknown token would get 401.
  expect((await (await startGateway(world)).get("skills", token)).status).toBe(403);
});

it("resumes a conversation", async () => {
  const world = createWorld();
  restore(world, "transcript-1", { 1798740139337: Date.now() });
  const server = await modelServer("openai", [{ text: "Still none." }]);
  await world.start(["agent", ...server.flags, "--session", "chat", "-m", "Look again."]).done;
  expect(server.bodies[0].messages.slice(1)).toMatchObject([
    { role: "user", content: "Find a skill." },
    { role: "assistant", tool_calls: [{ id: "call_1", function: { name: "skills_search", arguments: '{"query":"zebra"}' } }] },
    { role: "tool", tool_call_id: "call_1", content: expect.stringContaining("lexical") },
    { role: "assistant", content: "There is none." },
    { role: "user", content: "Look again." },
  ]);
});

it("keeps the name that a skill was installed under", () => {
  const world = createWorld();
  restore(world, "origin-1");
  expect(world.json("skills", "list").skills.map(({ name }) => name)).toContain("team-notes");
});

it("keeps a waiver", () => {
  const world = createWorld();
  restore(world, "waiver-1");
  expect(world.json("scan", "ws/skills/setup").skills).toMatchObject([
    { verdict: "clean", findings: [{ rule: "download-and-run" }] },
  ]);
});

it("serves a hub's skill under the signature that a client pinned, and accepts its token", async () => {
  // The fixture was signed with the Ed25519 key whose seed is all zeros.
  const der = Buffer.from(`302e020100300506032b657004220420${"00".repeat(32)}`, "hex");
  const key = crypto.createPrivateKey({ key: der, format: "der", type: "pkcs8" }).export({ type: "pkcs8", format: "pem" });
  const operator = createWorld({ files: { "home/hub.pem": key } });
  const { base64, hubRows, token } = restore(operator, "hub-1");
  for (const [name, text] of Object.entries(base64)) operator.write({ [name]: Buffer.from(text, "base64") });
  writeDatabase(`${operator.stateDir}/hub/hub.db`, HUB_MIGRATIONS.slice(0, 1), hubRows);
  const hub = await startReplica(operator, { acme: token });

  async function install(replacements) {
    const user = createWorld({ env: { CLAWHUB_REGISTRY: hub.url } });
    restore(user, "hub-1", { "{{registry}}": hub.url, ...replacements });
    const { json } = await user.start(["--json", "skills", "install", "@acme/notes"]).done;
    return json.error?.code ?? user.json("skills", "read", "notes").content;
  }
  expect(await install({})).toBe("Follow the steps.\n");
  expect(await install({ "ed25519:139e": "ed25519:0000" })).toBe("registry_key_changed");
  expect((await hub.publish("notes", "1.0.1")).status).toBe(200);
});
