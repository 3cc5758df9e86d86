import path from "node:path";
import { has, PARTS } from "./parts.js";

/** Ends a run by naming what was skipped and how to get it. In CI a skipped test fails the run. */
export default class SkipReporter {
  onInit(vitest) {
    this.vitest = vitest;
  }

  onTestRunEnd(modules) {
    // Choosing tests by name skips all the others.
    if (this.vitest.config.testNamePattern) return;
    const skipped = modules.flatMap((module) => [...module.children.allTests("skipped")]);
    if (skipped.length === 0) return;
    const counts = new Map();
    for (const test of skipped) {
      const area = path.basename(path.dirname(test.module.moduleId));
      counts.set(area, (counts.get(area) ?? 0) + 1);
    }
    const areas = [...counts].sort().map(([area, count]) => `${area} ${count}`);
    const missing = Object.keys(PARTS).filter((name) => !has(name));
    console.log(`Skipped ${skipped.length} tests (${areas.join(", ")}). This machine lacks:`);
    for (const name of missing) console.log(`  ${name.padEnd(20)}${PARTS[name][0]}`);

    const required = skipped.filter((test) => !test.meta().isOptional);
    if (process.env.CI !== "true" || required.length === 0) return;
    console.error("In CI, every test must run. These did not:");
    for (const test of required) console.error(`  ${path.relative(".", test.module.moduleId)} > ${test.fullName}`);
    process.exitCode = 1;
  }
}
