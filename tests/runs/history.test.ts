import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { getAttributeSync, setAttributeSync } from "@napi-rs/xattr";
import { describe, expect, it } from "vitest";
import { withPathLocks } from "../../src/core/store/locks.js";
import { invoke } from "../../src/operations/invoke.js";
import { run, runsApply, runsShow, runsUndo } from "../../src/operations/runs/operations.js";
import { hasBubblewrap } from "../support/engines.js";
import { has } from "../support/parts.js";
import { readTree, tempDir } from "../support/temp.js";
import { PROPOSER, typedSkill } from "../support/typed-skills.js";
import { createWorld, withFaults } from "../support/world.js";

const FILES = { "a/one.pdf": "1", "b/two.pdf": "2", "empty/": "" };
const atDay = (days) => withFaults({ CLOCK_SHIFT_DAYS: `${days}` });
const tidy = (world, folder, options) => world.cli(["run", "download_archiver", "--target_dir", folder, "--apply"], options).json;
const isTidied = (world, folder) => fs.existsSync(world.at(folder, "documents"));

describe("undo without an id", () => {
  it("takes the latest apply, although the clock was set back", () => {
    const world = createWorld({ files: FILES });
    const ids = [tidy(world, "a").run.id, tidy(world, "b", atDay(-1 / 24)).run.id];
    expect(world.json("runs", "list").runs.map(({ id }) => id)).toEqual(ids.toReversed());
    expect([world.json("undo").run.id, isTidied(world, "a")]).toEqual([ids[1], true]);
    expect(world.json("audit", "list", "--since", "2h", "--action", "run.apply").events).toHaveLength(2);
  });

  it.each([
    ["crashes after a move", 'fs.renameSync(input.target_dir + "/two.pdf", input.target_dir + "/x"); process.exit(1);'],
    ["reports no move", 'print({ status: "success" });'],
  ])("touches nothing if the latest apply %s", (_what, code) => {
    const world = createWorld({ files: { ...FILES, ...typedSkill("t", code) } });
    const first = tidy(world, "a").run.id;
    world.cli(["run", "t", "--target_dir", "b", "--apply", "--no-sandbox"]);
    const { status, json } = world.cli(["--json", "undo"]);
    expect([status, json.error.hint, isTidied(world, "a")]).toEqual([1, expect.stringContaining(`undo ${first}`), true]);
  });

  it("is not blocked by a run that was undone as far as it can be, nor by an empty plan", () => {
    const world = createWorld({ files: FILES });
    const first = tidy(world, "a").run.id;
    tidy(world, "b");
    tidy(world, "empty");
    fs.rmSync(world.at("b/documents/pdf/two.pdf"));
    expect([world.json("undo").status, isTidied(world, "a")]).toEqual(["partial", true]);
    expect([world.json("undo").run.id, isTidied(world, "a")]).toEqual([first, false]);
  });
});

describe("pruning", () => {
  it("never lets runs that changed nothing push out one that did, or one that waits", async () => {
    const world = createWorld({ files: { ...FILES, "ws/in/c.pdf": "3", "ws/none/": "" }, config: { runs: { keepCount: 1 } } });
    const applied = tidy(world, "a").run.id;
    const agent = await world.context({ principal: { kind: "agent", agentId: "main" } });
    const asAgent = (folder) => invoke(agent, run, { name: "download_archiver", inputs: { target_dir: folder }, apply: true });
    const waiting = await asAgent("in");
    for (const _ of [1, 2, 3]) await asAgent("none");
    expect(
      world
        .json("runs", "list")
        .runs.map(({ id }) => id)
        .slice(1),
    ).toEqual([waiting.run.id, applied]);
  });

  it("forgets nothing while the clock is wrong for a day, but does once the time has really passed", () => {
    const world = createWorld({ files: FILES });
    const { id } = tidy(world, "a").run;
    const isKeptAt = (days) => {
      tidy(world, "empty", atDay(days));
      return world.cli(["runs", "show", id]).status === 0;
    };
    expect([isKeptAt(100), isKeptAt(101), isKeptAt(0), isKeptAt(108)]).toEqual([true, true, true, false]);
  });
});

it.skipIf(!hasBubblewrap)("moves a file across disks with its marks, and back with the edits made to it since", () => {
  const world = createWorld({ files: { ...PROPOSER, "d/a": "first" } });
  const other = tempDir("/dev/shm");
  setAttributeSync(world.at("d/a"), "user.xdg.origin.url", "https://files.example.invalid/a");
  const inputs = { target_dir: world.at("d"), other_dir: other, items: [{ source: "a", target: `${other}/a` }] };
  world.cli(["run", "proposer", "--input", JSON.stringify(inputs), "--apply"]);
  fs.appendFileSync(`${other}/a`, ", edited");
  expect([world.json("undo").status, readTree(world.at("d"))]).toEqual(["success", { a: "first, edited" }]);
  expect(`${getAttributeSync(world.at("d/a"), "user.xdg.origin.url")}`).toBe("https://files.example.invalid/a");
});

