// No registry is reached here, so the base is busybox with programs that do nothing. `.ci/image` builds on a real Debian.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { DEFAULT_IMAGE, OPENCLAW_IMAGE } from "../../src/guard/sandbox/profile/container-spec.js";
import { canStart, startEngine, TEST_IMAGE } from "../support/engines.js";
import { sandboxWorld } from "./world.js";

const BASE = "localhost/base:1";
const BASE_FILE = `FROM ${TEST_IMAGE}
RUN for name in apt-get python3 git; do echo '#!/bin/sh' > /bin/$name && chmod +x /bin/$name; done
`;

describe.skipIf(!canStart.docker)("the default image", () => {
  let engine;
  beforeAll(async () => {
    engine = await startEngine("docker");
  });
  afterAll(() => engine?.stop());

  function worldWith(backend) {
    const world = sandboxWorld({
      sandbox: { backend },
      files: { "base/Dockerfile": BASE_FILE, "bin/podman": "#!/bin/sh\nexit 1\n" },
    });
    world.env.PATH = `${engine.bin}:${world.env.PATH}`;
    return world;
  }

  it("is OpenClaw's where that is the only one, until `sandbox build` makes ours", () => {
    const world = worldWith("docker");
    const probe = () => world.sh("command -v python3 || only-in-image");
    expect(probe()).toMatchObject({ status: "denied", hint: expect.stringContaining("skillmoat sandbox build") });
    engine.call("tag", TEST_IMAGE, OPENCLAW_IMAGE);
    expect(probe().stdout).toBe("from the image\n");

    const failed = world.cli(["--json", "sandbox", "build", "--base", TEST_IMAGE]);
    expect([failed.status, failed.json.error.code]).toEqual([1, "image_build_failed"]);
    expect(failed.stderr).toContain("apt-get: not found");
    expect(world.json("sandbox", "build", "--base", "a b").error.code).toBe("invalid_input");

    engine.call("build", "--tag", BASE, world.at("base"));
    expect(world.json("sandbox", "build", "--base", BASE)).toMatchObject({
      image: DEFAULT_IMAGE,
      engine: "docker",
      nextSteps: [],
    });
    expect(probe().stdout).toBe("/bin/python3\n");

    const forCluster = worldWith("kubernetes").cli(["sandbox", "build", "--base", BASE]);
    expect(forCluster.stdout).toMatch(/docker tag .*\n.*docker push .*\n.*config set agents.defaults.sandbox.docker.image/);
  });
});
