import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { fillSlot, storeSlot } from "../../src/guard/sandbox/state/sync.js";
import { readTree, tempDir } from "../support/temp.js";

const NAMES = ["a", "b", "c.json", "d-wal", "run.sh"];

it.each([1, 2, 3, 4, 5])("the next command gets exactly the data that the last one left (seed %i)", (seed) => {
  let state = seed;
  const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
  const root = tempDir();
  const slot = path.join(root, "slot");
  const mountPaths = { points: new Map(), folders: new Set() };
  const pairing = {
    area: "home",
    skillFolder: root,
    stored: path.join(root, "stored"),
    slot,
    mountPaths,
    setAside: (file) => fs.rmSync(file),
  };
  const pick = () => path.join(slot, ...Array.from({ length: below(3) }, () => NAMES[below(2)]), NAMES[below(NAMES.length)]);
  const steps = [
    () => fs.appendFileSync(pick(), `${below(100)}`),
    () => fs.writeFileSync(pick(), below(4) ? "data" : "#!code"),
    () => fs.mkdirSync(pick(), { recursive: true }),
    () => fs.rmSync(pick(), { recursive: true }),
    () => fs.renameSync(pick(), pick()),
    () => fs.linkSync(pick(), pick()),
    () => fs.symlinkSync("/nonexistent/target", pick()),
  ];
  let expected = {};
  for (let command = 0; command < 40; command++) {
    const filled = fillSlot(pairing);
    expect(readTree(slot)).toEqual(expected);
    for (let count = 0; count < 15; count++) {
      try {
        steps[below(steps.length)]();
      } catch (error) {
        // Most random steps name something that isn't there, or is of the wrong kind.
        expect(error.code).toMatch(/^E[A-Z]+$/);
      }
    }
    const isData = ([name, content]) => !name.endsWith(".sh") && !/^(#!|->)/.test(content);
    expected = Object.fromEntries(Object.entries(readTree(slot)).filter(isData));
    storeSlot(pairing, filled);
  }
  expect(Object.keys(expected).length).toBeGreaterThan(0);
});