it.each([
  ["apply", runsApply, false],
  ["undo", runsUndo, true],
])("never carries out an %s that was cancelled while it waited for a lock", async (_name, operation, isApplied) => {
  const world = createWorld({ files: FILES });
  const { id } = world.json("run", "download_archiver", "--target_dir", "a", ...(isApplied ? ["--apply"] : [])).run;
  const cancel = new AbortController();
  const context = await world.context({ signal: cancel.signal });
  let waiting;
  await withPathLocks(context.store, [world.at("a")], async () => {
    waiting = invoke(context, operation, { id }).catch((error) => error.code);
    await new Promise((resolve) => setTimeout(resolve, 300));
    cancel.abort();
  });
  expect([await waiting, isTidied(world, "a")]).toEqual(["cancelled", isApplied]);
});

it.skipIf(!has("root"))("frees a live process's lock, and its run, once a full disk has room again", async () => {
  const world = createWorld({ files: { ...FILES, "disk/": "" } });
  world.env.SKILLMOAT_HOME = world.at("disk/state");
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=4m", "none", world.at("disk")]);
  try {
    const { id } = world.json("run", "download_archiver", "--target_dir", "a").run;
    const fill = () => {
      const { bavail, bsize } = fs.statfsSync(world.at("disk"));
      fs.appendFileSync(world.at("disk/filler"), Buffer.alloc(bavail * bsize));
    };
    const context = await world.context({ interaction: { notice: () => undefined, progress: fill } });
    await expect(invoke(context, runsApply, { id })).rejects.toMatchObject({ code: "disk_full" });
    fs.rmSync(world.at("disk/filler"));
    await expect.poll(async () => (await invoke(context, runsShow, { id })).status, { timeout: 30_000 }).toBe("interrupted");
    expect([world.json("undo").restored, isTidied(world, "a")]).toEqual([1, false]);
  } finally {
    await world.runtime.close();
    execFileSync("umount", ["--lazy", world.at("disk")]);
  }
});

describe("a secret", () => {
  it("in a file's name is redacted where it is shown, and the file is still tidied", () => {
    const config = { skills: { entries: { db: { env: { DB_PASSWORD: "postgres" } } } } };
    const world = createWorld({ files: { "d/postgres-manual.pdf": "m" }, config });
    const { id } = world.json("run", "download_archiver", "--target_dir", "d").run;
    const applied = world.cli(["apply", id]);
    expect([applied.json.moved, readTree(world.at("d"))["documents/pdf/postgres-manual.pdf"]]).toEqual([1, "m"]);
    const undone = world.cli(["--json", "undo"]);
    expect([undone.json.restored, `${applied.stdout}${undone.stdout}`.includes("postgres")]).toEqual([1, false]);
  });

  it.skipIf(!hasBubblewrap)("among a run's inputs reaches the skill, and no result, record, request or error", async () => {
    const manifest = "inputs:\n  api_token: string\n  accessKey: string\n  note: string\n  sort_key: string\n  count: integer\n";
    const config = {
      skills: { entries: { t: { config: { api_token: "configured-token" } }, other: { apiKey: "another-skills-key" } } },
    };
    const code = "console.error(input); print({ input, length: input.api_token.length });";
    const world = createWorld({ files: typedSkill("t", code, manifest), config });
    const inputs = { accessKey: "typed-by-hand", note: "another-skills-key", sort_key: "modified" };
    const agent = await world.context({ principal: { kind: "agent", agentId: "main" } });
    const result = await invoke(agent, run, { name: "t", inputs });
    const { approvalId } = await invoke(agent, runsApply, { id: result.run.id });
    const shown = JSON.stringify([
      result,
      await invoke(agent, runsShow, { id: result.run.id }),
      world.json("approvals", "show", approvalId),
      world.json(
        "approvals",
        "check",
        "--",
        "curl",
        "another-skills-key",
        "https://me:typed-by-hand@a.invalid/?token=typed-by-hand",
      ),
      world.json("skills", "info", "another-skills-key"),
      world.json("skills", "search", "x", "--registry", "ftp://a.invalid/?access_token=typed-by-hand"),
    ]);
    expect([result.length, result.input.sort_key, shown.match(/configured-token|typed-by-hand|another-skills-key/g)]).toEqual([
      16,
      "modified",
      null,
    ]);
  });
});
