import { writeAtomically } from "../base/atomic-write.js";
import { invalid } from "../base/errors.js";
import { parseJson5 } from "../base/json5.js";
import { msg } from "../base/message.js";
import { isInside, realPathOf } from "../base/paths.js";
import { isRecord } from "../base/records.js";

// A file rather than a table: every command needs it, and most never open the database.
const TRUST_FORMAT = 1;

export function parseTrustedFolders(text: string | undefined, file: string): string[] {
  if (text === undefined) return [];
  const reading = parseJson5(text);
  const { version, folders } = "value" in reading && isRecord(reading.value) ? reading.value : { version: 0, folders: 0 };
  if (typeof version === "number" && version > TRUST_FORMAT) {
    throw invalid(
      "newer_format",
      msg`${file} was written by a newer skillmoat.`,
      "Upgrade skillmoat. The file was left as it is.",
    );
  }
  if (Array.isArray(folders) && folders.every((folder) => typeof folder === "string")) return folders;
  throw invalid("invalid_trust_file", msg`${file} is damaged.`, "Remove it, then run `skillmoat trust` in your projects again.");
}

export function saveTrustedFolders(file: string, folders: string[]): void {
  writeAtomically(file, `${JSON.stringify({ version: TRUST_FORMAT, folders }, null, 2)}\n`);
}

/** The nearest trusted folder at or above `folder`. */
export function trustedFolderAround(folder: string, trusted: string[]): string | undefined {
  if (trusted.length === 0) return undefined;
  const real = realPathOf(folder);
  return trusted.filter((candidate) => isInside(candidate, real)).sort((a, b) => b.length - a.length)[0];
}
