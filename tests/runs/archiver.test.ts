import fs from "node:fs";
import { expect, it } from "vitest";
import { readTree, writeFiles } from "../support/temp.js";
import { asOrdinaryUser } from "../support/typed-skills.js";
import { createWorld } from "../support/world.js";

const RUN = ["run", "download_archiver", "--target_dir", "~/Downloads"];

function downloads(files) {
  const world = createWorld({ files: { "home/Downloads/": "" } });
  const folder = writeFiles(world.at("home/Downloads"), files);
  const filesNow = () => Object.fromEntries(Object.entries(readTree(folder)).filter(([name]) => !name.endsWith("/")));
  return { world, folder, filesNow, run: (...more) => world.cli([...RUN, ...more]) };
}

it("has nothing to do in an empty folder", () => {
  const { status, json } = downloads({}).run("--apply");
  expect([status, json]).toMatchObject([0, { status: "success", processed: 0, moved: 0, items: [], errors: [] }]);
});

it("previews, applies exactly that, rests on a second run, and undoes", () => {
  const homes = {
    "项目资料.pdf": "documents/pdf",
    "a.DOCX": "documents/word",
    "b.JpG": "images",
    "c.tar.gz": "archives",
    "d.dmg": "installers",
    "e.mp3": "audio",
    "f.mkv": "video",
    "g.py": "code",
    "h.unknown": "others",
    "no extension\n": "others",
  };
  const { world, folder, run, filesNow } = downloads({
    ...Object.fromEntries(Object.keys(homes).map((name) => [name, name])),
    "project/a.pdf": "x",
  });
  const before = readTree(folder);
  const preview = run().json;
  expect(preview).toMatchObject({ status: "success", preview_only: true, processed: 10, moved: 0 });
  expect(preview.items.every(({ action }) => action === "planned")).toBe(true);
  expect(readTree(folder)).toEqual(before);

  expect(world.json("apply", preview.run.id)).toMatchObject({
    preview_only: false,
    moved: 10,
    run: { planDigest: preview.run.planDigest },
  });
  expect(filesNow()).toEqual({
    ...Object.fromEntries(Object.entries(homes).map(([name, home]) => [`${home}/${name}`, name])),
    "project/a.pdf": "x",
  });
  expect(world.json("apply", preview.run.id).error.code).toBe("already_applied");
  expect(run("--apply").json.moved).toBe(0);

  expect(world.json("undo")).toMatchObject({ status: "success", restored: 10, bestEffort: false });
  expect(readTree(folder)).toEqual(before);
  expect(world.json("undo").error.code).toBe("nothing_to_undo");
});

it("gives a clash a timestamp prefix, within the limit on names", () => {
  const long = `${"长".repeat(83)}.png`;
  const { run, filesNow } = downloads({
    "a.png": "new",
    "images/a.png": "old",
    [long]: "new long",
    [`images/${long}`]: "old long",
  });
  expect(run("--apply").json.moved).toBe(2);
  const where = Object.fromEntries(Object.entries(filesNow()).map(([name, content]) => [content, name]));
  expect(where).toMatchObject({ old: "images/a.png", new: expect.stringMatching(/^images\/\d{8}-\d{6}_a\.png$/) });
  expect(where["new long"]).toMatch(/^images\/\d{8}-\d{6}_长+\.png$/);
});

it("skips with the reason, and files a download that stopped long ago", () => {
  const names = [".hidden", "setup.exe.crdownload", "old.part", "b.zip.part", "images", "c.png"];
  const { folder, run } = downloads({ ...Object.fromEntries(names.map((name) => [name, "x"])), "b.zip": "" });
  fs.utimesSync(`${folder}/old.part`, 1000, 1000);
  fs.symlinkSync("c.png", `${folder}/link.png`);
  const outcomes = run("--apply").json.items.map(({ source, reason, category }) => [
    source.slice(folder.length + 1),
    reason ?? category,
  ]);
  expect(Object.fromEntries(outcomes)).toEqual({
    ".hidden": "hidden",
    "setup.exe.crdownload": "partial_download",
    "b.zip.part": "partial_download",
    "b.zip": "partial_download",
    "old.part": "others",
    "link.png": "symlink",
    images: "named_like_a_category",
    "c.png": "category_is_a_file",
  });
});

