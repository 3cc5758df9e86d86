// One suite for every back end that can be run here.

import fs from "node:fs";
import net from "node:net";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { BACKENDS, canStart, startEngine, TEST_IMAGE } from "../support/engines.js";
import { TOOLS_IMAGE, toolsRootFs } from "../support/images.js";
import { has } from "../support/parts.js";
import { tempDir } from "../support/temp.js";
import { KEY, listening, networkWorld } from "./servers.js";

for (const backend of BACKENDS) {
  describe.skipIf(!canStart[backend] || !has("curl"))(`the network under ${backend}`, { timeout: 240_000 }, () => {
    let engine;
    beforeAll(async () => {
      if (backend !== "bubblewrap") engine = await startEngine(backend);
    }, 180_000);
    afterEach(() => engine?.clear(), 120_000);
    afterAll(() => engine?.stop(), 120_000);

    function imageSettings() {
      if (backend === "bubblewrap") return {};
      if (backend === "kubernetes") {
        engine.addImage(TOOLS_IMAGE, toolsRootFs);
        return { image: TOOLS_IMAGE };
      }
      // The image is only BusyBox, so it borrows this machine's clients, and the relay brings its own Node.
      const nodeDir = tempDir();
      fs.copyFileSync(process.execPath, `${nodeDir}/node`, fs.constants.COPYFILE_FICLONE);
      const folders = ["/usr", "/lib", "/lib64"].filter(fs.existsSync);
      return {
        image: TEST_IMAGE,
        binds: [...folders.map((folder) => `${folder}:${folder}:ro`), `${nodeDir}:/opt/node:ro`],
        env: { PATH: "/opt/node:/usr/bin:/bin" },
        dangerouslyAllowExternalBindSources: true,
      };
    }

    async function open(docker = {}) {
      const world = await networkWorld({ sandbox: { backend, docker: { ...imageSettings(), ...docker } } });
      engine?.attach(world);
      return world;
    }
    const fetching = (url, options = "{}") =>
      `node -e 'fetch("${url}", ${options}).then((r) => r.text()).then(console.log, (e) => console.log(e.cause.code))'`;

    it("admits a granted host for clients that obey proxy variables and for those that don't, and nothing else", async () => {
      const world = await open();
      await world.site("api.invalid", (request, response) =>
        request.url === "/away" ? response.writeHead(302, { location: "https://other.invalid/" }).end() : response.end("hello"),
      );
      const other = await world.site("other.invalid");
      world.grant("api.invalid");
      const result = await world.demo(`
        curl -sS https://api.invalid/; echo; curl -sS http://api.invalid/; echo
        ${fetching("https://api.invalid/")}; ${fetching("http://api.invalid/")}
        curl -s https://other.invalid/; echo $?
        curl -sL https://api.invalid/away; echo $?
        ${fetching("https://other.invalid/")}
        curl -s http://127.0.0.1:${other.plainPort}/; echo $?
        curl -s --noproxy '' -o /dev/null -w '%{http_code}\\n' http://127.0.0.1:${other.plainPort}/
        curl -s --connect-to other.invalid:443:api.invalid:443 https://other.invalid/ || echo wrong name
        curl -s -o /dev/null -w '%{http_code}\\n' -H 'Host: other.invalid' http://api.invalid/`);
      expect(result.stdout.split("\n"), result.stderr).toEqual([
        ...["hello", "hello", "hello", "hello"],
        ...["56", "56", "ENOTFOUND", "7", "403", "wrong name", "403", ""],
      ]);
      expect(result.backend).toBe(backend);
      expect(other.requests).toEqual([]);
      expect(result.blocked.map(({ host, approvalId }) => [host, approvalId !== null])).toEqual([
        ["other.invalid", true],
        [`127.0.0.1:${other.plainPort}`, false],
        ["api.invalid", false],
      ]);
    });

    it("learns a host from a command that has none, and one yes is enough", async () => {
      const world = await open();
      await world.site("api.invalid");
      const script = fetching("https://api.invalid/");
      const first = await world.demo(script);
      expect(first).toMatchObject({ stdout: "ENOTFOUND\n", blocked: [{ host: "api.invalid" }] });
      expect(first.hint).toContain(`approvals resolve ${first.blocked[0].approvalId}`);
      world.json("approvals", "resolve", first.blocked[0].approvalId, "allow-always");
      expect(await world.demo(script)).toMatchObject({ stdout: "hello from api.invalid\n", blocked: [] });
      expect((await world.run("exec", "--command", script)).stdout).toBe("ENOTFOUND\n");
    });

    it("keeps the key outside, and sends it only to its own host over TLS", async () => {
      // An open network must not take the proxy's place for a command with a placeholder.
      const world = await open({ network: "bridge" });
      const api = await world.site("api.invalid", (request, response) => response.end(`got ${request.headers.authorization}`));
      const other = await world.site("other.invalid");
      world.setKey(["--env", "DEMO_TOKEN", "--allow-host", "api.invalid"]);
      world.grant("other.invalid");
      const result = await world.demo(`
        for url in https://api.invalid/ http://api.invalid/ https://other.invalid/; do
          curl -sS -H "Authorization: Bearer $DEMO_TOKEN" $url | rev; echo
        done
        ${fetching("https://api.invalid/", "{headers: {authorization: process.env.DEMO_TOKEN}}")}
        { env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline $SSL_CERT_FILE; } 2>/dev/null | grep -ac 'sk-rea[l]\\|PRIVAT[E] KEY'`);
      const placeholder = api.requests[1]?.headers.authorization.replace("Bearer ", "");
      expect(placeholder, result.stderr).toMatch(/^skillmoat_placeholder_/);
      expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`, `Bearer ${placeholder}`, KEY]);
      expect(other.requests[0].headers.authorization).toBe(`Bearer ${placeholder}`);
      const lines = result.stdout.split("\n");
      // Reversed, the key would get past the redaction of output, so this shows that the proxy took it out.
      expect(lines[0]).toBe(`${"*".repeat(KEY.length)} reraeB tog`);
      expect(lines.at(-2)).toBe("0");
    });

    it("carries large uploads and downloads, and a protocol in which the server speaks first", async () => {
      const world = await open();
      await world.site("api.invalid", async (request, response) => {
        let size = 0;
        for await (const chunk of request) size += chunk.length;
        response.end(request.method === "GET" ? Buffer.alloc(30_000_000) : `${size}\n`);
      });
      const port = await listening(
        net.createServer({ allowHalfOpen: true }, (socket) => socket.write("220 ready\n") && socket.pipe(socket)),
      );
      world.grant("api.invalid", `127.0.0.1:${port}`);
      const talk = `const s = net.connect(${port}, "127.0.0.1"); s.once("data", () => s.end("HELO me\\n")).pipe(process.stdout)`;
      const result = await world.demo(`
        curl -sS https://api.invalid/ | { sleep 1; wc -c; }
        head -c 30000000 /dev/zero | curl -sS -T - https://api.invalid/up
        node -e '${talk}'`);
      expect(result.stdout, result.stderr).toBe("30000000\n30000000\n220 ready\nHELO me\n");
      const usage = world.json("audit", "usage").hosts.find(({ host }) => host === "api.invalid");
      expect(usage).toMatchObject({ skill: "demo", connections: 2, blocked: 0 });
      expect(Math.min(usage.sent, usage.received)).toBeGreaterThan(30_000_000);
    });
  });
}
