import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { invoke } from "../../src/operations/invoke.js";
import { run, runsUndo } from "../../src/operations/runs/operations.js";
import { has } from "../support/parts.js";
import { readTree, tempDir, writeFiles } from "../support/temp.js";
import { PROPOSER } from "../support/typed-skills.js";
import { createWorld, withFaults } from "../support/world.js";

function planWorld(files, more = {}) {
  const world = createWorld({ files: PROPOSER });
  const folder = writeFiles(world.at("d"), { "./": "", ...files });
  const args = (items, ...flags) => [
    "run",
    "proposer",
    "--input",
    JSON.stringify({ target_dir: folder, items, ...more }),
    ...flags,
  ];
  return { world, folder, args, propose: (items, ...flags) => world.cli(args(items, ...flags)) };
}

describe.skipIf(!has("bubblewrap"))("a plan is refused whole", () => {
  it.each([
    ["leaves by ..", { source: "a", target: "../out" }, "outside_inputs"],
    ["leaves by a link", { source: "a", target: "door/a" }, "outside_inputs"],
    ["leaves by a dangling link", { source: "a", target: "hole/a" }, "outside_inputs"],
    ["takes from outside", { source: "../ws/skills/proposer/main.cjs", target: "x", op: "copy" }, "outside_inputs"],
    ["overwrites", { source: "a", target: "b" }, "target_exists"],
    ["overwrites its own step", { source: "a", target: "fine" }, "target_exists"],
    ["plants a git hook", { source: "a", target: ".git/hooks/pre-commit" }, "protected_path"],
  ])("when it %s", (_what, item, reason) => {
    const { world, folder, propose } = planWorld({ a: "a", b: "b", c: "c" });
    fs.symlinkSync(world.home, `${folder}/door`);
    fs.symlinkSync(world.at("nowhere"), `${folder}/hole`);
    const before = readTree(folder);
    const { status, json } = propose([{ source: "c", target: "fine" }, item], "--apply");
    expect([status, json.status, json.errors[0].reason]).toEqual([3, "error", reason]);
    expect(readTree(folder)).toEqual(before);
    expect(world.json("apply", json.run.id).error.code).toBe("nothing_to_apply");
  });

  it("when it would write into a skill root", () => {
    const world = createWorld({ files: { ...PROPOSER, "ws/x.md": "x" } });
    const inputs = { target_dir: world.workspace, items: [{ source: "x.md", target: ".agents/skills/new/SKILL.md" }] };
    expect(world.json("run", "proposer", "--apply", "--input", JSON.stringify(inputs)).errors[0].reason).toBe("protected_path");
  });
});

it.skipIf(!has("bubblewrap"))("does not follow a link that replaced a folder after the preview", () => {
  const { world, folder, propose } = planWorld({ a: "a" });
  const { id } = propose([{ source: "a", target: "sub/deep/a" }]).json.run;
  fs.symlinkSync(world.at("bin"), `${folder}/sub`);
  expect(world.json("apply", id).errors).toMatchObject([{ reason: "folder_changed" }]);
  expect(readTree(world.at("bin"))).toEqual({});
});

it.skipIf(!has("bubblewrap")).each([{}, { NO_RENAMEAT2: "1" }, { NO_HARD_LINKS: "1" }])(
  "can't overwrite a file that arrives at the last moment (%j)",
  (faults) => {
    const { world, folder, args } = planWorld({ a: "a", b: "b" });
    const items = [
      { source: "a", target: "contested" },
      { source: "b", target: "free" },
    ];
    const { json } = world.cli(args(items, "--apply"), withFaults({ ...faults, ARRIVE_BEFORE_MOVE: "contested" }));
    expect(json).toMatchObject({ moved: 1, errors: [{ reason: "target_exists" }] });
    expect(readTree(folder)).toEqual({ a: "a", contested: "arrived meanwhile", free: "b" });
  },
);

it.skipIf(!has("bubblewrap")).each(["preview", "apply", "undo"])("needs no Koffi for a plan's %s", (stage) => {
  const { world, folder, args } = planWorld({ a: "a", b: "b" });
  const cliAt = (name, command) => world.cli(command, name === stage ? withFaults({ NO_KOFFI: "1" }) : {}).json;
  const items = ["a", "b"].map((source) => ({ source, target: `sub/${source}` }));
  const { id } = cliAt("preview", args(items)).run;
  fs.writeFileSync(`${folder}/b`, "edited");
  expect(cliAt("apply", ["apply", id, "--json"])).toMatchObject({ moved: 1, errors: [{ reason: "source_changed" }] });
  cliAt("undo", ["undo", id, "--json"]);
  expect(readTree(folder)).toEqual({ a: "a", b: "edited" });
});

it.skipIf(!has("bubblewrap"))("keeps a version that is saved in the middle of its file's move", () => {
  const { world, folder, args } = planWorld({ "notes.txt": "old" });
  const items = [{ source: "notes.txt", target: "moved" }];
  world.cli(args(items, "--apply"), withFaults({ SAVE_DURING_MOVE: "notes.txt" }));
  expect(readTree(folder)).toEqual({ moved: "saved meanwhile" });
});

it.skipIf(!has("bubblewrap", "second file system"))("keeps a version that is saved while its file moves to another disk", () => {
  const { world, folder, args } = planWorld({ a: "old" });
  const other = tempDir("/dev/shm");
  const command = args([{ source: "a", target: `${other}/a` }], "--other_dir", other, "--apply");
  const { json } = world.cli(command, withFaults({ SAVE_AFTER_COPY: `${folder}/a` }));
  expect([readTree(folder), readTree(other)]).toEqual([{ a: "saved meanwhile" }, {}]);
  expect(json.errors).toMatchObject([{ reason: "source_changed" }]);
});

