// Running a Python script leaves compiled copies of its modules, which Python may load instead of the source. Their headers are
// easy to forge, so a copy counts as compiled from its source only if every name and string in it also occurs there.
import type { BundleFile } from "./bundle.js";

const CACHE_PATH = /(^|\/)__pycache__\/([^/.]+)\.cpython-\d+(?:\.opt-\d)?\.pyc$/;
const HEADER_BYTES = 16;
/** The flags of a compiled copy that Python loads without checking its source. */
const UNCHECKED = 1;
const MAGIC_OF_3_8 = 3400;
const MAGIC_OF_3_11 = 3450;
const MAX_DEPTH = 200;
const MAX_SEARCHES = 500;
const WORD = /[A-Za-z][A-Za-z\d]{2,}/g;
const ADDED_BY_COMPILER = /__\w{1,40}__|<[\w ]{1,60}>|^\.\w{1,20}$|^(?:return|format|AssertionError)$/g;
/** The number of bytes after each marshal tag of fixed size: constants, numbers and references. */
const FIXED_SIZES: Record<string, number> = { N: 0, F: 0, T: 0, S: 0, ".": 0, i: 4, r: 4, g: 8, y: 16 };

/** The names and constants of a compiled module of Python 3.7 or later. It throws on anything else. */
function readStrings(bytes: Buffer): string[] {
  const strings: string[] = [];
  const magic = bytes.readUInt16LE(0);
  let at = HEADER_BYTES;
  function take(length: number): Buffer {
    if (at + length > bytes.length) throw new Error("The module is cut short.");
    at += length;
    return bytes.subarray(at - length, at);
  }
  function readCode(depth: number): void {
    const isModern = magic >= MAGIC_OF_3_11;
    take(magic >= MAGIC_OF_3_8 && !isModern ? 24 : 20);
    // One letter for each field of a code object: k is kept, s is skipped (bytecode, tables, the file's path), n is a number.
    for (const field of isModern ? "skkksskknss" : "skkkkkskns") {
      const count = strings.length;
      if (field === "n") take(4);
      else readObject(depth + 1);
      if (field === "s") strings.length = count;
    }
  }
  function readObject(depth: number): void {
    if (depth > MAX_DEPTH) throw new Error("The module is nested too deeply.");
    const tag = String.fromCharCode(take(1).readUInt8() & 0x7f);
    const length = (): number => ("zZ)".includes(tag) ? take(1).readUInt8() : take(4).readUInt32LE());
    if (FIXED_SIZES[tag] !== undefined) take(FIXED_SIZES[tag]);
    else if (tag === "l") take(Math.abs(take(4).readInt32LE()) * 2);
    else if ("stuaAzZ".includes(tag)) strings.push(take(length()).toString("utf8"));
    else if (tag === "c") readCode(depth);
    else if ("()>:".includes(tag)) for (let left = tag === ":" ? 3 : length(); left > 0; left--) readObject(depth + 1);
    else throw new Error("The module holds an unknown kind of object.");
  }
  readObject(0);
  if (at !== bytes.length) throw new Error("Something follows the module.");
  return strings;
}

function hasOnlyWordsOf(source: string, strings: string[]): boolean {
  const words = new Set(source.match(WORD));
  const others = new Set(
    strings.flatMap((text) => text.replace(ADDED_BY_COMPILER, " ").match(WORD) ?? []).filter((word) => !words.has(word)),
  );
  if (others.size > MAX_SEARCHES) return false;
  // The compiler resolves escapes, joins adjacent strings and repeats multiplied ones.
  const joined = source.replace(/\\\r?\n|["']\s{0,200}[bfr]{0,2}["']/g, "");
  return [...others].every((word) => source.includes(word) || joined.includes(word) || /^(.{1,8})\1+$/.test(word));
}

export interface CompiledModule {
  /** Whether it was compiled from a source file in the skill. */
  matchesSource: boolean;
  /** Its strings, without those that are already scanned in that source. */
  text: string;
}

/** Undefined if the file is not a compiled Python module. */
export function readCompiledModule(
  { path, bytes }: BundleFile,
  textAt: (path: string) => string | undefined,
): CompiledModule | undefined {
  if (bytes.toString("hex", 2, 4) !== "0d0a") return undefined;
  let strings: string[];
  try {
    strings = readStrings(bytes);
  } catch {
    return undefined;
  }
  const source = CACHE_PATH.test(path) ? textAt(path.replace(CACHE_PATH, "$1$2.py")) : undefined;
  if (source === undefined || bytes.readUInt32LE(4) === UNCHECKED || !hasOnlyWordsOf(source, strings))
    return { matchesSource: false, text: strings.join("\n") };
  const lines = strings.flatMap((text) => text.split("\n")).filter((line) => line.includes(" "));
  const isScanned = (line: string, index: number): boolean => index < MAX_SEARCHES * 10 && source.includes(line.trim());
  return { matchesSource: true, text: lines.filter((line, index) => !isScanned(line, index)).join("\n") };
}
