// Mutates sound inputs, and feeds them to each parser that we wrote. `npm run faults` raises FUZZ_RUNS and caps the heap.
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { SkillmoatError } from "../../src/core/base/errors.js";
import { realPathOf } from "../../src/core/base/paths.js";
import { findLocations } from "../../src/core/config/locations.js";
import { currentMachine } from "../../src/core/config/machine.js";
import { loadSettings } from "../../src/core/config/settings.js";
import { checkPlan } from "../../src/runs/typed/plan.js";
import { readAnswer } from "../../src/runs/typed/protocol.js";
import { writeScopeOf } from "../../src/runs/typed/write-scope.js";
import { parseSkill } from "../../src/skills/format/parse-skill.js";
import { makeWorld } from "../policy/world.js";
import { createWorld, skillMd } from "../support/world.js";

const RUNS = Number(process.env.FUZZ_RUNS ?? 400);
/** The time-out is the cap on time: far above honest work, and far below what a hang or a blow-up takes. */
const CAPS = { timeout: 60_000 + RUNS * 50 };
const TOKENS = [
  ..."{}[]()\"'`:：,#&*|>$\\/;=-.~! \t\n\0\u202E😀",
  "../",
  "$(",
  "${",
  "---\n",
  "<<E\n",
  "null",
  "__proto__",
  "$include",
  "1e999",
];

/** Text with a few pieces cut out, put in, or repeated up to thousands of times. */
function mutationsOf(...seeds) {
  const edit = fc.record({
    at: fc.nat(),
    cut: fc.nat(4),
    put: fc.constantFrom("", ...TOKENS),
    times: fc.constantFrom(1, 1, 1, 1, 1, 1, 2, 70, 9000),
  });
  return fc.tuple(fc.constantFrom(...seeds), fc.array(edit, { minLength: 1, maxLength: 3 })).map(([seed, edits]) =>
    edits.reduce((text, { at, cut, put, times }) => {
      const place = at % (text.length + 1);
      return text.slice(0, place) + put.repeat(times) + text.slice(place + cut);
    }, seed),
  );
}

const fuzz = (inputs, check) =>
  fc.assert(
    fc.asyncProperty(inputs, async (text) => void (await check(text))),
    { seed: 7, numRuns: RUNS, endOnFailure: true },
  );

function expectExplained(error) {
  expect(error).toBeInstanceOf(SkillmoatError);
}

it("headers and manifests give a skill or a reason", CAPS, async () => {
  const header = skillMd(
    "a",
    'metadata: {"openclaw": {"requires": {"bins": ["jq"]}, "install": [{"kind": "brew", "formula": "jq"}]}}\nx: &a [1]\ny: *a',
  );
  const manifest =
    "name: a\ndescription: >-\n  b: c\ninputs:\n  n: { type: integer, default: 1, enum: [1] }\noutputs: [a]\nentry: [sh, a]\n";
  await fuzz(mutationsOf(header, manifest), (text) => {
    const file = { name: "f", bytes: Buffer.from(text) };
    for (const { definition, diagnostics } of [{ instructions: file }, { manifest: file }].map((files) =>
      parseSkill({ folderName: "f", ...files }),
    )) {
      expect(definition?.name ?? diagnostics[0].hint).toBeTruthy();
      expect(diagnostics.map(({ code }) => code)).not.toContain("internal_error");
    }
  });
});

it("shell text gets a decision", CAPS, async () => {
  const { judge } = makeWorld();
  const texts = mutationsOf(
    "X=1 env tool \"$(other a)\" | xargs tool && sh -c 'cd ws; tool' >out",
    "for a in *; do find . -exec tool {} \\; ; done <<E\n`other`\nE",
  );
  await fuzz(texts, (text) =>
    judge(text, { allow: ["tool"], deny: ["evil"] }).then(
      ({ decision }) => expect(["allow", "ask", "deny"]).toContain(decision),
      expectExplained,
    ),
  );
});

it("no plan that passes has a step outside its folder", CAPS, async () => {
  const world = createWorld({ files: { "d/a": "", "d/sub/b": "", "elsewhere/": "" } });
  fs.symlinkSync("../elsewhere", world.at("d/out"));
  fs.symlinkSync("sub", world.at("d/in"));
  const folder = world.at("d");
  const reach = await writeScopeOf(await world.context(), [folder]);
  const plan = JSON.stringify({
    items: [
      { source: "a", target: "sub/x/../a" },
      { source: `${folder}/sub/b`, target: `${folder}/c/d`, op: "copy" },
    ],
  });
  // Most mutations of the text are no longer JSON, so half of the inputs are sound plans with paths made of awkward parts.
  const part = fc.constantFrom("a", "sub", "b", "new", "..", ".", "", "out", "out/..", "in", folder, "名");
  const anyPath = fc.array(part, { minLength: 1, maxLength: 4 }).map((parts) => parts.join("/"));
  const source = fc.oneof({ weight: 3, arbitrary: fc.constantFrom("a", "sub/b", "in/b", "sub/../a", "out/../d/a") }, anyPath);
  const item = fc.record({ source, target: anyPath, op: fc.constantFrom("move", "copy") });
  const plans = fc.array(item, { minLength: 1, maxLength: 2 }).map((items) => JSON.stringify({ items }));
  const counts = { inputs: 0, withSteps: 0, refused: 0 };
  await fuzz(fc.oneof(mutationsOf(plan), plans), (stdout) => {
    const answer = readAnswer({ exitCode: 0, stdout, stderr: "" }, 1);
    const check = answer.result && checkPlan(answer.result.items, reach);
    for (const { source, target } of check?.steps ?? []) {
      for (const file of [source, target]) {
        const real = path.join(realPathOf(path.dirname(file)), path.basename(file));
        expect([real === folder || real.startsWith(`${folder}/`), file]).toEqual([true, real]);
      }
    }
    counts.inputs++;
    counts.withSteps += Number(check?.steps?.length > 0);
    counts.refused += Number(check?.verdict === "refused");
  });
  expect(counts.withSteps).toBeGreaterThan(counts.inputs / 8);
  expect(counts.refused).toBeGreaterThan(counts.inputs / 10);
});

it("config loads or is explained, and never reaches a prototype", CAPS, async () => {
  const world = createWorld({ files: { "home/.skillmoat/more.json5": "{ runs: { keepCount: 1 } }" } });
  const machine = currentMachine(world.env, world.root);
  const config =
    "{ $include: 'more.json5', env: { vars: { A: '${HOME}' } }, skills: { load: { extraDirs: ['~/x'] }, entries: { a: { env: { B: 1 } } } }, agents: { list: [{ id: 'a', skills: [] }] } }";
  await fuzz(mutationsOf(config), (text) => loadSettings(machine, findLocations(machine), text).catch(expectExplained));
  expect(Object.keys(Object.prototype)).toEqual([]);
});
