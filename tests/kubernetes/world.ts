import { onTestFinished } from "vitest";
import { mergeDeep } from "../../src/core/base/records.js";
import { sandboxWorld } from "../sandbox/world.js";
import { startEngine, TEST_IMAGE } from "../support/engines.js";

/** A machine whose commands run in a namespace of its own, which is `cluster`. */
export async function podWorld({ sandbox = {}, ...options } = {}) {
  const cluster = await startEngine("kubernetes");
  onTestFinished(cluster.stop);
  const world = sandboxWorld({
    ...options,
    sandbox: mergeDeep({ backend: "kubernetes", docker: { image: TEST_IMAGE } }, sandbox),
  });
  cluster.attach(world);
  return Object.assign(world, {
    cluster,
    begin: (script, ...flags) => world.start(["exec", ...flags, "--command", script], { stdio: ["ignore", "pipe", "pipe"] }),
    /** Runs shell text in the only pod, as its administrator could. */
    inPod: (script, container = "sandbox") =>
      cluster.call("exec", cluster.containers()[0], "--container", container, "--", "sh", "-c", script),
  });
}

export const PATIENTLY = { timeout: 120_000, interval: 300 };
