import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { Header } from "tar";
import { expect, test } from "vitest";
import { SkillmoatError } from "../../src/core/base/errors.js";
import { readArchive } from "../../src/supply/bundle/read-archive.js";
import { writeZip } from "../../src/supply/bundle/write-zip.js";
import { zipOf } from "../support/zip.js";

function tarOf(...entries) {
  const blocks = entries.flatMap(({ text = "", ...fields }) => {
    const header = new Header({ type: "File", mode: 0o644, size: text.length, mtime: new Date(0), ...fields });
    header.encode();
    return [header.block, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, "\0"))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

function understated() {
  const zip = zipOf({ a: "x".repeat(100_000) });
  zip.writeUInt32LE(10, zip.indexOf("PK\x01\x02", 0, "latin1") + 24);
  return zip;
}

test.each([
  ["a parent path", zipOf({ "../x": "" })],
  ["a parent path with backslashes", zipOf({ "a\\..\\..\\x": "" })],
  ["an absolute path", zipOf({ "/x": "" })],
  ["a drive", zipOf({ "C:/x": "" })],
  ["two spellings of one name", zipOf({ "SKILL.md": "a", "skill.md": "b" })],
  ["a zip bomb", zipOf({ a: Buffer.alloc(20_000_000) })],
  ["an understated size", understated()],
  ["a gzip bomb", gzipSync(Buffer.alloc(20_000_000))],
  ["a bzip2 bomb", Buffer.from("QlpoOTFBWSZTWb/Kr8QAmS/CAMAAAAgACCAAMMwFKaaqkRRsAoijxdyRThQkL/Kr8QA=", "base64")],
  ["a parent path in a tar", tarOf({ path: "../x" })],
  ["a file below a link", tarOf({ path: "a", type: "SymbolicLink", linkpath: "/tmp" }, { path: "a/x" })],
])("%s is refused", async (_name, bytes) => {
  await expect(readArchive(bytes, "it")).rejects.toMatchObject({ code: "unsafe_archive", outcome: "refused" });
});

test("a tar.gz keeps run bits and links, and drops .git", async () => {
  const tar = tarOf(
    { path: "./run", mode: 0o755, text: "x" },
    { path: "l", type: "SymbolicLink", linkpath: "run" },
    { path: ".git/config" },
  );
  expect(await readArchive(gzipSync(tar), "it")).toEqual({
    files: [{ path: "run", bytes: Buffer.from("x"), executable: true }],
    links: [{ path: "l", target: "run" }],
    unread: [],
  });
});

test("a tar.bz2 of several streams is unpacked, and a cut one is not", async () => {
  const packed = Buffer.from(
    "QlpoOTFBWSZTWWjzbQ8AAB/bgMmAQABngAACYAEeAAgAIABUUwmmgNMQZNU09JtJ6h6meOEDHuXEYvcsA0IFMCJRCzGJVpc1/Wlqpv8XckU4UJBo820PQlpoOTFBWSZTWWcy1e8AAE7QgMAAIAAAQAAIIAAwzTQTVR6aK34jeiuF3JFOFCQZzLV7wA==",
    "base64",
  );
  expect((await readArchive(packed, "it")).files).toEqual([{ path: "run", bytes: Buffer.from("x"), executable: true }]);
  await expect(readArchive(packed.subarray(0, 60), "it")).rejects.toBeInstanceOf(SkillmoatError);
});

test("a zip from Chinese Windows keeps its names", async () => {
  const zip = Buffer.from(zipOf({ "ABCD.md": "" }).toString("latin1").replaceAll("ABCD", "\xcb\xb5\xc3\xf7"), "latin1");
  expect((await readArchive(zip, "it")).files[0].path).toBe("说明.md");
});

test("our zips read back the same, and a damaged archive gives one of our errors", async () => {
  const file = fc.record({
    path: fc.stringMatching(/^[a-z文]{1,6}\.md$/),
    bytes: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    executable: fc.boolean(),
  });
  const files = fc.uniqueArray(file, { minLength: 1, selector: ({ path }) => path });
  const property = fc.asyncProperty(files, fc.nat(), async (given, place) => {
    const zip = writeZip(given);
    expect(writeZip(given.toReversed())).toEqual(zip);
    expect((await readArchive(zip, "it")).files).toEqual(given.toSorted((a, b) => (a.path < b.path ? -1 : 1)));
    for (const bytes of [zip, tarOf({ path: "a", text: "x" })]) {
      bytes[place % bytes.length] ^= 0xff;
      await readArchive(bytes, "it").catch((error) => expect(error).toBeInstanceOf(SkillmoatError));
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 100 });
});
