import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import tls from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { has } from "../support/parts.js";
import { filesHolding, hasNpm, hasPip, nodePackage, PASSWORD, skillWorld, startIndex, versionsOf, wheel } from "./support.js";

const SCRIPTS = {
  "home/project/a.cjs": 'console.log(require("alpha").version)',
  "home/project/b.mjs": 'import { version } from "alpha"; console.log(version)',
};

describe.skipIf(!hasNpm)("npm", () => {
  test("require and import work for a script in a project, in the sandbox and on the host", async () => {
    const cli = { "cli.js": '#!/usr/bin/env node\nconsole.log(require("beta").version)' };
    const index = await startIndex([
      nodePackage("alpha", "1.0.0", { dependencies: { beta: "^2" }, optionalDependencies: { other: "*" }, bin: "cli.js" }, cli),
      nodePackage("beta", "2.0.0"),
      nodePackage("other", "1.0.0", { os: ["aix"] }),
    ]);
    const files = {
      "package.json": '{"dependencies":{"alpha":"^1","own":"file:../x"}}',
      ".npmrc": "registry=http://other.invalid/",
    };
    const config = { tools: { exec: { security: "full", ask: "off" } } };
    const world = skillWorld(files, { settings: { ...index.settings, ...SCRIPTS }, config });
    const done = await world.deps("--yes");
    expect(versionsOf(done.json.environment)).toEqual(["alpha 1.0.0", "beta 2.0.0"]);
    expect(done.stderr).toMatch(/\.npmrc: .* not used[\s\S]*"own@file:..\/x" is left out/);

    const command = "node a.cjs && node b.mjs && alpha";
    const expected = { exitCode: 0, stdout: "1.0.0\n1.0.0\n2.0.0\n" };
    const project = world.at("home/project");
    expect(world.json("try", "--folder", project, "--skill", "tool", "--command", command)).toMatchObject(expected);
    expect(world.json("exec", "--cwd", project, "--skill", "tool", "--command", command)).toMatchObject({
      where: "host",
      ...expected,
    });
    expect(filesHolding(PASSWORD, world.stateDir, world.workspace)).toEqual([]);
    expect(filesHolding(index.host, world.at("home/.skillmoat/environments"), world.workspace)).toEqual([]);
  });

  test("an install script runs only after the yes, without the network, the password or the person's files", async () => {
    const index = await startIndex();
    const world = skillWorld({}, { settings: index.settings });
    const script = `const fs = require("fs");
fetch("${index.url}/ping").then(() => true, () => false).then((reached) => fs.writeFileSync("seen.json", JSON.stringify({
  reached, file: fs.existsSync("${world.at("home/.npmrc")}"), password: JSON.stringify(process.env).includes("${PASSWORD.slice(0, 8)}") })));`;
    index.packages.push(nodePackage("alpha", "1.0.0", { scripts: { postinstall: "node look.js" } }, { "look.js": script }));
    const asked = (await world.deps("--npm", "alpha")).json;
    expect(asked.environment.packages).toEqual([{ manager: "npm", name: "alpha", version: "1.0.0", role: "build" }]);
    expect(index.requests.filter(({ url }) => url.pathname.endsWith(".tgz"))).toEqual([]);
    world.json("approvals", "resolve", asked.approvalId, "allow-once");
    await world.deps("--npm", "alpha");
    const seen = await world.sh("cat /node_modules/alpha/seen.json", "--skill", "tool");
    expect([JSON.parse(seen.stdout), index.pings()]).toEqual([{ reached: false, file: false, password: false }, 0]);
  });

  test.each([
    ["git", (index) => `git+${index.url}/ping`],
    ["an address", (index) => `${index.url}/npm/beta/-/beta-1.0.0.tgz`],
  ])("a dependency from %s is refused", async (_name, sourceOn) => {
    const index = await startIndex([nodePackage("beta", "1.0.0")]);
    index.packages.push(nodePackage("alpha", "1.0.0", { dependencies: { beta: sourceOn(index) } }));
    const world = skillWorld({}, { settings: index.settings });
    const { error } = (await world.deps("--npm", "alpha", "--yes")).json;
    expect([error.message, world.status()]).toEqual([expect.stringMatching(/disabled|by address|by git/), "none"]);
  });

  test("an install script can't leave a link where node_modules is mounted from", async () => {
    const postinstall = "cd ../.. && mv node_modules old && ln -s old node_modules";
    const index = await startIndex([nodePackage("alpha", "1.0.0", { scripts: { postinstall } })]);
    const world = skillWorld({}, { settings: index.settings });
    expect([(await world.deps("--npm", "alpha", "--yes")).json.error.message, world.status()]).toEqual([
      "An install script replaced node_modules.",
      "none",
    ]);
  });
});

