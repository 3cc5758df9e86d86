import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    maxWorkers: 2,
    reporters: ["dot", "./tests/support/skip-reporter.ts"],
    // Tests start real processes, sandboxes and browsers, often on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});
