import * as v from "valibot";
import { writeAtomically } from "../base/atomic-write.js";
import { invalid } from "../base/errors.js";
import { msg } from "../base/message.js";
import { isInside, realPathOf } from "../base/paths.js";
import { parseVersioned } from "../base/versioned-json.js";

// A file rather than a table: every command needs it, and most never open the database.
const TRUST_FORMAT = 1;
const TrustFile = v.object({ folders: v.array(v.string()) });

export function parseTrustedFolders(text: string | undefined, file: string): string[] {
  if (text === undefined) return [];
  const saved = parseVersioned(text, file, { version: TRUST_FORMAT, schema: TrustFile });
  if ("value" in saved) return saved.value.folders;
  if ("newer" in saved) throw saved.newer;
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