test.skipIf(!hasNpm || !hasPip)("sync restores locked versions on a fresh machine, and uninstall removes them", async () => {
  const index = await startIndex([
    wheel("alpha", "1.0", { requires: ["beta"] }),
    wheel("beta", "1.0"),
    nodePackage("gamma", "1.0.0", { dependencies: { delta: "*" } }),
    nodePackage("delta", "1.0.0"),
  ]);
  const first = skillWorld({ "requirements.txt": "alpha" }, { settings: index.settings });
  fs.renameSync(first.at("ws/skills/tool"), first.at("source"));
  expect(first.cli(["skills", "install", "./source"]).stdout).toContain("Install them with `skillmoat skills deps tool`");
  const locked = versionsOf((await first.deps("--npm", "gamma", "--yes")).json.environment);
  index.packages.push(wheel("beta", "2.0"), nodePackage("delta", "2.0.0"));

  const lock = first.read("ws/skillmoat.lock.json");
  const fresh = skillWorld({}, { settings: { ...index.settings, "ws/skillmoat.lock.json": lock } });
  fs.rmSync(fresh.at("ws/skills"), { recursive: true });
  const asked = await fresh.run("skills", "sync");
  expect([asked.status, asked.json.environment]).toEqual([4, "missing"]);
  const [restored] = (await fresh.run("skills", "sync", "--yes")).json.environments;
  expect([restored.status, versionsOf(restored), locked]).toEqual([
    "ready",
    locked,
    ["alpha 1.0", "beta 1.0", "delta 1.0.0", "gamma 1.0.0"],
  ]);
  expect((await fresh.sh(`node -p 'require("delta").version'`, "--skill", "tool")).stdout).toBe("1.0.0\n");
  expect([fresh.json("skills", "sync").environments[0].status, fresh.read("ws/skillmoat.lock.json")]).toEqual([
    "unchanged",
    lock,
  ]);

  fresh.json("skills", "uninstall", "tool");
  expect(fs.readdirSync(fresh.at("home/.skillmoat/environments"))).toEqual([]);
  expect(JSON.parse(fresh.read("ws/skillmoat.lock.json"))).toEqual({ version: 1, skills: {} });
});

test.each([
  { named: { pip: ["--index-url=http://x.invalid"], npm: [] }, packages: [] },
  { named: { pip: [], npm: [] }, packages: [{ manager: "pip", name: "a", version: "1\n-e ." }] },
  { named: { pip: [], npm: ["a"] }, packages: [], npmTree: { "node_modules/a": { resolved: "http://x.invalid/a.tgz" } } },
  { named: { pip: [], npm: ["a"] }, packages: [], npmTree: { "node_modules/../a": { version: "1.0.0" } } },
])("a lockfile can't name an address, a path or an option: %j", (locked) => {
  const lock = JSON.stringify({ version: 1, skills: {}, environments: { "skills/tool": locked } });
  const world = skillWorld({}, { settings: { "ws/skillmoat.lock.json": lock } });
  expect(world.json("skills", "sync", "--yes").error.code).toBe("invalid_lockfile");
});

test.skipIf(!hasNpm || !hasPip || !has("openssl"))("trusts the certificate that the person's settings name", async () => {
  const index = await startIndex([wheel("alpha", "1.0"), nodePackage("gamma", "1.0.0")]);
  const world = skillWorld();
  const files = ["-keyout", world.at("key.pem"), "-out", world.at("home/own.pem")];
  const subject = ["-subj", "/CN=index", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...files, ...subject], { stdio: "ignore" });
  const front = tls.createServer({ key: world.read("key.pem"), cert: world.read("home/own.pem") }, (client) => {
    const back = net.connect(Number(new URL(index.url).port), "127.0.0.1").on("error", () => client.destroy());
    client
      .on("error", () => back.destroy())
      .pipe(back)
      .pipe(client);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close());
  const host = `127.0.0.1:${front.address().port}`;
  Object.assign(world.env, {
    PIP_INDEX_URL: `https://me:${PASSWORD}@${host}/simple`,
    PIP_RETRIES: "0",
    npm_config_registry: `https://${host}/npm/`,
    npm_config_fetch_retries: "0",
    TOKEN: PASSWORD,
  });
  world.write({ "home/.npmrc": `//${host}/npm/:_authToken=\${TOKEN}\n` });
  expect((await world.deps("--pip", "alpha", "--dry-run")).json.error.code).toBe("environment_failed");
  expect((await world.deps("--npm", "gamma", "--dry-run")).json.error.message).toMatch(/self.signed/i);
  Object.assign(world.env, { PIP_CERT: world.at("home/own.pem"), NPM_CONFIG_CAFILE: "~/own.pem" });
  const planned = await world.deps("--pip", "alpha", "--npm", "gamma", "--dry-run");
  expect(planned.json.error).toBeUndefined();
  expect(versionsOf(planned.json.environment)).toEqual(["alpha 1.0", "gamma 1.0.0"]);
});
