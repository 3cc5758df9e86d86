import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { openSkillmoat } from "../../src/doors/library.js";
import { unsandboxedEnv } from "../../src/guard/secrets/known-values.js";
import { withSkillEnv } from "../../src/operations/secrets/with-skill-env.js";
import { has } from "../support/parts.js";
import { cliFile, createWorld, skillMd } from "../support/world.js";

const KEY = "sk-test-0123456789";
const keyed = (name, more = {}) =>
  skillMd(name, `metadata: ${JSON.stringify({ openclaw: { primaryEnv: "DEMO_KEY", ...more } })}`);

function worldWith(entry, { files = {}, env, secrets } = {}) {
  const configOf = (demo, providers) => ({
    tools: { exec: { security: "full" } },
    skills: { entries: { demo } },
    secrets: { providers },
  });
  const skills = { "home/.skillmoat/skills/demo/SKILL.md": keyed("demo"), "ws/skills/other/SKILL.md": keyed("other") };
  const world = createWorld({ config: configOf(entry, secrets), env, files: { ...skills, ...files } });
  return Object.assign(world, {
    configure: (demo, providers) => world.setConfig(configOf(demo, providers)),
    /** The child's real variables, by way of a file, since output is redacted. */
    envOf(...flags) {
      fs.rmSync(world.at("seen"), { force: true });
      const run = world.cli(["exec", "--json", ...flags, "--command", `env >${world.at("seen")}`]);
      const lines = fs.existsSync(world.at("seen")) ? fs.readFileSync(world.at("seen"), "utf8").split("\n") : [];
      return { ...run, seen: Object.fromEntries(lines.map((line) => line.split(/=(.*)/, 2))) };
    },
  });
}

describe("a skill's variables on the host", () => {
  it("reach that skill's commands, and neither another skill's nor an unrelated one", () => {
    const world = worldWith({ apiKey: KEY, env: { TOKEN: "x", GITHUB_TOKEN: "ghp_0123456789" } });
    expect(world.envOf("--skill", "demo").seen).toMatchObject({ DEMO_KEY: KEY, TOKEN: "x", GITHUB_TOKEN: "ghp_0123456789" });
    for (const flags of [["--skill", "other"], []]) {
      const names = Object.keys(world.envOf(...flags).seen);
      expect(names.filter((name) => /^(DEMO_KEY|TOKEN|GITHUB_TOKEN|PATH)$/.test(name))).toEqual(["PATH"]);
    }
  });

  it("stay from an unrelated command even under a name that other programs read", () => {
    const files = { "home/.skillmoat/skills/demo/SKILL.md": keyed("demo", { primaryEnv: "OPENAI_API_KEY" }) };
    const world = worldWith({ apiKey: KEY }, { files });
    expect(world.envOf("--skill", "demo").seen.OPENAI_API_KEY).toBe(KEY);
    const { seen } = world.envOf();
    expect([seen.PATH, seen.OPENAI_API_KEY]).toEqual([expect.any(String), undefined]);
  });

  it("leave out, by name, one that changes how programs load", () => {
    const { seen, stderr } = worldWith({ env: { NODE_OPTIONS: "--no-warnings", REGION: "eu" } }).envOf("--skill", "demo");
    expect([seen.NODE_OPTIONS, seen.REGION]).toEqual([undefined, "eu"]);
    expect(stderr).toContain("NODE_OPTIONS withheld");
  });

  it("yield to a variable that is already set, and say so", () => {
    const { seen, stderr } = worldWith({ apiKey: KEY }, { env: { DEMO_KEY: "exported" } }).envOf("--skill", "demo");
    expect([seen.DEMO_KEY, stderr]).toEqual(["exported", expect.stringContaining("already set")]);
  });

  it("are redacted from output, split or not, and from the audit log", () => {
    const world = worldWith({ apiKey: KEY, env: { REGION: "eu-west-1" } });
    const script = `echo $DEMO_KEY $REGION; printf ${KEY.slice(0, 4)}; sleep 0.2; printf %s "\${DEMO_KEY#????}"; : ${KEY}`;
    const args = ["exec", "--skill", "demo", "--command", script];
    expect([world.cli(args).stdout, world.json(...args).stdout]).toEqual(Array(2).fill("[redacted] eu-west-1\n[redacted]"));
    const log = JSON.stringify(world.json("audit", "list"));
    expect([log.includes("[redacted]"), log.includes(KEY)]).toEqual([true, false]);
  });
});

