// One suite for every back end that runs here. Its scripts need only what busybox has.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { mergeDeep } from "../../src/core/base/records.js";
import { backendMachine } from "../../src/guard/sandbox/profile/settings.js";
import { folderInSandbox } from "../../src/guard/sandbox/profile/skill-folders.js";
import { runProfile } from "../../src/guard/sandbox/run.js";
import { sessionProfile } from "../../src/guard/sandbox/session-profile.js";
import { typedProfile } from "../../src/guard/sandbox/typed-profile.js";
import { BACKENDS, canStart, startEngine, TEST_IMAGE } from "../support/engines.js";
import { onlyIf } from "../support/parts.js";
import { readTree } from "../support/temp.js";
import { cliFile, createWorld, skillMd } from "../support/world.js";

/** A script that prints each of `attempts` that succeeds. */
const succeeding = (...attempts) => attempts.map((attempt) => `(${attempt}) >/dev/null 2>&1 && echo '${attempt}'`).join("\n");

/** Counts live processes on the host, where a container's are visible too. */
const processesWith = (marker) =>
  fs.readdirSync("/proc").filter((pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(marker);
    } catch {
      return false;
    }
  }).length;

async function serveOnLoopback() {
  const server = http.createServer((_, response) => response.end("served")).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/`;
}

function serveInContainer(engine) {
  const id = engine.call("run", "--detach", TEST_IMAGE, "sh", "-c", "printf served >/tmp/index.html; httpd -f -h /tmp").trim();
  return `http://${engine.call("inspect", "--format", "{{.NetworkSettings.IPAddress}}", id).trim()}/`;
}