it("reports a file that it may not move, and moves the rest", () => {
  const { world, folder, filesNow } = downloads({ "a.png": "a", "b.zip": "b", "images/": "" });
  fs.chmodSync(`${folder}/images`, 0o555);
  const { status, json } = asOrdinaryUser(world, [...RUN, "--apply", "--json"]);
  expect([status, json]).toMatchObject([
    1,
    { status: "partial", moved: 1, failed: 1, errors: [{ file: `${folder}/a.png`, reason: "permission_denied" }] },
  ]);
  expect(filesNow()).toEqual({ "a.png": "a", "archives/b.zip": "b" });
});

it("fails only the steps whose files changed after the preview", () => {
  const { world, folder, run, filesNow } = downloads({ "gone.png": "1", "edited.png": "2", "taken.png": "3", "fine.png": "4" });
  const { id } = run().json.run;
  fs.rmSync(`${folder}/gone.png`);
  writeFiles(folder, { "edited.png": "22", "images/taken.png": "theirs", "late.png": "5" });
  const { status, json } = world.cli(["apply", id]);
  expect([status, json.errors.map(({ reason }) => reason).sort()]).toEqual([
    1,
    ["source_changed", "source_missing", "target_exists"],
  ]);
  expect(filesNow()).toEqual({
    "edited.png": "22",
    "taken.png": "3",
    "late.png": "5",
    "images/taken.png": "theirs",
    "images/fine.png": "4",
  });
});

it.each([
  [["--max_files", "3"], 3],
  [["--max_files", "4"], 0],
  [["--expect", "1"], 3],
  [["--expect", "2"], 0],
])("with %j on four files exits %i", (flags, exitCode) => {
  const { run, filesNow } = downloads({ "a.png": "", "b.png": "", "c.png": "", "d.png": "" });
  const { status, json } = run("--apply", ...flags);
  expect([status, json.errors.map(({ reason }) => reason), "a.png" in filesNow()]).toEqual(
    exitCode ? [3, ["guard_tripped"], true] : [0, [], false],
  );
});

it("takes the user's rules by input or config, and leaves a file whose rule is its own folder", () => {
  const { world, run } = downloads({ "a.pdf": "", "b.tar.gz": "", "c.iso": "", "d.png": "" });
  world.write({ "home/rules.yaml": "\uFEFF论文： *.PDF, .caj\r\nbackups:\r\n  - tar.gz\r\nzipped: [gz]\r\n.: iso\r\n" });
  const plan = (...more) => run(...more).json.items.map(({ category, reason }) => reason ?? category);
  expect(plan("--rules_file", "~/rules.yaml")).toEqual(["论文", "backups", "already_in_place", "others"]);
  world.cli(["config", "set", "skills.entries.download_archiver.config.rules_file", "~/rules.yaml"]);
  expect(plan()).toEqual(["论文", "backups", "already_in_place", "others"]);
});

it.each([
  ["../out: [pdf]", "not a folder inside"],
  ["a: [pdf]\nb: [PDF]", "both a and b"],
  ["a: [pdf", "line"],
])("stops at the rules %j", (rules, cause) => {
  const { world, run } = downloads({ "a.pdf": "" });
  world.write({ "rules.yaml": rules });
  const { status, json } = run("--rules_file", "rules.yaml", "--apply");
  expect([status, json.errors]).toMatchObject([1, [{ reason: "invalid_rules", message: expect.stringContaining(cause) }]]);
});

it("does not interleave two applies on one folder", async () => {
  const { world, filesNow } = downloads(Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`${index}.png`, ""])));
  const ended = await Promise.all([1, 2].map(() => world.start([...RUN, "--apply"]).done));
  expect(ended.map(({ json }) => [json.moved, json.failed]).sort()).toEqual([
    [0, 0],
    [600, 0],
  ]);
  expect(Object.keys(filesNow()).filter((name) => /^images\/\d+\.png$/.test(name))).toHaveLength(600);
});
