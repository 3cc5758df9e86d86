import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { PinnedFolders } from "../../src/core/base/pinned-folders.js";
import { statRegularFile } from "../../src/runs/changes/linux-calls.js";
import { stampOf } from "../../src/runs/changes/step.js";
import { tempDir, writeFiles } from "../support/temp.js";

describe.skipIf(process.platform !== "linux")("statRegularFile", () => {
  it("gives the stamp that Node's lstat gives, by a plain path and by a pinned one", () => {
    const folder = tempDir();
    const folders = new PinnedFolders();
    const name = fc.constantFrom("a", "文件.pdf", "-x y", "长".repeat(85), "😀");
    // From before 1970 to after 2106, and past 4 GiB: none of these fits 32 unsigned bits.
    const seconds = fc.integer({ min: -2_000_000_000, max: 5_000_000_000 });
    const nanoseconds = fc.integer({ min: 0, max: 999_999_999 });
    const size = fc.integer({ min: 0, max: 2 ** 33 });
    const agrees = fc.property(name, seconds, nanoseconds, size, (name, seconds, nanoseconds, size) => {
      const file = `${folder}/${name}`;
      fs.writeFileSync(file, "");
      fs.truncateSync(file, size);
      execFileSync("touch", ["-d", `@${seconds}.${String(nanoseconds).padStart(9, "0")}`, file]);
      const expected = stampOf(fs.lstatSync(file));
      expect(stampOf(statRegularFile(file))).toEqual(expected);
      expect(stampOf(statRegularFile(folders.pin(file)))).toEqual(expected);
    });
    fc.assert(agrees, { seed: 1, numRuns: 60 });
    folders.close();
  });

  it("answers for nothing but a regular file, and follows no link to one", () => {
    const folder = writeFiles(tempDir(), { file: "x", "folder/": "" });
    fs.symlinkSync("file", `${folder}/link`);
    execFileSync("mkfifo", [`${folder}/pipe`]);
    const names = ["file", "folder", "link", "pipe", "missing", "file/below"];
    expect(names.filter((name) => statRegularFile(`${folder}/${name}`))).toEqual(["file"]);
  });
});
