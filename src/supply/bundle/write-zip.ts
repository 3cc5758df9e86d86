import { type Zippable, zipSync } from "fflate";
import type { BundleFile } from "../../skills/scan/bundle.js";

const UNIX = 3;

/** A reproducible zip: the same files give the same bytes, so its hash can be looked up. Executable bits are kept. */
export function writeZip(files: readonly BundleFile[]): Buffer {
  const entries: Zippable = Object.create(null);
  // A zip stores local time, so a date built in local time gives the same bytes in every time zone.
  const mtime = new Date(1980, 0, 1);
  for (const { path, bytes, executable } of [...files].sort((a, b) => (a.path < b.path ? -1 : 1))) {
    entries[path] = [bytes, { mtime, os: UNIX, attrs: (executable ? 0o100755 : 0o100644) * 0x10000 }];
  }
  return Buffer.from(zipSync(entries));
}
