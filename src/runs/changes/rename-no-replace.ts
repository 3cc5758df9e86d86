// Linux can rename a file in one step that fails where the target exists. Node lacks that call, so Koffi makes it.

import { createRequire } from "node:module";
import { pinnedParts } from "../../core/base/pinned-folders.js";

type Renameat2 = (fromFolder: number, from: string, toFolder: number, to: string, flags: number) => number;

interface Koffi {
  /** `null` stands for the libraries that this process already has. */
  load(library: null): { func(prototype: string): Renameat2 };
}

const AT_FDCWD = -100;
const RENAME_NOREPLACE = 1;

let loaded: { renameat2: Renameat2 | undefined } | undefined;

/** The package is optional and not built for every processor, and an old C library lacks the call. */
function loadRenameat2(): Renameat2 | undefined {
  if (process.platform !== "linux") return undefined;
  try {
    const koffi = createRequire(import.meta.filename)(`@koromix/koffi-linux-${process.arch}`) as Koffi;
    return koffi.load(null).func("int renameat2(int, const char *, int, const char *, uint32_t)");
  } catch {
    return undefined;
  }
}

/** False if the file did not move, whatever the cause. Some file systems, such as NFS, never allow it. */
export function renameNoReplace(source: string, target: string): boolean {
  loaded ??= { renameat2: loadRenameat2() };
  const { descriptor: fromFolder = AT_FDCWD, name: from } = pinnedParts(source);
  const { descriptor: toFolder = AT_FDCWD, name: to } = pinnedParts(target);
  return loaded.renameat2?.(fromFolder, from, toFolder, to, RENAME_NOREPLACE) === 0;
}
