import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { miseVersions } from "../../src/guard/sandbox/profile/user-programs.js";
import { hasBubblewrap } from "../support/engines.js";
import { has, peersDir, programOf } from "../support/parts.js";
import { asOrdinaryUser } from "../support/typed-skills.js";
import { sandboxWorld, succeeding } from "./world.js";

const peers = path.join(peersDir, "node_modules");
const bwrap = programOf("bwrap");

/** Puts a bubblewrap on PATH that passes for one before 0.10: skillmoat tells its options from the program's text. */
const withOldBubblewrap = (world) => world.write({ "bin/bwrap": `#!/bin/sh\nexec ${bwrap} "$@"\n` });

async function listenOn(file) {
  const server = http.createServer((_, response) => response.end("reached"));
  onTestFinished(() => server.close());
  await once(server.listen(file), "listening");
}

const ask = (file) =>
  `node -e 'http.get({ socketPath: "${file}" }, (r) => r.pipe(process.stdout)).on("error", (e) => console.log(e.code))'`;
const OWN_SOCKET = `node -e 'const s = net.createServer((c) => c.end("own\\n")).listen("/tmp/s", () => net.connect("/tmp/s").on("end", () => s.close()).pipe(process.stdout))'`;

describe.skipIf(!hasBubblewrap)("ordinary programs", () => {
  describe.each(["auto", "copy, with an old bubblewrap"])("on a draft by the method %s, as an ordinary user", (method) => {
    function run(files, script) {
      const world = sandboxWorld({ files, config: { drafts: { method: method.split(",")[0] } } });
      if (method !== "auto") withOldBubblewrap(world);
      const { json } = asOrdinaryUser(world, [
        "--json",
        "try",
        "--folder",
        world.at("home/docs"),
        "--apply",
        "--command",
        script,
      ]);
      expect(json, json.stderr).toMatchObject({ exitCode: 0 });
      return (name) => fs.readFileSync(world.at("home/docs", name), "latin1");
    }

    it.skipIf(!has("libreoffice"))("LibreOffice works out a formula", () => {
      const script =
        "soffice --headless --convert-to xlsx --outdir /tmp in.csv && soffice --headless --convert-to csv --outdir out /tmp/in.xlsx";
      expect(run({ "home/docs/in.csv": "20,=A1+22\n" }, script)("out/in.csv")).toBe("20,42\n");
    });

    it.skipIf(!has("chromium") || !has("python"))("Chromium shows a page from a server in the same command", () => {
      const script = `python3 -m http.server 8000 >/dev/null 2>&1 &
        until (echo >/dev/tcp/127.0.0.1/8000) 2>/dev/null; do sleep 0.1; done
        chromium --headless --no-sandbox --screenshot=page.png --dump-dom http://localhost:8000/ >dom.txt`;
      const read = run({ "home/docs/index.html": "<script>document.write(6 * 7)</script>" }, script);
      expect([read("page.png").slice(1, 4), read("dom.txt")]).toEqual(["PNG", expect.stringContaining("42")]);
    });
  });

  it.skipIf(!has("imagemagick"))("ImageMagick has the system's fonts, and fontconfig the user's too", () => {
    const [font] = execFileSync("fc-list", ["--format", "%{file}\n", "DejaVu Sans"], { encoding: "utf8" }).split("\n");
    const world = sandboxWorld({ files: { "home/.local/share/fonts/own.ttf": fs.readFileSync(font) } });
    const { stdout, stderr } = world.sh("convert -font DejaVu-Sans label:Hello gif:- | head -c 3; fc-list | grep -c own.ttf");
    expect([stdout, stderr]).toEqual(["GIF1\n", ""]);
  });

  it.skipIf(!has("tsx"))("tsx runs", () => {
    const world = sandboxWorld({ files: { "app/a.ts": "const n: number = 42; console.log(n);" } });
    for (const name of ["tsx", "esbuild", "@esbuild", "get-tsconfig", "resolve-pkg-maps"]) {
      const folder = path.join(peers, name);
      if (fs.existsSync(folder)) fs.cpSync(folder, world.at("app/node_modules", name), { recursive: true });
    }
    expect(world.try("app", "node node_modules/tsx/dist/cli.mjs a.ts")).toMatchObject({ stdout: "42\n", exitCode: 0 });
  });

  it.skipIf(!has("python"))("Python has forkserver, shared memory, groups and MIME types", () => {
    const code = `import multiprocessing as m, grp, os, mimetypes
print(m.get_context("forkserver").Pool(2).map(abs, [-1, -2]), grp.getgrgid(os.getgid()).gr_name)
open("/var/tmp/a", "w"); open("/dev/shm/a", "w"); print(os.path.exists("/etc/mime.types"))`;
    const types = fs.existsSync("/etc/mime.types") ? "True" : "False";
    expect(sandboxWorld().json("exec", "--", "python3", "-c", code).stdout).toBe(`[1, 2] sandbox\n${types}\n`);
  });

  it.skipIf(!has("java"))("Java starts, and knows its home", () => {
    const world = sandboxWorld();
    expect(world.sh("java -XshowSettings:properties -version").stderr).toContain(`user.home = ${world.home}\n`);
  });

  it("see none of /etc's secrets", () => {
    const secrets = [
      "shadow",
      "ssh",
      "ssl/private",
      "sudoers",
      "pip.conf",
      "npmrc",
      "gitconfig",
      "environment",
      "maven/settings.xml",
    ];
    const attempts = [...secrets.map((name) => `ls /etc/${name}`), "ls /etc/java-*/management/*", "grep root /etc/passwd"];
    expect(sandboxWorld().sh(succeeding(...attempts)).stdout).toBe("");
  });
});

