// Real clients, unchanged, behind the proxy.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import zlib from "node:zlib";
import { strToU8, zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { WebSocketServer } from "ws";
import { newAuthority } from "../../src/guard/network/certificates.js";
import { has } from "../support/parts.js";
import { KEY, networkWorld } from "./servers.js";

const basic = (login) => `Basic ${Buffer.from(login).toString("base64")}`;

/** A git repository, a Python index and an npm registry, as plain files. */
function publish(world) {
  world.write({ "source/hello.txt": "from git\n", "package/package.json": '{"name":"tiny","version":"1.0.0"}', "www/": "" });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t.invalid", ...args], {
      cwd: world.at("source"),
      stdio: "pipe",
    });
  git("init");
  git("add", ".");
  git("commit", "-m", "first");
  git("clone", "--bare", ".", world.at("www/repo.git"));
  git("-C", world.at("www/repo.git"), "update-server-info");
  execFileSync("tar", ["-czf", "www/tiny.tgz", "package"], { cwd: world.root });
  const info = {
    METADATA: "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
    WHEEL: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    RECORD: "",
  };
  const wheel = zipSync(
    Object.fromEntries(Object.entries(info).map(([name, text]) => [`tiny-1.0.dist-info/${name}`, strToU8(text)])),
  );
  fs.writeFileSync(world.at("www/tiny-1.0-py3-none-any.whl"), wheel);
  const version = { name: "tiny", version: "1.0.0", dist: { tarball: "https://api.invalid/tiny.tgz" } };
  world.write({
    "www/simple/tiny/index": '<a href="/tiny-1.0-py3-none-any.whl">tiny</a>',
    "www/tiny": JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
    "www/index": "hello",
  });
  return (request, response) => {
    const file = world.at("www", request.url.split("?")[0].replace(/\/$/, "/index"));
    if (!fs.existsSync(file)) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": file.endsWith("index") ? "text/html" : "application/octet-stream" });
    response.end(fs.readFileSync(file));
  };
}

describe.skipIf(!has("bubblewrap", "curl", "git", "pip", "python requests", "npm"))("clients", { timeout: 180_000 }, () => {
  it.each(["passed through", "ended for a key"])("reach an admitted host with TLS %s", async (mode) => {
    const world = await networkWorld();
    await world.site("api.invalid", publish(world));
    if (mode === "passed through") world.grant("api.invalid");
    else world.setKey(["--env", "DEMO_TOKEN", "--allow-host", "api.invalid"]);
    const result = await world.demo(`set -e; cd /tmp
      /usr/bin/python3 -c 'import requests; print(requests.get("https://api.invalid/").text)'
      /usr/bin/python3 -c 'import urllib.request as u; print(u.urlopen("https://api.invalid/").read().decode())'
      git clone -q https://api.invalid/repo.git && cat repo/hello.txt
      /usr/bin/python3 -m pip download -q --disable-pip-version-check -i https://api.invalid/simple tiny && ls *.whl
      npm install --silent --no-audit --no-update-notifier --registry https://api.invalid tiny && ls node_modules
      curl -sS --http2 http://api.invalid/`);
    expect(result.stdout.split("\n"), result.stderr).toEqual([
      "hello",
      "hello",
      "from git",
      "tiny-1.0-py3-none-any.whl",
      "tiny",
      "hello",
    ]);
    expect(result).toMatchObject({ exitCode: 0, blocked: [] });
    // The server's own certificate comes from the test's authority, and a stand-in from skillmoat's.
    const seen = await world.demo(`node -e 'tls.connect(443, "api.invalid", {servername: "api.invalid"}, function () {
      console.log(this.getPeerCertificate(true).issuerCertificate.raw.toString("base64").slice(-40)); this.destroy() })'`);
    expect(world.authority.cert.replace(/\s/g, "").includes(seen.stdout.trim())).toBe(mode === "passed through");
  });
});

