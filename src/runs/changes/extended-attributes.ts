// Extended attributes, such as tags, access lists and a download's origin. All of this is best effort, within what the disk and
// this user's rights allow.

import fs from "node:fs";
import { createRequire } from "node:module";

type Library = typeof import("@napi-rs/xattr");

/** Values in base64, by name. */
export type Attributes = Record<string, string>;

const OVERLAY_MARK = "user.overlay.";
/** The kernel removes this attribute when a file is written. */
const CAPABILITIES = "security.capability";

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

let loaded: { library: Library | undefined } | undefined;

/** The library is optional, since its native part is not built for every system. */
function library(): Library | undefined {
  loaded ??= { library: attempt(() => createRequire(import.meta.filename)("@napi-rs/xattr") as Library) };
  return loaded.library;
}

function namesOn(file: string): string[] | undefined {
  return attempt(() => library()?.listAttributesSync(file));
}

export function readAttributes(file: string): Attributes {
  const names = (namesOn(file) ?? []).filter((name) => !name.startsWith(OVERLAY_MARK));
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = attempt(() => library()?.getAttributeSync(file, name));
      return value ? [[name, value.toString("base64")]] : [];
    }),
  );
}

export function addAttributes(file: string, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes))
    attempt(() => library()?.setAttributeSync(file, name, Buffer.from(value, "base64")));
}

function removeAttributes(file: string, names: readonly string[]): void {
  for (const name of names) attempt(() => library()?.removeAttributeSync(file, name));
}

/** Also removes attributes that a new folder inherited from its parent. */
export function replaceAttributes(file: string, attributes: Attributes): void {
  const inherited = Object.keys(readAttributes(file)).filter((name) => !Object.hasOwn(attributes, name));
  removeAttributes(file, inherited);
  addAttributes(file, attributes);
}

/** Changing attributes needs write permission. The mode is restored afterwards, since setting an access list also changes it. */
function whileWritable(file: string, work: () => void): void {
  const { mode } = fs.lstatSync(file);
  fs.chmodSync(file, mode | 0o200);
  work();
  fs.chmodSync(file, mode);
}

/** Gives a draft's file the attributes of the real one that it replaces, as writing in place would keep them. */
export function inheritAttributes(real: string, drafted: string): void {
  const inherited = Object.entries(readAttributes(real)).filter(([name]) => name !== CAPABILITIES);
  const own = inherited.length > 0 ? (namesOn(drafted) ?? []) : [];
  const missing = inherited.filter(([name]) => !own.includes(name));
  if (missing.length > 0) whileWritable(drafted, () => addAttributes(drafted, Object.fromEntries(missing)));
}

/** Removes overlayfs's own attributes from a file, and returns whether it had any. */
export function dropOverlayMarks(file: string): boolean {
  const marks = (namesOn(file) ?? []).filter((name) => name.startsWith(OVERLAY_MARK));
  if (marks.length > 0) whileWritable(file, () => removeAttributes(file, marks));
  return marks.length > 0;
}

/** Whether an overlay's folder hides the real one's content. Undefined where that can't be read. */
export function isOpaque(folder: string): boolean | undefined {
  return namesOn(folder)?.includes(`${OVERLAY_MARK}opaque`);
}