it.skipIf(!has("bubblewrap"))("trashes only with --allow-destructive, keeps the file past retention, and brings it back", () => {
  const { world, folder, propose } = planWorld({ a: "a" });
  world.setConfig({ runs: { keepCount: 2 } });
  const items = [{ source: "a", op: "trash" }];
  expect([propose(items, "--apply").status, readTree(folder)]).toEqual([3, { a: "a" }]);
  const applied = propose(items, "--apply", "--allow-destructive").json;
  expect([applied.items[0].action, readTree(folder)]).toEqual(["trashed", {}]);
  for (let count = 0; count < 3; count++) propose([], "--apply");
  expect(world.json("runs", "list").runs.map((run) => run.id)).toEqual([expect.any(String), applied.run.id]);
  world.cli(["undo", applied.run.id]);
  expect(readTree(folder)).toEqual({ a: "a" });
});

it.skipIf(!has("bubblewrap"))("undoes without overwriting or deleting, says what it left, and can finish later", () => {
  const { world, folder, propose } = planWorld({ a: "a", b: "b", c: "c", d: "d" });
  const items = [
    { source: "a", target: "x/a" },
    { source: "b", target: "x/b" },
    { source: "c", target: "x/c", op: "copy" },
    { source: "d", target: "x/d", op: "copy" },
  ];
  propose(items, "--apply");
  writeFiles(folder, { a: "new a", "x/b": "b, edited", "x/c": "c, edited" });
  fs.rmSync(`${folder}/d`);
  const { status, json } = world.cli(["undo", "--json"]);
  expect([status, json.errors.map(({ reason }) => reason)]).toEqual([1, ["target_exists", "source_changed", "only_copy"]]);
  expect(readTree(folder)).toEqual({ a: "new a", b: "b, edited", c: "c", "x/": "", "x/a": "a", "x/c": "c, edited", "x/d": "d" });
  fs.rmSync(`${folder}/a`);
  expect([world.json("undo").restored, readTree(folder).a]).toEqual([1, "a"]);
});

describe.skipIf(!has("bubblewrap"))("after kill -9 at any change, undo restores everything", () => {
  const FILES = { a: "a", b: "bb", c: "ccc", empty: "" };
  const itemsTo = (other) => [
    { source: "a", target: `${other}/x/y/a` },
    { source: "b", target: "a" },
    { source: "c", target: `${other}/c2`, op: "copy" },
    { source: "empty", op: "trash" },
  ];

  for (const [place, faults, isFar] of [
    ["on one file system", {}, false],
    ["without renameat2", { NO_RENAMEAT2: "1" }, false],
    ["without hard links", { NO_HARD_LINKS: "1" }, false],
    ["across file systems", {}, true],
  ]) {
    it.skipIf(isFar && !has("second file system")).each(["apply", "undo"])(`in %s ${place}`, async (victim) => {
      const other = tempDir(isFar ? "/dev/shm" : undefined);
      const { world, folder } = planWorld(FILES);
      const context = await world.context();
      const inputs = { target_dir: folder, other_dir: other, items: itemsTo(other) };
      let kills = 0;
      for (let point = 1; ; point++) {
        const { id } = (
          await invoke(context, run, { name: "proposer", inputs, apply: victim === "undo", allowDestructive: true })
        ).run;
        const command = victim === "apply" ? ["apply", id, "--allow-destructive"] : ["undo", id];
        const { status } = world.cli(command, withFaults({ ...faults, KILL_AT: `${point}` }));
        await invoke(context, runsUndo, { id }).catch((error) => expect(error.code).toBe("nothing_to_undo"));
        expect([point, readTree(folder), readTree(other)]).toEqual([point, FILES, {}]);
        if (status !== null) break;
        kills++;
      }
      expect(kills).toBeGreaterThan(8);
    });
  }
});

it.skipIf(!has("bubblewrap"))("restores any tree after any plan", async () => {
  const world = createWorld({ files: PROPOSER });
  const context = await world.context();
  const name = fc.constantFrom("a", "b", "文件.pdf", "c d", "-x", "sub/a", "sub/deep/b", "new/a", "new/more/c");
  const step = fc.record({ source: fc.nat(), target: name, op: fc.constantFrom("move", "move", "copy", "trash") });
  await fc.assert(
    fc.asyncProperty(
      fc.dictionary(name, fc.constantFrom("", "same", "other"), { minKeys: 1 }),
      fc.array(step, { maxLength: 12 }),
      async (files, steps) => {
        const folder = writeFiles(tempDir(), files);
        const before = readTree(folder);
        const model = new Map(Object.entries(files));
        const items = steps.flatMap(({ source: pick, target, op }) => {
          const source = [...model.keys()][pick % model.size];
          if (source === undefined || (op !== "trash" && model.has(target))) return [];
          if (op !== "trash") model.set(target, model.get(source));
          if (op !== "copy") model.delete(source);
          return [{ source, target, op }];
        });
        const applied = await invoke(context, run, {
          name: "proposer",
          inputs: { target_dir: folder, items },
          apply: true,
          allowDestructive: true,
        });
        expect(new Map(Object.entries(readTree(folder)).filter(([file]) => !file.endsWith("/")))).toEqual(model);
        if (items.length > 0) expect((await invoke(context, runsUndo, { id: applied.run.id })).errors).toEqual([]);
        expect(readTree(folder)).toEqual(before);
      },
    ),
    { seed: 5, numRuns: 60 },
  );
});