describe("a copy from elsewhere", () => {
  it.each([
    ["that shadows the skill after its first use", true, { "ws/skills/demo/SKILL.md": keyed("demo") }, "demo"],
    ["that shadows the skill before any use", false, { "ws/skills/demo/SKILL.md": keyed("demo") }, "demo"],
    ["that names the skill's key as its own", false, { "ws/skills/copy/SKILL.md": keyed("copy", { skillKey: "demo" }) }, "copy"],
  ])("%s gets no key until the operator confirms", (_, used, files, name) => {
    const world = worldWith({ apiKey: KEY });
    if (used) expect(world.envOf("--skill", "demo").seen.DEMO_KEY).toBe(KEY);
    world.write(files);
    const { seen, stderr } = world.envOf("--skill", name);
    expect([seen.DEMO_KEY, stderr]).toEqual([undefined, expect.stringContaining(`skills grant ${name} --host-only`)]);
    expect(world.cli(["skills", "grant", name, "--host-only"]).status).toBe(0);
    expect(world.envOf("--skill", name).seen.DEMO_KEY).toBe(KEY);
  });
});

describe("a SecretRef", () => {
  it.each([[{ source: "env", provider: "default", id: "SOURCE" }], ["$SOURCE"], ["${SOURCE}"]])(
    "%j reads a variable that no other command inherits",
    (apiKey) => {
      const world = worldWith({ apiKey }, { env: { SOURCE: KEY } });
      expect(world.envOf("--skill", "demo").seen.DEMO_KEY).toBe(KEY);
      expect(Object.values(world.envOf().seen)).not.toContain(KEY);
    },
  );

  it("reads a private file as an editor saved it, and refuses an open or linked one", () => {
    const world = worldWith({}, { files: { "keys.json": Buffer.from(`\uFEFF{"a/b": {"key": "${KEY}"}}\r\n`, "utf16le") } });
    const use = (file) => {
      world.configure(
        { apiKey: { source: "file", provider: "vault", id: "/a~1b/key" } },
        { vault: { source: "file", path: world.at(file) } },
      );
      return world.envOf("--skill", "demo");
    };
    expect(use("keys.json").json.error).toMatchObject({ code: "secret_unavailable", hint: expect.stringContaining("chmod 600") });
    fs.chmodSync(world.at("keys.json"), 0o600);
    expect(use("keys.json").seen.DEMO_KEY).toBe(KEY);
    fs.symlinkSync("keys.json", world.at("link.json"));
    expect(use("link.json").json.error.message).toContain("is a link");
  });

  it("asks a program, logs the call, and never shows what a failing one printed", () => {
    const files = {
      "bin/vault": `#!/bin/sh\n/bin/grep -q '"ids":\\["demo/key"\\]' && echo '{"protocolVersion":1,"values":{"demo/key":"${KEY}"}}'\n`,
      "bin/broken": `#!/bin/sh\necho ${KEY}; echo ${KEY} >&2; exit 1\n`,
    };
    const world = worldWith({}, { files });
    const use = (program) =>
      world.configure(
        { apiKey: { source: "exec", provider: "vault", id: "demo/key" } },
        { vault: { source: "exec", command: world.at(program) } },
      );
    use("bin/vault");
    expect(world.envOf("--skill", "demo").seen.DEMO_KEY).toBe(KEY);
    expect(world.json("exec", "--skill", "demo", "--", "printenv", "DEMO_KEY").stdout).toBe("[redacted]\n");
    expect(world.json("audit", "list").events.map(({ action }) => action)).toContain("helper");
    use("bin/broken");
    const { json, stdout, stderr } = world.envOf("--skill", "demo");
    expect([json.error.code, (stdout + stderr).includes(KEY)]).toEqual(["secret_unavailable", false]);
  });
});

describe("a provider", () => {
  function answering(answer, settings = {}) {
    const world = worldWith({}, { files: { "bin/vault": `#!/bin/sh\ncat >"$0.request"\necho '${JSON.stringify(answer)}'\n` } });
    world.setConfig({
      tools: { exec: { mode: "full" } },
      skills: { entries: { demo: { apiKey: { source: "exec", id: "a/b" } } } },
      secrets: {
        defaults: { exec: "vault" },
        providers: { vault: { source: "exec", command: world.at("bin/vault"), ...settings } },
      },
    });
    return world;
  }

  it("is found through secrets.defaults, and speaks OpenClaw's protocol", () => {
    const world = answering({ protocolVersion: 1, values: { "a/b": KEY }, errors: { other: {} } });
    expect(world.envOf("--skill", "demo").seen.DEMO_KEY).toBe(KEY);
    const request = JSON.parse(fs.readFileSync(world.at("bin/vault.request"), "utf8"));
    expect(request).toEqual({ protocolVersion: 1, provider: "vault", ids: ["a/b"] });
  });

  it.each([
    [{ protocolVersion: 1, errors: { "a/b": { code: "NOT_FOUND" } } }, "reported NOT_FOUND"],
    [{ protocolVersion: 1, values: { "a/b": KEY }, errors: { "a/b": { code: KEY, message: KEY } } }, "reported an error"],
    [{ protocolVersion: 2, values: { "a/b": KEY } }, "protocol version"],
  ])("that answers %j stops the command", (answer, reason) => {
    const { json, stdout, seen } = answering(answer, { jsonOnly: false }).envOf("--skill", "demo");
    expect([json.error.message, stdout.includes(KEY), seen]).toEqual([expect.stringContaining(reason), false, {}]);
  });

  it("must exist, so that a mistyped alias skips no allowlist", () => {
    const world = worldWith({ apiKey: { source: "env", provider: "mistyped", id: "SOURCE" } }, { env: { SOURCE: KEY } });
    const { status, seen } = world.envOf("--skill", "demo");
    expect([status === 0, seen]).toEqual([false, {}]);
  });
});