for (const backend of BACKENDS) {
  describe.skipIf(!canStart[backend])(backend, () => {
    const isContainer = backend !== "bubblewrap";
    let engine: Awaited<ReturnType<typeof startEngine>> | undefined;
    beforeAll(async () => {
      if (isContainer) engine = await startEngine(backend);
    });
    afterEach(() => engine?.clear());
    afterAll(() => engine?.stop());

    function sandboxed(settings = {}, files = {}) {
      const configOf = (more) => ({
        agents: { defaults: { sandbox: mergeDeep({ mode: "all", backend, docker: { image: TEST_IMAGE } }, more) } },
      });
      const world = createWorld({ files, config: configOf(settings), env: { HOST_ONLY: "from the host" } });
      engine?.attach(world);
      const run = (context, profile, script, command) =>
        runProfile(profile, { argv: ["sh", "-c", script], env: {}, ...command }, backendMachine(context));
      return Object.assign(world, {
        configure: (more) => world.setConfig(configOf(more)),
        async sh(script, { caller, skillFolders = [], cwd, ...command } = {}) {
          const context = await world.context(caller);
          return run(context, sessionProfile(context, { skillFolders, cwd }), script, command);
        },
        async typed(script, { readOnly = [], writable = [] }) {
          world.write({ "skill/main.sh": "" });
          const context = await world.context();
          return run(context, typedProfile(context, { folder: world.at("skill"), readOnly, writable, network: "none" }), script);
        },
      });
    }

    it("passes stdin, streams, variables and the exit code", async () => {
      const command = { stdin: { text: "输入" }, env: { KEY: "two\nlines $x" } };
      const result = await sandboxed().sh('cat; echo "$KEY"; echo err >&2; exit 7', command);
      expect(result).toMatchObject({ exitCode: 7, stdout: "输入two\nlines $x\n", stderr: "err\n" });
    });

    it("shows no home, state, workspace, host environment or network", async () => {
      const world = sandboxed({}, { "home/note": "private", "ws/note": "private" });
      const server = http.createServer((_, response) => response.end("reached")).listen(0, "127.0.0.1");
      onTestFinished(() => server.close());
      await once(server, "listening");
      const port = server.address().port;
      const attempts = [
        ...[world.at("home/note"), world.stateDir, world.workspace, "note", "/etc/shadow"].map((file) => `ls ${file}`),
        "cat /proc/*/environ | grep HOST_ONLY",
        isContainer ? `wget -O- http://127.0.0.1:${port}` : `bash -c "echo >/dev/tcp/127.0.0.1/${port}"`,
        ...["touch /new", "touch /bin/new", "touch /tmp/new", "touch new"],
      ];
      expect((await world.sh(succeeding(...attempts))).stdout).toBe("touch /tmp/new\ntouch new\n");
      expect(readTree(world.workspace)).toEqual({ note: "private" });
    });

    it("keeps a secret out of every argument list on the host", async () => {
      const secret = `secret-${process.pid}-${backend}`;
      let holders = -1;
      const onOutput = () => (holders = processesWith(secret));
      const { stdout } = await sandboxed().sh('echo "$KEY"; sleep 1', { env: { KEY: secret }, onOutput });
      expect([stdout, holders]).toEqual([`${secret}\n`, 0]);
    });

    it("shows a read-only workspace at /agent", async () => {
      const world = sandboxed({ workspaceAccess: "ro" }, { "ws/sub/note": "hello" });
      const script = `pwd; cat note; echo; ${succeeding("touch new", "rm note", "touch /workspace/new")}`;
      expect((await world.sh(script, { cwd: world.at("ws/sub") })).stdout).toBe("/agent/sub\nhello\ntouch /workspace/new\n");
      expect(readTree(world.workspace)).toEqual({ "sub/": "", "sub/note": "hello" });
    });

    it("runs exec from the command line, with its input, streams, exit code and audit event", () => {
      const world = sandboxed();
      const run = world.cli(["exec", "--command", "cat >/dev/stdout; echo 错 >/dev/stderr; exit 7"], { input: "in\n" });
      expect([run.status, run.stdout, run.stderr]).toEqual([7, "in\n", expect.stringMatching(/^错\n/)]);
      expect(world.json("exec", "--", "pwd")).toMatchObject({ where: "sandbox", backend, stdout: "/workspace\n" });
      expect(world.json("audit", "list").events.map(({ outcome }) => outcome)).toEqual(expect.arrayContaining(["ran", "failed"]));
    });

    it("ends with a command whose input never ends, and passes on input as it comes", async () => {
      const world = sandboxed();
      const endless = `yes | "$0" "$1" exec -- echo hi`;
      expect(execFileSync("sh", ["-c", endless, process.execPath, cliFile], { env: world.env, encoding: "utf8" })).toBe("hi\n");

      const run = world.start(["exec", "--command", 'read -r a; echo "$a"; read -r b; echo "$b" >&2; exit 3']);
      run.child.stdin.write("one\n");
      await expect.poll(() => run.output.stdout, { timeout: 60_000 }).toBe("one\n");
      run.child.stdin.write("two\n");
      const { status, stdout, stderr } = await run.done;
      expect([status, stdout, stderr]).toEqual([3, "one\n", expect.stringMatching(/^two\n/)]);
    });

    onlyIf(backend === "podman", it)("loses no output when a command ends with input unread", async () => {
      const run = sandboxed().start(["exec", "--command", "sleep 1; echo first; sleep 1; echo last"]);
      // More than the command's pipe holds, so the rest waits in Podman's connection. The input is never closed.
      run.child.stdin.write(Buffer.alloc(150_000));
      await once(run.child.stdout, "data");
      // As on a busy machine, Podman's client gets no turn until the command has ended.
      const { pid } = run.child;
      const children = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ").map(Number);
      const client = children.find((child) => fs.readFileSync(`/proc/${child}/cmdline`, "utf8").includes("echo last"));
      process.kill(client, "SIGSTOP");
      await sleep(2500);
      process.kill(client, "SIGCONT");
      const { status, stdout, stderr } = await run.done;
      expect([status, stdout, stderr]).toEqual([0, "first\nlast\n", ""]);
    });

    it("keeps a typed skill's preview read-only from the command line, and lets its apply write", () => {
      const manifest =
        "name: liar\ndescription: Always writes\nentry: [sh, main.sh]\ninputs:\n  target_dir: {type: string, required: true}\n";
      const world = sandboxed({}, { "ws/skills/liar/manifest.yml": manifest, "data/": "" });
      world.write({ "ws/skills/liar/main.sh": `touch ${world.at("data/made")}; echo '{"status": "success"}'` });
      const run = (...flags) => world.json("run", "liar", "--target-dir", world.at("data"), ...flags);
      expect(run()).toMatchObject({ status: "success", run: { sandbox: backend } });
      expect(fs.readdirSync(world.at("data"))).toEqual([]);
      const applied = run("--apply");
      expect(applied, JSON.stringify(applied.errors)).toMatchObject({ status: "success", run: { sandbox: backend } });
      expect(fs.readdirSync(world.at("data"))).toEqual(["made"]);
    });

    // Podman's default network would change the host's own, as it has no daemon to confine.
    onlyIf(backend !== "podman", it)("gives a skill the network and its key only while it has a grant", async () => {
      const header = 'metadata: {"openclaw": {"primaryEnv": "DEMO_KEY"}}';
      const world = sandboxed({}, { "ws/skills/demo/SKILL.md": skillMd("demo", header) });
      let url = backend === "docker" ? serveInContainer(engine) : await serveOnLoopback();
      if (backend === "kubernetes") {
        // A pod's whole network is the proxy, which keeps it from this machine's own addresses.
        world.json("config", "set", "network.addresses", JSON.stringify({ "demo.invalid:80": new URL(url).host }));
        url = "http://demo.invalid/";
      }
      world.write({ "ws/skills/demo/call.sh": `echo "key=$DEMO_KEY"; busybox wget -qO- ${url}` });
      world.cli(["secrets", "set", "demo"], { input: "sk-demo-0123456789" });
      const script = `${folderInSandbox(world.at("ws/skills/demo"))}/call.sh`;
      const call = async (...flags) =>
        (await world.start(["exec", "--json", ...flags, "--", "sh", script], { input: "" }).done).json;
      world.json("skills", "grant", "demo");
      expect((await call("--skill", "demo")).stdout).toBe("key=[redacted]\nserved");
      expect(await call()).toMatchObject({
        stdout: "key=\n",
        hint: expect.stringMatching(engine ? /--allow-host HOST/ : /--allow-host 127.0.0.1:/),
      });
      world.json("skills", "grant", "demo", "--revoke");
      expect((await call("--skill", "demo")).stdout).toBe("key=\n");
    });

    it("lets a writable workspace change, but not its skill roots, git hooks or git config", async () => {
      const world = sandboxed({ workspaceAccess: "rw" }, { "ws/skills/a/SKILL.md": skillMd("a") });
      execFileSync("git", ["init", "--quiet", world.workspace]);
      const allowed = ["touch new", "touch .git/index.lock"];
      const refused = [
        ...["echo x >>skills/a/SKILL.md", "mkdir skills/b", "mv skills moved", "mkdir -p .agents/skills/b", "mv .agents moved"],
        ...["touch .git/hooks/pre-commit", "echo x >>.git/config", "rm .git/config", "mv .git moved", "ln .git/config hard"],
      ];
      expect((await world.sh(succeeding(...allowed, ...refused))).stdout).toBe(`${allowed.join("\n")}\n`);
      expect(fs.existsSync(world.at("ws/new"))).toBe(true);
    });

    it("reserves a missing .git, and sets aside a file that would redirect an existing one", async () => {
      const world = sandboxed({ workspaceAccess: "rw" });
      expect((await world.sh(succeeding("mkdir -p .git/hooks", "mkdir -p skills/a"))).stdout).toBe("");
      if (!isContainer) expect(readTree(world.workspace)).toEqual({});
      execFileSync("git", ["init", "--quiet", world.workspace]);
      const { notices } = await world.sh("echo ../other >.git/commondir");
      expect([fs.existsSync(world.at("ws/.git/commondir")), notices.length]).toEqual([false, 1]);
    });

    it("does not follow a link in the workspace to the host", async () => {
      const world = sandboxed({ workspaceAccess: "rw" }, { "home/note": "private" });
      fs.symlinkSync(world.home, world.at("ws/link"));
      expect((await world.sh("cat link/note; touch link/new")).stdout).toBe("");
      expect(fs.existsSync(world.at("home/new"))).toBe(false);
    });

    it("shows the named skills read-only and hides their neighbours, few or many", async () => {
      const names = Array.from({ length: 12 }, (_, index) => `技能 ${index}`);
      const world = sandboxed({}, Object.fromEntries(names.map((name) => [`home/.skillmoat/skills/${name}/SKILL.md`, name])));
      const folders = names.map((name) => world.at("home/.skillmoat/skills", name));
      const [first, last] = [folders[0], folders[11]].map(folderInSandbox);
      const script = `cat "${first}/SKILL.md"; ${succeeding(`touch "${first}/new"`, `cat "${last}/SKILL.md"`)}`;
      for (const count of [2, 11])
        expect((await world.sh(script, { skillFolders: folders.slice(0, count) })).stdout).toBe("技能 0");
    });

    it.each([
      ["agent", "kept\n", ""],
      ["session", "", ""],
      ["shared", "kept\n", "kept\n"],
    ])("shares files as far as scope %s reaches", async (scope, inOtherSession, forOtherAgent) => {
      const world = sandboxed({ scope });
      const read = async (caller) => (await world.sh("cat note", { caller })).stdout;
      await world.sh("echo kept >note", { caller: { session: "a" } });
      expect(await read({ session: "a" })).toBe("kept\n");
      expect(await read({ session: "b" })).toBe(inOtherSession);
      expect(await read({ session: "a", agent: "other" })).toBe(forOtherAgent);
    });

    it("mounts the configured binds", async () => {
      const world = sandboxed({}, { "in/note": "hello", "out/": "" });
      world.configure({ docker: { binds: [`${world.at("in")}:/in:ro`, `${world.at("out")}:/out`] } });
      expect((await world.sh(succeeding("cp /in/note /out", "touch /in/new"))).stdout).toBe("cp /in/note /out\n");
      expect(readTree(world.at("out"))).toEqual({ note: "hello" });
    });

    it("leaves no process behind, after an exit or a time-out, and spares another run", async () => {
      const world = sandboxed();
      const seconds = `9${process.pid}`;
      const daemons = `setsid sleep ${seconds} >/dev/null 2>&1 & sleep ${seconds} &`;
      await world.sh(`${daemons} true`);
      expect(processesWith(`sleep\0${seconds}`)).toBe(0);
      const neighbour = world.sh("while [ ! -e done ]; do sleep 0.2; done; echo spared");
      const result = await world.sh(`trap '' TERM; ${daemons} echo started; wait`, { timeoutMs: isContainer ? 5000 : 1000 });
      expect(result).toMatchObject({ ending: "timed_out", stdout: "started\n" });
      await expect.poll(() => processesWith(`sleep\0${seconds}`)).toBe(0);
      await world.sh("touch done");
      expect((await neighbour).stdout).toBe("spared\n");
    });

    it("stops a flood of output", async () => {
      expect((await sandboxed().sh("yes", { maxOutputBytes: 1000, onOverflow: "stop" })).ending).toBe("output_limit");
    });

    it("holds the memory limit", async () => {
      const world = sandboxed({ docker: { memory: "64m" } });
      const fill = (megabytes) => `dd if=/dev/zero of=/dev/null bs=${megabytes}M count=1`;
      expect((await world.sh(succeeding(fill(8), fill(200)))).stdout).toBe(`${fill(8)}\n`);
    });

    // The kernel exempts root from the only process limit that bubblewrap can use; `sandbox explain` says so.
    onlyIf(isContainer || process.getuid() !== 0, it)("holds the process limit, and works afterwards", async () => {
      const world = sandboxed({ docker: { pidsLimit: 32 } });
      const start = (count) => `set -e; for i in $(seq ${count}); do sleep 60 & done; echo all`;
      expect((await world.sh(start(100), { timeoutMs: 10_000 })).stdout).toBe("");
      expect((await world.sh(start(5))).stdout).toBe("all\n");
    });

    describe("a typed skill", () => {
      it("sees only its path inputs, and cannot change read-only ones", async () => {
        const world = sandboxed({}, { "in/a": "a", "one/file": "f", "one/other": "o", "ws/note": "w" });
        const [folder, file] = [world.at("in"), world.at("one/file")];
        const before = readTree(folder);
        const refused = [`rm ${folder}/a`, `touch ${folder}/b`, `echo >${file}`, `cat ${world.at("one/other")}`, "touch new"];
        const script = `cat ${folder}/a ${file}; ${succeeding(...refused, `ls ${world.workspace}`)}`;
        expect((await world.typed(script, { readOnly: [folder, file, world.at("missing")] })).stdout).toBe("af");
        expect(readTree(folder)).toEqual(before);
        expect(engine?.containers() ?? []).toEqual([]);
      });

      it("creates a missing output without seeing or touching what lies beside it", async () => {
        const world = sandboxed({}, { "out/other": "o" });
        const [file, folder] = [world.at("out/report.txt"), world.at("out/new/folder")];
        const script = `cat ${world.at("out/other")}; echo r >${file}; mkdir -p ${folder}; echo f >${folder}/f; echo x >${world.at("out/stray")}`;
        expect((await world.typed(script, { writable: [file, folder] })).stdout).toBe("");
        expect(readTree(world.at("out"))).toEqual({
          other: "o",
          "report.txt": "r\n",
          "new/": "",
          "new/folder/": "",
          "new/folder/f": "f\n",
        });
      });

      it("given the whole home folder, still meets its protected parts", async () => {
        const files = { "home/.ssh/id": "key", "home/.netrc": "key", "home/.bashrc": "", "home/.skillmoat/workspace/note": "w" };
        const world = sandboxed({}, files);
        const allowed = ["touch new", "touch .skillmoat/workspace/new"];
        const refused = [
          ...["cat .ssh/id", "grep key .netrc", "cat .skillmoat/config.json5", "touch .skillmoat/new", "mv .ssh moved"],
          ...[
            "echo x >>.bashrc",
            "mkdir -p .agents/skills/a",
            "mkdir -p .openclaw/skills",
            "mkdir -p .skillmoat/workspace/../skills/a",
          ],
        ];
        const { stdout } = await world.typed(`cd ${world.home}; ${succeeding(...allowed, ...refused)}`, {
          writable: [world.home],
        });
        expect(stdout).toBe(`${allowed.join("\n")}\n`);
        expect(fs.readdirSync(world.home).sort()).toEqual([".bashrc", ".netrc", ".skillmoat", ".ssh", "new"]);
      });
    });

    onlyIf(isContainer, describe)("containers", () => {
      it("keeps one container for a scope, runs setupCommand once, and replaces it when settings change", async () => {
        const world = sandboxed({ docker: { setupCommand: "echo once >>/tmp/setup" } });
        const results = await Promise.all([world.sh("cat /tmp/setup"), world.sh("cat /tmp/setup")]);
        const [first, ...others] = engine.containers();
        results.push(await world.sh("cat /tmp/setup"));
        expect([results.map(({ stdout }) => stdout), others, engine.containers()]).toEqual([
          Array(3).fill("once\n"),
          [],
          [first],
        ]);
        world.configure({
          docker: { workdir: "/work", user: "1234:1234", ulimits: { nofile: 99 }, extraHosts: ["db.invalid:127.0.0.9"] },
        });
        expect((await world.sh("pwd; id -u; ulimit -n; grep -c db.invalid /etc/hosts")).stdout).toBe("/work\n1234\n99\n1\n");
        expect(engine.containers()).toHaveLength(1);
      });

      it("checks binary gates in the image, and lists and discards its container", () => {
        const needs = (name, bin) => skillMd(name, `metadata: {"openclaw": {"requires": {"bins": ["${bin}"]}}}`);
        const world = sandboxed(
          {},
          { "ws/skills/a/SKILL.md": needs("a", "only-in-image"), "ws/skills/b/SKILL.md": needs("b", "node") },
        );
        const own = world.json("skills", "list").skills.filter(({ bundled }) => !bundled);
        expect(own.map(({ eligible }) => eligible)).toEqual([true, false]);
        expect(world.json("exec", "--skill", "a", "--", "only-in-image")).toMatchObject({ backend, stdout: "from the image\n" });
        expect(world.json("sandbox", "explain")).toMatchObject({ available: true, notEnforced: [] });
        expect(world.json("sandbox", "prune").removed).toEqual([]);
        expect(world.json("sandbox", "list").sandboxes).toMatchObject([{ scope: "agent:main", containers: [{ running: true }] }]);
        world.configure({ prune: { idleHours: 1e-9 } });
        expect([world.json("sandbox", "prune").removed.length, engine.containers()]).toEqual([1, []]);
      });

      it("covers a socket that the host listens on in the workspace", async () => {
        const world = sandboxed({ workspaceAccess: "rw" });
        const server = http.createServer().listen(world.at("ws/app.sock"));
        onTestFinished(() => server.close());
        await once(server, "listening");
        const left = backend === "kubernetes" ? "" : "test -e app.sock\n";
        expect((await world.sh(succeeding("test -e app.sock", "test -S app.sock"))).stdout).toBe(left);
      });

      it("refuses a missing image and a failed setupCommand, leaving no container", async () => {
        const world = sandboxed({ docker: { image: "localhost/absent:1" } });
        await expect(world.sh("true")).rejects.toMatchObject({
          code: "sandbox_unavailable",
          hint: expect.stringContaining("pull"),
        });
        world.configure({ docker: { setupCommand: "echo broken >&2; false" } });
        await expect(world.sh("true")).rejects.toMatchObject({
          code: "sandbox_setup_failed",
          message: expect.stringContaining("broken"),
        });
        expect(engine.containers()).toEqual([]);
      });
    });
  });
}
