import { execFileSync, spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, it } from "vitest";
import { tryOut } from "../../src/operations/exec/operations.js";
import { invoke } from "../../src/operations/invoke.js";
import { runsApply, runsUndo } from "../../src/operations/runs/operations.js";
import { execInDraft } from "../../src/runs/drafts/commands.js";
import { hasBubblewrap } from "../support/engines.js";
import { age, describeTree, draftWorld, hasOverlays } from "./world.js";

const RUNS = Number(process.env.DRAFT_RUNS ?? 40);

// Few names and few contents, so that commands keep meeting each other's files.
const file = fc.array(fc.constantFrom("a", "b", "名 字"), { minLength: 1, maxLength: 3 }).map((parts) => `'${parts.join("/")}'`);
const content = fc.constantFrom("", "one", "two", "three");
const mode = fc.constantFrom("700", "755", "775");
const step = (template, ...parts) => fc.tuple(...parts).map((values) => template(...values));
const making = [
  step((to, text) => `mkdir -p "$(dirname ${to})" && printf '${text}' >${to}`, file, content),
  step((to) => `mkdir -p ${to}`, file),
  step((target, to) => `ln -s ${target} ${to}`, file, file),
  step((bits, to) => `chmod ${bits} ${to}`, mode, file),
];
const command = fc.oneof(
  ...making,
  step((to, text) => `printf '${text}' >>${to}`, file, content),
  step((to) => `rm -rf ${to}`, file),
  step((to, name) => `rm -rf ${to} && mkdir ${to} && echo again >${to}/${name}`, file, fc.constantFrom("a", "b")),
  // Across an overlay `mv` copies, and then treats a folder at the target otherwise than a rename does.
  step(
    (from, to) =>
      `case ${to} in ${from}/*) ;; *) [ -e ${to} ] || [ -L ${to} ] || [ -L "$(dirname ${to})" ] || mv ${from} ${to};; esac`,
    file,
    file,
  ),
  step((from, to) => `[ -f ${from} ] && cp ${from} ${to}`, file, file),
  step((to) => `[ -f ${to} ] && chmod 444 ${to} && mv ${to} aside && mkdir ${to} && mv aside ${to}/a && chmod 644 ${to}/a`, file),
);
const script = (steps) => steps.map((each) => `{ ${each}; } 2>/dev/null`).join("\n");

for (const [method, canRun] of [
  ["overlay", hasOverlays],
  ["copy", hasBubblewrap],
]) {
  it.skipIf(!canRun)(
    `gives the tree that the commands themselves would, and undoes it, by the method ${method}`,
    { timeout: RUNS * 5000 },
    async () => {
      const world = draftWorld({}, { config: { drafts: { method } } });
      let round = 0;
      let changedRounds = 0;
      const trees = fc.array(fc.oneof({ arbitrary: making[0], weight: 4 }, ...making), {
        minLength: 4,
        maxLength: 14,
        size: "max",
      });
      const commands = fc.array(fc.array(command, { minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 3 });
      await fc.assert(
        fc.asyncProperty(trees, commands, async (tree, scripts) => {
          const drafted = world.at(`home/drafted-${++round}`);
          const direct = world.at(`home/direct-${round}`);
          execFileSync("mkdir", [drafted, direct]);
          for (const cwd of [drafted, direct]) spawnSync("bash", ["-c", script(tree)], { cwd });
          age(drafted);
          const before = describeTree(drafted, true);

          const context = await world.context({ session: `round-${round}` });
          let result;
          for (const steps of scripts) {
            spawnSync("bash", ["-c", script(steps)], { cwd: direct });
            result =
              scripts.length === 1
                ? await invoke(context, tryOut, { folders: [drafted], command: script(steps) })
                : await execInDraft(context, [drafted], { kind: "command", command: script(steps) });
          }
          expect(describeTree(drafted, true)).toEqual(before);
          await invoke(context, runsApply, { id: result.draft.id });
          expect(describeTree(drafted)).toEqual(describeTree(direct));
          if (JSON.stringify(describeTree(drafted, true)) === JSON.stringify(before)) return;
          changedRounds++;
          expect((await invoke(context, runsUndo, { id: result.draft.id })).errors).toEqual([]);
          expect(describeTree(drafted, true)).toEqual(before);
        }),
        { seed: Number(process.env.DRAFT_SEED ?? 12), numRuns: RUNS },
      );
      expect(changedRounds).toBeGreaterThan(RUNS / 2);
    },
  );
}
