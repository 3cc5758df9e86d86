import { gunzipSync } from "node:zlib";
import { unzipSync } from "fflate";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { type BundleFile, leavesBundle } from "./bundle.js";

const MAX_UNPACKED_BYTES = 32 * 1024 * 1024;
const MAX_ENTRIES = 1000;
const MAX_DEPTH = 3;
const TAR_BLOCK = 512;

interface Contents {
  entries: [name: string, bytes: Buffer][];
  /** False if the archive holds data that is not in `entries`, or would unpack outside its folder. */
  isPlain: boolean;
}

const isTar = (bytes: Buffer): boolean => bytes.toString("latin1", 257, 262) === "ustar" && bytes[0] !== 0x1f;

function zipContents(bytes: Buffer, maxBytes: number): Contents {
  let count = 0;
  let size = 0;
  const entries = unzipSync(bytes, {
    filter: (entry) => {
      size += Math.max(entry.originalSize, entry.size);
      if (++count > MAX_ENTRIES || size > maxBytes) throw new Error("The zip is too large.");
      return !entry.name.endsWith("/");
    },
  });
  return { entries: Object.entries(entries).map(([name, content]) => [name, Buffer.from(content)]), isPlain: true };
}

function tarContents(bytes: Buffer): Contents {
  const contents: Contents = { entries: [], isPlain: true };
  const links: { path: string; target: string }[] = [];
  const doubt = (): void => {
    contents.isPlain = false;
  };
  let hasEnded = false;
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  parser.on("error", doubt).on("ignoredEntry", doubt);
  parser.on("eof", () => {
    hasEnded = true;
  });
  parser.on("entry", (entry: ReadEntry) => {
    const chunks: Buffer[] = [];
    if (entry.linkpath) links.push({ path: entry.type === "Link" ? "link" : entry.path, target: entry.linkpath });
    if (leavesBundle({ path: "entry", target: entry.path }, { files: [] })) doubt();
    entry.on("data", (chunk) => chunks.push(chunk));
    entry.on("end", () => {
      if (chunks.length > 0) contents.entries.push([entry.path.replace(/^\.\//, ""), Buffer.concat(chunks)]);
    });
  });
  // Fed block by block, the parser runs synchronously and reveals where the archive ends. `tar -i` would read on past that point.
  let at = 0;
  for (; at < bytes.length && !hasEnded; at += TAR_BLOCK) {
    parser.write(bytes.subarray(at, at + TAR_BLOCK));
    if (contents.entries.length + links.length > MAX_ENTRIES) return { ...contents, isPlain: false };
  }
  if (!hasEnded || bytes.subarray(at).some((byte) => byte !== 0)) doubt();
  if (links.some((link) => leavesBundle(link, { files: [], links }))) doubt();
  return contents;
}

function gzipContents({ path, bytes }: BundleFile, maxBytes: number): Contents {
  const plain = gunzipSync(bytes, { maxOutputLength: maxBytes });
  const name = path.slice(path.lastIndexOf("/") + 1).replace(/\.gz$/i, "");
  const contents = isTar(plain) ? tarContents(plain) : { entries: [[name, plain]] as Contents["entries"], isPlain: true };
  // A gzip's last four bytes are its content's size. A mismatch means that there is trailing data, which was not unpacked.
  return { ...contents, isPlain: contents.isPlain && bytes.readUInt32LE(bytes.length - 4) === plain.length };
}

function contentsOf(file: BundleFile, maxBytes: number): Contents | undefined {
  const { bytes } = file;
  const head = bytes.toString("hex", 0, 4);
  const isLocked = ((bytes[6] ?? 0) & 1) === 1;
  if (head === "504b0304") return isLocked ? undefined : zipContents(bytes, maxBytes);
  if (head.startsWith("1f8b08")) return gzipContents(file, maxBytes);
  return isTar(bytes) && bytes.includes(0) ? tarContents(bytes) : undefined;
}

/**
 * A skill's files, with each zip (including Office files), tar and gzip replaced by its entries, named `outer.zip!/inner`. An
 * archive that is damaged, encrypted, unusual or over the budget stays in the list, to be reported.
 */
export function withArchivesOpened(files: BundleFile[]): BundleFile[] {
  let budget = MAX_UNPACKED_BYTES;
  function open(file: BundleFile, depth: number): BundleFile[] {
    let contents: Contents | undefined;
    try {
      contents = depth < MAX_DEPTH && budget > 0 ? contentsOf(file, budget) : undefined;
    } catch {
      // A failed archive may have unpacked as much as the whole budget. Open no more, or each could cost that much again.
      budget = 0;
    }
    if (contents === undefined || contents.entries.length === 0) return [file];
    for (const [, bytes] of contents.entries) budget -= bytes.length + TAR_BLOCK;
    const inner = contents.entries.flatMap(([name, bytes]) =>
      open({ path: `${file.path}!/${name}`, bytes, executable: false }, depth + 1),
    );
    return contents.isPlain ? inner : [file, ...inner];
  }
  return files.flatMap((file) => open(file, 0));
}
