import { expect, onTestFinished, test } from "vitest";
import { BACKENDS, canStart, startEngine } from "../support/engines.js";
import { TOOLS_IMAGE, toolsRootFs } from "../support/images.js";
import { has } from "../support/parts.js";
import { skillWorld, wheel } from "./support.js";

for (const backend of BACKENDS.filter((name) => name !== "bubblewrap")) {
  test.skipIf(!canStart[backend] || !has("pip"))(
    `${backend} builds with its image's Python, and the host gets none of it`,
    async () => {
      const engine = await startEngine(backend);
      onTestFinished(engine.stop);
      engine.addImage(TOOLS_IMAGE, toolsRootFs);
      const { file, bytes } = wheel("alpha", "1.0", { command: true });
      const settings = { [`wheels/${file}`]: bytes };
      const config = {
        agents: { defaults: { sandbox: { backend, docker: { image: TOOLS_IMAGE } } } },
        tools: { exec: { security: "full", ask: "off" } },
      };
      const world = skillWorld({ "requirements.txt": "alpha" }, { settings, config });
      engine.attach(world);
      Object.assign(world.env, {
        PIP_NO_INDEX: "1",
        PIP_FIND_LINKS: world.at("wheels"),
      });
      expect((await world.deps("--yes")).json).toMatchObject({ environment: { status: "ready" } });
      expect(await world.sh("alpha", "--skill", "tool")).toMatchObject({ backend, stdout: "alpha 1.0\n" });

      const onHost = () => world.json("exec", "--skill", "tool", "--", "alpha").exitCode;
      expect(onHost()).toBe(127);
      // bubblewrap builds for the host, and can't start in the test cluster's namespaces.
      if (backend === "kubernetes") return;
      expect((await world.deps("--host", "--yes")).json).toMatchObject({ environment: { status: "ready" } });
      expect(onHost()).toBe(0);
    },
  );
}
