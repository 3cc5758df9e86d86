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

/** Applies, and gives each file's reason for staying or its new folder. A name that starts with `0:` is an empty file. */
function outcomesOf(names, { old = [], there = {} } = {}) {
  const files = Object.fromEntries(names.map((name) => (name.startsWith("0:") ? [name.slice(2), ""] : [name, "x"])));
  const { folder, run } = downloads({ ...files, ...there });
  for (const name of old) fs.utimesSync(`${folder}/${name}`, 1000, 1000);
  const { items } = run("--apply").json;
  expect(run("--apply").json.moved).toBe(0);
  return Object.fromEntries(items.map(({ source, reason, category }) => [source.slice(folder.length + 1), reason ?? category]));
}
const all = (names, outcome) => Object.fromEntries(names.map((name) => [name.replace(/^0:/, ""), outcome]));

it("leaves the running downloads of every common tool, and moves their look-alikes", () => {
  const running = [
    ["0:big.zip", "big.Xk3_9aQz.zip.part", "0:src-1.2.tar.gz", "src-1.a-B4cD5e.2.tar.gz.part"],
    ["未确认 4711.crdownload", "o.dmg.opdownload", "f.iso.fdmdownload", "0:safari.pdf", "again.pdf.crdownload"],
    ["aria.iso", "aria.iso.aria2", "axel.iso", "axel.iso.st", "q.mkv.!qB", "u.mkv.!ut", "c.mkv.bc!"],
    ["film.f137.mp4", "film.f140.m4a.part", "live.mp4.part-Frag12", "live.mp4.ytdl"],
    ["电影.mkv.xltd", "电影.mkv.xltd.cfg", "剧.mp4.bt.xltd", "旧.rar.td", "旧.rar.td.cfg", "课.mp4.qkdownloading"],
    ["书.pdf.baiduyun.p.downloading", "书.pdf.baiduyun.p.downloading.cfg", "歌.mp3.qbl", "包.exe.dl"],
  ].flat();
  const outcomes = outcomesOf([...running, "again.pdf", "0:empty.zip", "app.cfg", "download.pdf"], {
    old: ["aria.iso.aria2", "旧.rar.td.cfg"],
    there: { "safari.pdf.download/safari.pdf": "x" },
  });
  expect(outcomes).toEqual({
    ...all(running, "partial_download"),
    "again.pdf": "documents/pdf",
    "empty.zip": "archives",
    "app.cfg": "others",
    "download.pdf": "documents/pdf",
  });
});

it("moves a set whole, to the folder of its main file", () => {
  const homes = {
    archives: "a.zip a.z01 A.Z02 b.rar b.r00 c.part1.exe c.part2.rar d.7z.001 d.7z.002 e.tar.gz.aa e.tar.gz.ab lone.z03",
    installers: "setup.exe setup-1.bin m.dmg m.002.dmgpart os.iso os.iso.sha256 sfx.exe sfx.7z.001 sfx.7z.002",
    video: "film.mkv film.zh-CN.srt film.ass",
    audio: "album.flac album.cue",
    others: "map.shp map.dbf map.shp.xml alone.srt stopped.iso stopped.iso.aria2",
  };
  const expected = Object.assign({}, ...Object.entries(homes).map(([home, names]) => all(names.split(" "), home)));
  expect(outcomesOf(Object.keys(expected), { old: ["stopped.iso", "stopped.iso.aria2"] })).toEqual(expected);
});

it("leaves a set whole where one part can't go", () => {
  const folders = ["a_files", "b.files", "c-Dateien", "d_fichiers", "新闻_文件", "f_файлы", "G_Files", "h.assets", "plain_notes"];
  const there = {
    ...all(
      folders.map((name) => `${name}/x.png`),
      "x",
    ),
    "archives/taken.z01": "theirs",
  };
  const held = ["a.html", "b.htm", "c.html", "d.html", "新闻.html", "f.html", "g.HTML", "h.md"];
  held.push("taken.zip", "taken.z01", "v.part1.rar", "w.zip");
  const running = ["v.part2.rar.crdownload", "w.Xk3_9aQz.z01.part"];
  expect(outcomesOf([...held, ...running, "plain.html"], { there })).toEqual({
    ...all(held, "part_of_a_set"),
    ...all(running, "partial_download"),
    "plain.html": "code",
  });
});