describe.skipIf(!has("bubblewrap", "curl"))("a key behind the proxy", { timeout: 120_000 }, () => {
  const withKey = async (...flags) => {
    const world = await networkWorld();
    world.setKey(["--env", "DEMO_TOKEN", "--allow-host", "api.invalid", ...flags]);
    return world;
  };
  const everywhere = `curl -sS -u "me:$DEMO_TOKEN" -H "X-Api-Key: $DEMO_TOKEN" -d "$DEMO_TOKEN" "https://api.invalid/$DEMO_TOKEN?key=$DEMO_TOKEN&q=$DEMO_TOKEN"`;

  it("goes in headers, Basic and the query, and not in the path or body", async () => {
    const world = await withKey();
    const api = await world.site("api.invalid", (request, response) => request.pipe(response));
    const { stdout: placeholder, status } = await world.demo(everywhere);
    const encoded = encodeURIComponent(KEY);
    expect([status, placeholder]).toEqual(["ran", expect.stringMatching(/^skillmoat_placeholder_\w+$/)]);
    expect(api.requests).toMatchObject([
      { url: `/${placeholder}?key=${encoded}&q=${encoded}`, headers: { authorization: basic(`me:${KEY}`), "x-api-key": KEY } },
    ]);
    expect(JSON.stringify(world.json("audit", "list"))).not.toContain("sk-real");
  });

  it("goes only in the header or parameter that the operator named, also after a new value", async () => {
    const world = await withKey("--header", "x-api-key");
    const api = await world.site("api.invalid");
    world.setKey(["--env", "DEMO_TOKEN"], "second-value-0123456789");
    await world.demo(everywhere);
    world.setKey(["--env", "DEMO_TOKEN", "--allow-host", "api.invalid", "--parameter", "key"], "third-value-0123456789");
    await world.demo(everywhere);
    const [first, second] = api.requests;
    expect(JSON.stringify(first).match(/\w+-value/g)).toEqual(["second-value"]);
    expect(first.headers["x-api-key"]).toBe("second-value-0123456789");
    expect(JSON.stringify(second).match(/\w+-value/g)).toEqual(["third-value"]);
    expect(second.url).toContain("?key=third-value");
  });

  it("is taken out of headers, compressed and split answers, and WebSocket messages", async () => {
    const world = await withKey();
    const api = await world.site("api.invalid", (request, response) => {
      const key = request.headers["x-key"];
      if (request.url === "/gzip") return response.writeHead(200, { "content-encoding": "gzip" }).end(zlib.gzipSync(`<${key}>`));
      if (request.url === "/zstd") return response.writeHead(200, { "content-encoding": "zstd" }).end(key);
      response.writeHead(200, `OK ${key}`, { "x-echo": key }).write(`<${key.slice(0, 9)}`);
      setTimeout(() => response.end(`${key.slice(9)}>${JSON.stringify(key).replaceAll("/", "\\/")}`), 50);
    });
    const sockets = new WebSocketServer({ server: api.server, perMessageDeflate: true });
    sockets.on("connection", (socket, request) => socket.on("message", (text) => socket.send(`${text} ${request.url}`)));
    fs.cpSync("node_modules/ws", `${world.skill}/ws`, { recursive: true });
    const talk = `const s = new (require("${world.skill}/ws"))("wss://api.invalid/?k=" + process.env.DEMO_TOKEN);
      s.on("open", () => s.send("hi".repeat(999))).on("message", (m) => { console.log(String(m).slice(-50)); s.close() })`;
    const script = `for p in gzip zstd split; do curl -si -H "X-Key: $DEMO_TOKEN" https://api.invalid/$p; done; node -e '${talk}'`;
    const { stdout } = await world.demo(`{ ${script}; } 2>&1 | rev`);
    const seen = stdout
      .split("\n")
      .map((line) => [...line].reverse().join(""))
      .join("\n");
    expect(seen).not.toMatch(/sk-r|9f8e7d|39281706/);
    expect(seen.split(`<${"*".repeat(KEY.length)}>`)).toHaveLength(3);
    expect(seen).toContain("compressed in a way that can't be checked");
    expect(seen).toContain(`hi /?k=${"*".repeat(encodeURIComponent(KEY).length)}`);
  });

  it("streams an answer as it comes", async () => {
    const world = await withKey();
    let finish;
    await world.site("api.invalid", (request, response) => {
      if (request.url === "/seen") return response.end(finish());
      finish = () => void response.end("last\n");
      response.write("firsts\n");
    });
    const script = `curl -sN https://api.invalid/ | { read line; echo $line; curl -s https://api.invalid/seen; cat; }`;
    expect((await world.demo(script, "--timeout", "60")).stdout).toBe("firsts\nlast\n");
  });

  it("never goes to a server whose certificate is not trusted", async () => {
    const world = await withKey();
    world.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";
    const impostor = await world.site("api.invalid", undefined, { issuer: await newAuthority() });
    const result = await world.demo(`curl -sk -H "X-Key: $DEMO_TOKEN" https://api.invalid/`);
    expect(impostor.requests).toEqual([]);
    expect(result.exitCode).not.toBe(0);
    expect(result.hint).toMatch(/The connection to api.invalid failed: .*certificate/);
  });

  it("goes in plain HTTP to a loopback port that the operator named", async () => {
    const world = await networkWorld();
    const { plainPort, requests } = await world.site("api.invalid");
    world.setKey(["--env", "DEMO_TOKEN", "--allow-host", `localhost:${plainPort}`]);
    await world.demo(`curl -sS -H "X-Key: $DEMO_TOKEN" http://localhost:${plainPort}/`);
    expect(requests).toMatchObject([{ headers: { "x-key": KEY } }]);
  });

  it("is one of several, each for its own hosts, and needs an approval only once one is revealed", async () => {
    const world = await withKey();
    const second = await world.site("b.second.invalid");
    world.setKey(["--env", "SECOND_KEY", "--allow-host", "*.second.invalid"], "second-0123456789");
    await world.demo(`curl -sS -H "X-A: $DEMO_TOKEN" -H "X-B: $SECOND_KEY" https://b.second.invalid/`);
    expect(second.requests[0].headers).toMatchObject({ "x-a": expect.stringMatching(/^skillmoat_/), "x-b": "second-0123456789" });

    world.setKey(["--env", "SECOND_KEY", "--allow-host", "*.second.invalid", "--reveal"], "second-0123456789");
    const script = "echo $SECOND_KEY | rev";
    const asked = await world.demo(script);
    expect(asked.status).toBe("needs_approval");
    world.json("approvals", "resolve", asked.approvalId, "allow-once");
    expect((await world.demo(script)).stdout).toBe("9876543210-dnoces\n");

    world.json("secrets", "unset", "demo", "--env", "SECOND_KEY");
    expect(world.json("secrets", "list").keys).toEqual([
      { skill: "demo", variable: "DEMO_TOKEN", hosts: ["api.invalid"], placeholder: true },
    ]);
  });

  it("has an authority whose key only the user can read, and no sandbox", async () => {
    const world = await withKey();
    const file = `${world.stateDir}/authority.json`;
    const result = await world.demo(`cat ${file}`);
    expect(result.exitCode).toBe(1);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  });
});