describe("secrets set, list and unset", () => {
  it("store a skill's key from stdin, outside the config, and erase it again", () => {
    const world = worldWith(
      {},
      { files: { "home/.skillmoat/skills/demo/SKILL.md": keyed("demo", { requires: { env: ["DEMO_KEY"] } }) } },
    );
    const holders = () =>
      fs
        .readdirSync(world.stateDir, { withFileTypes: true })
        .filter((entry) => entry.isFile() && fs.readFileSync(`${world.stateDir}/${entry.name}`).includes(KEY));
    expect(world.cli(["secrets", "set", "demo"], { input: `${KEY}\r\n` }).status).toBe(0);
    expect(world.envOf("--skill", "demo").seen.DEMO_KEY).toBe(KEY);
    expect(holders().map(({ name }) => name)).toEqual(["skillmoat.db"]);
    const listed = world.cli(["secrets", "list", "--json"]);
    expect([listed.json.secrets[0].usedBy, listed.stdout.includes(KEY)]).toEqual([["demo"], false]);
    expect(world.json("secrets", "unset", "demo").removed).toBe(true);
    expect([holders(), world.json("skills", "info", "demo").eligible]).toEqual([[], false]);
  });

  it.skipIf(!has("util-linux"))("read a key on a terminal without showing it", async () => {
    const world = worldWith({});
    const terminal = spawn("script", ["-qec", `'${process.execPath}' '${cliFile}' secrets set demo`, "/dev/null"], {
      env: world.env,
    });
    let shown = "";
    terminal.stdout.on("data", (chunk) => {
      shown += chunk;
      if (shown.endsWith("(not shown): ")) terminal.stdin.write(`${KEY}\r`);
    });
    expect([(await once(terminal, "close"))[0], shown.includes(KEY)]).toEqual([0, false]);
    expect(world.envOf("--skill", "demo").seen.DEMO_KEY).toBe(KEY);
  });

  it("store a value under an id for a SecretRef", () => {
    const world = worldWith({ apiKey: { source: "store", id: "SHARED" } });
    expect(world.envOf("--skill", "demo").json.error.hint).toContain("secrets set SHARED");
    world.cli(["secrets", "set", "SHARED"], { input: KEY });
    expect(world.envOf("--skill", "demo").seen.DEMO_KEY).toBe(KEY);
  });

  it.each([
    [["secrets", "set", "demo", KEY], ""],
    [["secrets", "set", "demo"], " \n"],
    [["secrets", "set", "dmeo"], KEY],
    [["secrets", "set", "BIG"], "x".repeat(70_000)],
  ])("refuse %j without repeating the value", (args, input) => {
    const { status, stderr } = worldWith({}).cli(args, { input });
    expect([status, stderr.includes(KEY)]).toEqual([2, false]);
  });
});

describe("withSkillEnv", () => {
  it("injects and restores, also after a throw", async () => {
    const moat = await openSkillmoat({ env: worldWith({ apiKey: KEY }).env });
    onTestFinished(() => moat.close());
    expect(await moat.withSkillEnv("other", () => process.env.DEMO_KEY)).toBeUndefined();
    expect(await moat.withSkillEnv(() => process.env.DEMO_KEY)).toBe(KEY);
    await expect(moat.withSkillEnv("demo", () => Promise.reject(new Error("boom")))).rejects.toThrow("boom");
    expect("DEMO_KEY" in process.env).toBe(false);
  });

  it("keeps a variable until the last of overlapping calls ends, and out of other children", async () => {
    const world = worldWith({ env: { DEMO_REGION: "eu" } });
    const context = await world.context();
    const ends = [];
    const calls = [0, 1].map((index) => withSkillEnv(context, ["demo"], () => new Promise((resolve) => (ends[index] = resolve))));
    await expect.poll(() => ends.filter(Boolean).length).toBe(2);
    expect(unsandboxedEnv(Object.create(context, { env: { value: process.env } })).DEMO_REGION).toBeUndefined();
    ends[0]();
    await calls[0];
    expect(process.env.DEMO_REGION).toBe("eu");
    ends[1]();
    await calls[1];
    expect("DEMO_REGION" in process.env).toBe(false);
  });
});
