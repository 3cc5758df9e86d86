import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { canStart, startEngine } from "../support/engines.js";
import { tempDir } from "../support/temp.js";
import { hasPip, skillWorld, wheel } from "./support.js";

const IMAGE = "localhost/skillmoat-python:latest";
const PYTHON_PARTS = `import glob, pip, sysconfig
print(sysconfig.get_path("stdlib"), *glob.glob(pip.__path__[0] + "*"))`;

/** An image of this machine's shell and Python, since the tests pull none. */
function pythonImage() {
  const folders = execFileSync("/usr/bin/python3", ["-c", PYTHON_PARTS], { encoding: "utf8" }).trim().split(" ");
  const programs = ["/bin/sh", "/bin/sleep", "/usr/bin/python3"];
  const extensions = fs.readdirSync(`${folders[0]}/lib-dynload`).map((name) => `${folders[0]}/lib-dynload/${name}`);
  const libraries = new Set(execFileSync("ldd", [...programs, ...extensions], { encoding: "utf8" }).match(/\/\S+(?= \(0x)/g));
  const archive = path.join(tempDir(), "image.tar");
  const contents = [...programs, ...libraries, ...folders, "/etc/ssl/certs/ca-certificates.crt"].map((file) => file.slice(1));
  execFileSync("tar", ["-chf", archive, "--exclude=test", "--exclude=config-*", "-C", "/", ...contents]);
  return archive;
}

for (const backend of ["docker", "podman"]) {
  test.skipIf(!canStart[backend] || !hasPip)(
    `${backend} builds with its image's Python, and the host gets none of it`,
    async () => {
      const engine = await startEngine(backend);
      onTestFinished(engine.stop);
      engine.call("import", pythonImage(), IMAGE);
      const { file, bytes } = wheel("alpha", "1.0", { command: true });
      const settings = { [`wheels/${file}`]: bytes };
      const config = {
        agents: { defaults: { sandbox: { backend, docker: { image: IMAGE } } } },
        tools: { exec: { security: "full", ask: "off" } },
      };
      const world = skillWorld({ "requirements.txt": "alpha" }, { settings, config });
      Object.assign(world.env, {
        PATH: `${engine.bin}:${world.env.PATH}`,
        PIP_NO_INDEX: "1",
        PIP_FIND_LINKS: world.at("wheels"),
      });
      expect((await world.deps("--yes")).json).toMatchObject({ environment: { status: "ready" } });
      expect(await world.sh("alpha", "--skill", "tool")).toMatchObject({ backend, stdout: "alpha 1.0\n" });

      const onHost = () => world.json("exec", "--skill", "tool", "--", "alpha").exitCode;
      expect(onHost()).toBe(127);
      await world.deps("--host", "--yes");
      expect(onHost()).toBe(0);
    },
  );
}
