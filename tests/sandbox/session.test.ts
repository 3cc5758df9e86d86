// The sandbox as the built command offers it, on the default back end.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { has } from "../support/parts.js";
import { cliFile, createWorld, skillMd } from "../support/world.js";

const KEY = "sk-test-0123456789";
const sandbox = (settings, rest = {}) => ({ ...rest, agents: { defaults: { sandbox: { mode: "all", ...settings } } } });
const gated = (name, openclaw, body) => skillMd(name, `metadata: ${JSON.stringify({ openclaw })}`, body);
const sh = (world, script, ...flags) => world.json("exec", ...flags, "--command", script);

async function serve(...address) {
  const server = http.createServer((request, response) =>
    response.end(request.headers.authorization === KEY ? "known" : "unknown"),
  );
  onTestFinished(() => server.close());
  await once(server.listen(...address), "listening");
  return server.address();
}

/** Asks a server of this process, which must stay free to answer. */
async function ask(world, target, ...flags) {
  const script = `require("http").get({...${JSON.stringify(target)}, headers: {authorization: process.env.DEMO_KEY ?? ""}}, (r) => r.pipe(process.stdout))`;
  return (await world.start(["exec", "--json", ...flags, "--", "node", "-e", script]).done).json;
}

/** The files of the host among the descriptors that `ls -l` shows. Stdout and stderr are pipes that had a name for a moment. */
function hostDescriptorsIn(listing) {
  expect(listing).toContain(" 1 -> ");
  const isOwnOutput = (line) => / [12] -> \S*skillmoat-pipes-\S* \(deleted\)$/.test(line);
  return listing.split("\n").filter((line) => /-> \/(?!dev\/|proc\/)/.test(line) && !isOwnOutput(line));
}

describe("sandboxing", () => {
  it.each([
    [undefined, "main", false],
    [undefined, "cron:nightly", true],
    ["off", "cron:nightly", false],
    ["all", "main", true],
  ])("mode %s, session %s: sandboxed is %s", (mode, session, sandboxed) => {
    const world = createWorld({ config: sandbox({ mode }) });
    expect(world.json("sandbox", "explain", "--session", session)).toMatchObject({
      sandboxed,
      mode: mode ?? "non-main",
      scope: "agent",
    });
  });
});

describe("with no working back end", () => {
  it.each([
    ["bwrap is missing", {}, { PATH: "/nonexistent" }, {}, "apt install bubblewrap"],
    [
      "bwrap fails",
      {},
      {},
      { "bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n" },
      "namespaces",
    ],
    ["the back end is unknown", { backend: "ssh" }, {}, {}, "bubblewrap, docker"],
    [
      "the engine is remote",
      { backend: "docker" },
      { DOCKER_HOST: "ssh://box.invalid" },
      { "bin/docker": "#!/bin/sh\n" },
      "Unset DOCKER_HOST",
    ],
  ])("a command is refused with the fix when %s", (_, settings, env, files, fix) => {
    const world = createWorld({ config: sandbox(settings, { tools: { exec: { security: "full" } } }), env, files });
    const { status, json } = world.cli(["exec", "--json", "--", "/usr/bin/touch", world.at("ran")]);
    expect([status, json.status, json.hint]).toEqual([3, "denied", expect.stringContaining(fix)]);
    expect(fs.existsSync(world.at("ran"))).toBe(false);
    expect(world.json("sandbox", "explain")).toMatchObject({ available: false, fix: expect.stringContaining(fix) });
  });
});