describe.skipIf(!hasBubblewrap)("Unix sockets", () => {
  const run = async (world, ...args) => (await world.start(["--json", ...args], { input: "" }).done).json;

  it.each(["auto", "copy", "old"])("work, and the host's in a draft or a skill are out of reach (%s)", async (method) => {
    const world = sandboxWorld({
      files: { "app/.claude/": "" },
      config: { drafts: { method: method === "copy" ? method : "auto" } },
    });
    if (method === "old") withOldBubblewrap(world);
    const sockets = [world.at("app/s"), world.at("app/.claude/s"), `${world.skill}/s`];
    for (const socket of sockets) await listenOn(socket);
    const { stdout } = await run(
      world,
      "try",
      "--folder",
      world.at("app"),
      "--command",
      [OWN_SOCKET, ...sockets.map(ask)].join("\n"),
    );
    expect(stdout).toMatch(/^own\n((ECONNREFUSED|ENOENT|EACCES|EROFS)\n){3}$/);
  });

  it.skipIf(!has("overlays"))("work beside a read-only workspace, even where the host starts to listen later", async () => {
    const world = sandboxWorld({ sandbox: { workspaceAccess: "ro" } });
    const script = `${OWN_SOCKET}; read -r go; touch new; ${ask("/agent/s")}`;
    const started = world.start(["exec", "--command", script]);
    await expect.poll(() => started.output.stdout, { timeout: 60_000 }).toBe("own\n");
    await listenOn(world.at("ws/s"));
    started.child.stdin.end("go\n");
    expect(await started.done).toMatchObject({ stdout: "own\nECONNREFUSED\n", stderr: expect.stringContaining("Read-only") });
  });

  it.each([
    ["a writable workspace", { workspaceAccess: "rw" }, /listening in .*ws.*draft/],
    ["a read-only workspace without overlays", { workspaceAccess: "ro" }, /listening in .*ws/],
    ["the host's network", { docker: { network: "bridge" } }, /shares the host's network/],
  ])("are off with %s, and the hint says why", (_, sandbox, hint) => {
    const world = sandboxWorld({ sandbox });
    withOldBubblewrap(world);
    expect(world.sh(OWN_SOCKET)).toMatchObject({ stderr: expect.stringContaining("EPERM"), hint: expect.stringMatching(hint) });
  });
});

describe.skipIf(!hasBubblewrap)("the user's own programs", () => {
  const onPath = (world, ...folders) => (world.env.PATH = [...folders.map((name) => world.at(name)), world.env.PATH].join(":"));

  it("in ~/.local/bin run, with what they lead to, and nothing else of ~/.local or a protected folder shows", () => {
    const world = sandboxWorld({
      files: {
        "home/.local/bin/plain": "#!/bin/sh\necho plain\n",
        "home/.local/share/pipx/venvs/a/bin/a": "#!/bin/sh\ncat ~/.local/share/pipx/venvs/a/data\n",
        "home/.local/share/pipx/venvs/a/data": "pipx\n",
        "home/tools/linked": "#!/bin/sh\necho linked\n",
        "home/tools/note": "",
        "home/.ssh/helper": "#!/bin/sh\n",
        "home/.local/share/other/note": "",
      },
    });
    const links = { a: ".local/share/pipx/venvs/a/bin/a", linked: "tools/linked", helper: ".ssh/helper" };
    for (const [name, target] of Object.entries(links))
      fs.symlinkSync(world.at("home", target), world.at("home/.local/bin", name));
    onPath(world, "home/.local/bin");
    const refused = ["helper", "ls ~/tools/note", "ls ~/.local/share/other", "touch ~/.local/bin/new"];
    expect(world.sh(`plain; a; linked; ${succeeding(...refused)}`).stdout).toBe("plain\npipx\nlinked\n");
  });

  it("of cargo run without its credentials", () => {
    const files = {
      "home/.cargo/bin/tool": '#!/bin/sh\ncat "$RUSTUP_HOME/settings.toml"\n',
      "home/.cargo/credentials.toml": "token",
      "home/.cargo/config.toml": "token",
      "home/.rustup/settings.toml": "stable\n",
    };
    const world = sandboxWorld({ files });
    onPath(world, "home/.cargo/bin");
    expect(world.sh("tool; ls ~/.cargo").stdout).toBe("stable\nbin\n");
    expect(world.try("home", "tool; ls ~/.cargo").stdout).toBe("stable\nbin\n");
  });

  it("of asdf follow ~/.tool-versions", () => {
    const files = {
      "home/.asdf/shims/tool":
        '#!/bin/sh\nread -r name version <~/.tool-versions; exec "$ASDF_DATA_DIR/installs/$name/$version/bin/tool"\n',
      "home/.asdf/installs/tool/2/bin/tool": "#!/bin/sh\necho two\n",
      "home/.asdf/plugins/": "",
      "home/.tool-versions": "tool 2\n",
    };
    const world = sandboxWorld({ files });
    onPath(world, "home/.asdf/shims");
    expect(world.sh("tool").stdout).toBe("two\n");
  });

  it.skipIf(!has("mise"))("of mise follow its config's versions, without its variables", () => {
    const files = {
      "home/.local/share/mise/installs/deno/1.7.1/bin/deno": '#!/bin/sh\necho "deno of mise$SECRET"\n',
      "home/.local/share/mise/shims/": "",
      "home/.config/mise/config.toml": '[env]\nSECRET = "s3cret"\n[tools]\ndeno = "1.7.1"\n',
    };
    const world = sandboxWorld({ files });
    fs.symlinkSync(programOf("mise"), world.at("home/.local/share/mise/shims/deno"));
    onPath(world, "home/.local/share/mise/shims");
    expect(world.sh("deno; grep -r s3cret ~")).toMatchObject({ stdout: "deno of mise\n", stderr: "" });
  });

  it("include a uv that is a single file, without its neighbours", () => {
    const world = sandboxWorld({ files: { "opt/bin/uv": "#!/bin/sh\necho uv\n", "opt/bin/other": "#!/bin/sh\n" } });
    onPath(world, "opt/bin");
    expect(world.sh(`uv; ${succeeding("other")}`).stdout).toBe("uv\n");
  });

  it("include Playwright's browsers, read-only", () => {
    const world = sandboxWorld({ files: { "home/.cache/ms-playwright/chromium-1/chrome": "#!/bin/sh\necho chrome\n" } });
    const attempts = succeeding("touch ~/.cache/ms-playwright/new", "touch ~/.cache/new");
    expect(world.sh(`~/.cache/ms-playwright/*/chrome; ${attempts}`, "--skill", "demo").stdout).toBe(
      "chrome\ntouch ~/.cache/new\n",
    );
  });
});

it.each(["\n", "\r\n"])("only versions are taken from a mise config, with the line ending %j", (ending) => {
  const lines = [
    "\ufeff[tools] # mine",
    'node = "22"',
    "python = ['3.12',",
    '  "3.11"]',
    '"npm:tsx" = { version = "4", install_env = { KEY = "x" } }',
  ];
  const world = sandboxWorld({ files: { "home/.config/mise/config.toml": [...lines, "[env]", 'KEY = "x"'].join(ending) } });
  expect(miseVersions({}, world.home).replaceAll("\r", "")).toBe(
    `[tools]\nnode = "22"\npython = ['3.12',\n  "3.11"]\n"npm:tsx" = "4"\n`,
  );
});

describe.skipIf(!has("bubblewrap", "git"))("git", () => {
  const COMMIT = "touch a b.log && git add -A && git commit -qm a && git log --format='%an <%ae>' --name-only";
  const gitWorld = (options = {}) => {
    const world = sandboxWorld({
      ...options,
      files: {
        "home/.gitconfig": `[include]\npath = .me\n[alias]\nx = !true\n[credential]\nhelper = s3cret\n[core]\nhooksPath = /s3cret\n`,
        "home/.me": '[user]\nname = "Zoë \\"Z\\" Li"\nemail = home@a.invalid\n',
        "home/.config/git/ignore": "*.log\n",
        ...options.files,
      },
    });
    for (const folder of ["ws", "home/app", "home/work/app"]) execFileSync("git", ["init", "--quiet", world.at(folder)]);
    return world;
  };

  it("commits as the person, follows their ignore file, and has none of their other settings", () => {
    const world = gitWorld({ sandbox: { workspaceAccess: "rw" } });
    const expected = 'Zoë "Z" Li <home@a.invalid>\n\na\n';
    expect(world.sh(`${COMMIT}; git config --list | grep -e s3cret -e alias`).stdout).toBe(expected);
    expect(world.try("home/app", COMMIT).stdout).toBe(expected);
    world.write({ "home/.me": "[user]\nname = New\nemail = new@a.invalid\n" });
    expect(world.try("home/app", "git config user.name").stdout).toBe("New\n");
  });

  it("follows conditional includes for each folder, and lets a repository and -c win", () => {
    const world = gitWorld({ files: { "home/.work": "[user]\nemail = work@a.invalid\n" } });
    fs.appendFileSync(world.at("home/.gitconfig"), '[includeIf "gitdir:~/work/"]\npath = .work\n');
    execFileSync("git", ["-C", world.at("home/app"), "config", "user.name", "Local"]);
    const script =
      "git config user.name; git config user.email; git -C ~/work/app config user.email; git -c user.name=C config user.name";
    expect(world.try("home/app", script, "--folder", world.at("home/work/app")).stdout).toBe(
      "Local\nhome@a.invalid\nwork@a.invalid\nC\n",
    );
  });

  it("commits in a linked worktree", () => {
    const world = gitWorld();
    const git = (...args) => execFileSync("git", ["-C", world.at("home/app"), ...args], { env: world.env });
    git("commit", "--quiet", "--allow-empty", "-m", "first");
    git("worktree", "add", "--quiet", world.at("home/linked"));
    expect(world.try("home/linked", `${COMMIT} -1`).stdout).toBe('Zoë "Z" Li <home@a.invalid>\n\na\n');
  });

  it("is not told by a repository which of the host's files to read", () => {
    const world = gitWorld({ files: { "home/.ssh/id": "s3cret" } });
    execFileSync("git", ["-C", world.at("home/app"), "config", "core.excludesFile", world.at("home/.ssh/id")]);
    expect(world.try("home/app", "cat /sandbox/gitignore*").stdout).toBe("*.log\n");
  });
});
