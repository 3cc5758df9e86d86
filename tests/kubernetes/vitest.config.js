// For `.ci/cluster`. The shared suites run on Kubernetes alone here, and these tests nowhere else.
import { defineConfig } from "vitest/config";
import base from "../../vitest.config.js";

const SHARED_SUITES = ["sandbox/backends", "network/backends", "drafts/methods", "environments/containers"];
const ON_CLOSED_CLUSTER = [...SHARED_SUITES.map((name) => `tests/${name}.test.ts`), "tests/kubernetes/*.cluster.ts"];
const isOpen = process.env.SKILLMOAT_TEST_CLUSTER === "open";

export default defineConfig({
  test: { ...base.test, include: isOpen ? ["tests/kubernetes/*.open-cluster.ts"] : ON_CLOSED_CLUSTER, testTimeout: 300_000 },
});
