// Tools that work on whole trees reach the state through any folder above it, without naming it.

import path from "node:path";
import { baseName, type Invocation } from "../policy/analysis.js";

const ARCHIVERS = /^(g?tar|bsdtar|zip|unzip|cpio|pax|7z[ar]?|unar|unrar|rsync|ditto|robocopy|xcopy)$/;
const RECURSIVE = /^(-[a-zA-Z]*[rRa]|--(rec|ar))/;
/** With these, a source's content lands in the destination itself, or under the source's whole path. */
const MERGES = /^(-[a-zA-Z]*[Tt]|--(no-t|pa|t))/;

const isOption = (word: string | undefined): boolean => word?.startsWith("-") === true;

/** Whether it unpacks into the folder that it runs in, unless told otherwise. */
export function unpacks({ name, args }: Invocation): boolean {
  const tool = baseName(name, process.platform);
  if (!/tar$/.test(tool)) return ARCHIVERS.test(tool) && !/^(zip|rsync|ditto)$/.test(tool);
  return args.some(({ value = "x" }, at) => /^(-[a-zA-Z]*x|--(ext|get))/.test(at === 0 ? value.replace(/^-?/, "-") : value));
}

/** Whether it may read or replace what lies deep inside this argument, a folder that holds `stateDir`. */
export function reachesBelow({ name, args }: Invocation, at: number, stateDir: string): boolean {
  const tool = baseName(name, process.platform);
  if (ARCHIVERS.test(tool)) return true;
  const words = args.map(({ value }) => value);
  const has = (option: RegExp): boolean => words.some((word) => word !== undefined && option.test(word));
  if (tool !== "mv" && !(tool === "cp" && has(RECURSIVE))) return false;
  if (at !== words.findLastIndex((word) => !isOption(word)) || has(MERGES)) return true;
  // As the destination, a folder only receives each source under the source's own name.
  const onTheWay = new Set([".", "..", ...stateDir.split(path.sep)]);
  return words.some((word, index) => index !== at && (word === undefined || onTheWay.has(path.basename(word))));
}