describe("unsafe settings", () => {
  it.each([
    [() => ({ binds: ["/etc:/data"] })],
    [() => ({ binds: ["/:/data:ro"] })],
    [() => ({ binds: ["data:/data"] })],
    [(world) => ({ binds: [`${world.at("home/.ssh")}:/data:ro`] })],
    [(world) => ({ binds: [`${world.stateDir}:/data:ro`] })],
    [(world) => ({ binds: [`${world.at("bin")}:/workspace/bin`] })],
    [() => ({ network: "host" })],
    [() => ({ network: "container:other" })],
    [() => ({ seccompProfile: "unconfined" })],
  ])("are refused: %s", (dockerOf) => {
    const world = createWorld({ files: { "home/.ssh/": "", "bin/docker": "#!/bin/sh\nexit 1\n" } });
    world.setConfig(sandbox({ backend: "docker", docker: dockerOf(world) }));
    const { status, json } = world.cli(["exec", "--json", "--", "true"]);
    expect([status, json.error.code]).toEqual([2, "unsafe_sandbox_setting"]);
  });
});

describe.skipIf(!hasBubblewrap)("a sandboxed session", () => {
  it("needs no approval, and gets sandbox.docker.env alone", () => {
    const config = sandbox({ docker: { env: { DEMO_ID: "1", DEMO_API_KEY: "2", UNSET: "${NOT_SET}" } } });
    const { json, stderr } = createWorld({ config, env: { HOST_ONLY: "x" } }).cli(["exec", "--json", "--", "env"]);
    const names = json.stdout
      .trim()
      .split("\n")
      .map((line) => line.split("=")[0])
      .filter((name) => !/^(https?|no)_proxy$/i.test(name));
    expect([json.where, names.sort()]).toEqual(["sandbox", ["DEMO_API_KEY", "DEMO_ID", "HOME", "LANG", "PATH", "PWD"]]);
    expect(stderr).toContain("UNSET of sandbox.docker.env withheld");
  });

  it("inherits no descriptor of the host's folders", () => {
    const world = createWorld({ config: sandbox({ workspaceAccess: "rw" }) });
    expect(hostDescriptorsIn(sh(world, "ls -l /proc/[0-9]*/fd/").stdout)).toEqual([]);
  });

  it.skipIf(!has("strace"))("does not start before bubblewrap's first process has let go of the host", () => {
    const world = createWorld({ config: sandbox({}) });
    // That process calls capset just after it starts the command, so this holds it back as a busy machine might.
    const slowed = ["-f", "-o", "/dev/null", "-e", "trace=capset", "-e", "inject=capset:delay_enter=300000"];
    const command = [process.execPath, cliFile, "exec", "--command", "ls -l /proc/1/fd/; grep Seccomp: /proc/1/status"];
    const stdout = execFileSync("strace", [...slowed, ...command], { cwd: world.root, env: world.env, encoding: "utf8" });
    expect(hostDescriptorsIn(stdout)).toEqual([]);
    expect(stdout).toContain("Seccomp:\t2");
  });

  it("finds a skill at the location and {baseDir} that it is told, and not one that its agent lacks", () => {
    const files = {
      "ws/skills/a/SKILL.md": skillMd("a", "", "{baseDir}/run.sh"),
      "ws/skills/a/run.sh": "#!/bin/sh\necho ran\n",
      "ws/skills/b/SKILL.md": skillMd("b"),
    };
    const world = createWorld({
      files,
      config: { agents: { defaults: { sandbox: { mode: "all" }, skills: ["a", "hello-world"] } } },
    });
    const locations = [...world.json("skills", "prompt").prompt.matchAll(/<location>(.*)</g)].map((match) => match[1]);
    expect(world.json("exec", "--", "ls", ...locations)).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("/a/SKILL.md"),
    });
    expect(sh(world, `${world.json("skills", "read", "a").content}; ls /skills/*/b`).stdout).toBe("ran\n");
  });

  it("checks binary gates where the skill will run", () => {
    const typed = "name: typed\ndescription: Typed\nrequires: {bins: [host-tool]}\n";
    const files = {
      "bin/host-tool": "#!/bin/sh\necho tool\n",
      "ws/skills/a/SKILL.md": gated("a", { requires: { bins: ["host-tool", "sh"] } }),
      "ws/skills/typed/manifest.yml": typed,
      "ws/skills/typed/main.js": "",
    };
    const world = createWorld({ files });
    const missing = (...flags) =>
      world
        .json("skills", "list", ...flags)
        .skills.filter(({ bundled }) => !bundled)
        .map((row) => row.missing.bins);
    expect(missing()).toEqual([[], ["host-tool"]]);
    expect(missing("--session", "other")).toEqual([["host-tool"], ["host-tool"]]);
    world.setConfig(sandbox({ docker: { binds: [`${world.at("bin")}:${world.at("bin")}:ro`] } }));
    expect([missing()[0], sh(world, "host-tool").stdout]).toEqual([[], "tool\n"]);
  });

  it.each([
    ["nvm", ".nvm/versions/node/v22.0.0", "bin/node", {}],
    ["pyenv", ".pyenv", "shims/python3", { "home/.pyenv/versions/": "" }],
    ["conda", "miniconda3", "bin/python3", { "home/miniconda3/conda-meta/": "" }],
  ])("runs an interpreter from %s, and sees nothing else of the home folder", (_, prefix, program, marks) => {
    const files = {
      ...marks,
      "home/note": "",
      [`home/${prefix}/lib/data`]: "loaded\n",
      [`home/${prefix}/${program}`]: '#!/bin/sh\ncat "${0%/*}/../lib/data"\n',
    };
    const world = createWorld({ config: sandbox({}), files });
    const [folder, name] = program.split("/");
    world.env.PATH = `${world.at("home", prefix, folder)}:${world.env.PATH}`;
    expect(sh(world, `${name}; ls -A ${world.home}`).stdout).toBe(`loaded\n${prefix.split("/")[0]}\n`);
  });

  it("cannot reach a Unix socket in its workspace, which a host command can", async () => {
    const world = createWorld({
      config: sandbox({ mode: "non-main", workspaceAccess: "rw" }, { tools: { exec: { security: "full" } } }),
    });
    await serve(world.at("ws/app.sock"));
    expect((await ask(world, { socketPath: "app.sock" })).stdout).toBe("unknown");
    expect(await ask(world, { socketPath: "app.sock" }, "--session", "other")).toMatchObject({
      stdout: "",
      stderr: expect.stringContaining("EPERM"),
    });
  });

  it("cannot read a file that the caller's shell left open, as a host command can", () => {
    const world = createWorld({ config: { tools: { exec: { security: "full" } } }, files: { "private.txt": "private" } });
    const file = fs.openSync(world.at("private.txt"), "r");
    onTestFinished(() => fs.closeSync(file));
    const stdio = ["ignore", "pipe", "pipe", ...Array(197).fill("ignore"), file];
    const read = (...flags) => world.cli(["exec", "--json", ...flags, "--command", "cat <&200"], { stdio }).json;
    expect(read("--session", "other")).toMatchObject({ where: "sandbox", exitCode: 0, stdout: "" });
    expect(read()).toMatchObject({ where: "host", stdout: "private" });
  });

  it("can still commit, and start processes and threads", () => {
    const world = createWorld({
      config: sandbox({ mode: "non-main", workspaceAccess: "rw" }, { tools: { exec: { security: "full" } } }),
    });
    sh(world, "git init -q");
    const script = `touch a && git add a && git -c user.name=a -c user.email=a@a.invalid commit -qm a && node -p 'child_process.execSync("git rev-list --count HEAD") + os.userInfo().username'`;
    expect(sh(world, script, "--session", "other").stdout).toBe("1\nsandbox\n");
  });

  it("refuses a writable workspace whose skill root is a link, and locks a folder that holds such a link", () => {
    const world = createWorld({ config: sandbox({ workspaceAccess: "rw" }), files: { "ws/real/": "", "ws/.agents/": "" } });
    fs.symlinkSync("../real", world.at("ws/.agents/skills"));
    expect(sh(world, "rm .agents/skills || touch real/a || echo held").stdout).toBe("held\n");
    fs.symlinkSync("real", world.at("ws/skills"));
    expect(sh(world, "true")).toMatchObject({ status: "denied", reason: expect.stringContaining("is a link") });
  });

  it("keeps a missing skill root reserved while another run ends", async () => {
    const world = createWorld({ config: sandbox({ workspaceAccess: "rw" }) });
    const slow = world.start([
      "exec",
      "--command",
      "echo up; until [ -e go ]; do sleep 0.1; done; mkdir -p skills/a || echo held",
    ]);
    await expect.poll(() => slow.output.stdout, { timeout: 60_000 }).toBe("up\n");
    sh(world, "true");
    world.write({ "ws/go": "" });
    expect([(await slow.done).stdout, fs.readdirSync(world.workspace)]).toEqual(["up\nheld\n", ["go"]]);
  });

  it("gives a skill the network and its key with a grant, for as long as it asks for no more", async () => {
    const skill = (env) => ({
      "ws/skills/demo/SKILL.md": gated("demo", { primaryEnv: "DEMO_KEY", requires: { bins: ["node"], env } }),
    });
    const config = sandbox({}, { skills: { entries: { demo: { apiKey: KEY } } }, tools: { exec: { security: "full" } } });
    const world = createWorld({ config, files: skill([]), env: { MORE: "x" } });
    const target = { host: "127.0.0.1", port: (await serve(0, "127.0.0.1")).port };
    const asSkill = () => ask(world, target, "--skill", "demo");
    expect(await asSkill()).toMatchObject({ stdout: "", hint: expect.stringMatching(/skills grant demo.*--host/) });
    expect(world.json("skills", "grant", "demo")).toMatchObject({ granted: true, network: true, variables: ["DEMO_KEY"] });
    expect([(await asSkill()).stdout, (await ask(world, target)).stdout]).toEqual(["known", ""]);
    world.write(skill(["MORE"]));
    expect((await asSkill()).stdout).toBe("");
    world.json("skills", "grant", "demo");
    expect([(await asSkill()).stdout, sh(world, "echo $MORE", "--skill", "demo").stdout]).toEqual(["known", "x\n"]);
    world.json("skills", "grant", "demo", "--revoke");
    expect((await asSkill()).stdout).toBe("");
  });

  it("says which limits are not enforced", () => {
    const { notEnforced } = createWorld({ config: sandbox({ docker: { memory: 0 } }) }).json("sandbox", "explain");
    expect(notEnforced).toEqual(process.getuid() === 0 ? ["memory", "processes"] : ["memory"]);
  });

  it("lists, recreates and prunes sandboxes", () => {
    const world = createWorld({ config: sandbox({ scope: "session" }) });
    const scopes = (rows) => rows.map(({ scope }) => scope).sort();
    for (const session of ["a", "b", "c"]) sh(world, "touch note", "--session", session);
    expect(scopes(world.json("sandbox", "recreate", "--session", "a").removed)).toEqual(["session:main:a"]);
    expect(["a", "b"].map((session) => sh(world, "ls", "--session", session).stdout)).toEqual(["", "note\n"]);
    const { scratchDir } = world.json("sandbox", "list").sandboxes.find(({ scope }) => scope.endsWith(":c"));
    fs.utimesSync(`${scratchDir}/../scope.json`, 1, 1);
    expect(scopes(world.json("sandbox", "prune").removed)).toEqual(["session:main:c"]);
    expect([scopes(world.json("sandbox", "list").sandboxes), fs.existsSync(scratchDir)]).toEqual([
      ["session:main:a", "session:main:b"],
      false,
    ]);
  });

  it.each(["main", "other"])("ends its command when skillmoat is stopped, in session %s", async (session) => {
    const world = createWorld({
      config: sandbox({ mode: "non-main", workspaceAccess: "rw" }, { tools: { exec: { security: "full" } } }),
    });
    const run = world.start(["exec", "--session", session, "--command", "(sleep 2; touch late) & echo up; wait"]);
    await expect.poll(() => run.output.stdout, { timeout: 60_000 }).toBe("up\n");
    run.child.kill("SIGTERM");
    expect((await run.done).status).not.toBe(0);
    await new Promise((resolve) => setTimeout(resolve, 2500));
    expect(fs.readdirSync(world.workspace)).toEqual([]);
  });
});
