/// <reference path="./seek-bzip.d.ts" />
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { crc32, gunzipSync } from "node:zlib";
import { errnoOf, invalid, messageOf, refusal, SkillmoatError } from "../../core/base/errors.js";
import { isSkillFile } from "../../skills/format/skill.js";
import type { Bundle } from "../../skills/scan/bundle.js";

export const MAX_ARCHIVE_BYTES = 256 * 1024 * 1024;
const MAX_ENTRIES = 20_000;
const MAX_LISTED_ENTRIES = 500_000;
// Stops zip bombs. Text compresses about 5:1 and seldom 50:1, while a file of zeros compresses 1,000:1.
const MAX_RATIO = 200;
const ALWAYS_ALLOWED_BYTES = 8 * 1024 * 1024;
const TYPE_BITS = 0o170000;
const LINK_TYPE = 0o120000;
const UTF8_FLAG = 0x800;
/** Names that Windows treats specially: an alternate data stream, a device, or one whose trailing dot or space is dropped. */
const SPECIAL_ON_WINDOWS = /[:<>"|?*]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

function unsafe(label: string, what: string): SkillmoatError {
  return refusal("unsafe_archive", `${label} ${what}.`, "Nothing was unpacked. Ask its author for a plain archive.");
}

/** A relative path that stays below its folder and means the same on every platform, or undefined. */
export function safeRelativePath(written: string): string | undefined {
  const parts = written.split(/[\\/]/).filter((part) => part !== "" && part !== ".");
  const isUnsafe =
    /^(?:[\\/]|[a-z]:)|\p{Cc}/iu.test(written) || parts.some((part) => /^\.[. ]+$/.test(part) || Buffer.byteLength(part) > 255);
  if (process.platform === "win32" && parts.some((part) => SPECIAL_ON_WINDOWS.test(part))) return undefined;
  return isUnsafe || written.length > 1024 ? undefined : parts.join("/");
}

export interface ArchiveEntry {
  path: string;
  kind: "file" | "link";
  size: number;
}

export interface Selection {
  /** Default: every entry. Unwanted entries are not added to the unpacked size, and count only against `MAX_LISTED_ENTRIES`. */
  wants?(path: string, entry: ArchiveEntry): boolean;
  /** For files that are only read and never written: their names may clash, and `MAX_ENTRIES` doesn't apply. */
  mayClash?: boolean;
}

interface Collector {
  bundle: Required<Bundle>;
  /** Checks an entry before its bytes are read. Undefined means skip it. */
  admit(name: string, size: number, isLink: boolean): string | undefined;
}

function collector(label: string, maxBytes: number, { wants, mayClash }: Selection): Collector {
  const kinds = new Map<string, "leaf" | "folder">();
  const counted = { listed: 0, entries: 0, bytes: 0 };
  const admit = (name: string, size: number, isLink: boolean): string | undefined => {
    const path = safeRelativePath(name);
    const leadsOut = (): SkillmoatError => unsafe(label, `has an entry that leads out of its folder: ${name.slice(0, 200)}`);
    if (/^(?:[\\/]|[a-z]:)|(?:^|[\\/])\.\.(?:[\\/]|$)/i.test(name)) throw leadsOut();
    if (++counted.listed > MAX_LISTED_ENTRIES) throw unsafe(label, `has more than ${MAX_LISTED_ENTRIES} entries`);
    // Even an unsafe name shows which folder the entry is in, which decides whether it is wanted.
    const named = path ?? posix.normalize(name.replaceAll("\\", "/"));
    const isPassedOver = named === "" || /[\\/]$/.test(name) || /(?:^|\/)(?:\.git|__MACOSX)(?:\/|$)/i.test(named);
    if (wants && (isPassedOver || !wants(named, { path: named, kind: isLink ? "link" : "file", size }))) return undefined;
    if (path === undefined && mayClash) return undefined;
    if (path === undefined) throw leadsOut();
    if (++counted.entries > MAX_ENTRIES && !mayClash) throw unsafe(label, `has more than ${MAX_ENTRIES} entries`);
    counted.bytes += size;
    if (counted.bytes > maxBytes) throw unsafe(label, `unpacks to more than ${maxBytes} bytes`);
    if (isPassedOver) return undefined;
    if (mayClash) return path;
    // Two entries for one name, or a file below a link, would let what is written differ from what was scanned.
    const parts = path.normalize("NFC").toLowerCase().split("/");
    parts.forEach((_part, index) => {
      const key = parts.slice(0, index + 1).join("/");
      const kind = index === parts.length - 1 ? "leaf" : "folder";
      if (kinds.has(key) && (kind === "leaf" || kinds.get(key) === "leaf"))
        throw unsafe(label, `has ${path} twice, or below a link or a file`);
      kinds.set(key, kind);
    });
    return path;
  };
  return { bundle: { files: [], links: [], unread: [] }, admit };
}

async function readZip(bytes: Buffer, label: string, { bundle, admit }: Collector): Promise<void> {
  const { default: yauzl } = await import("yauzl");
  const zip = await yauzl.fromBufferPromise(bytes, { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    const raw = entry.fileNameRaw;
    // Chinese Windows writes names in GBK without marking them as such.
    const isUnicode = (entry.generalPurposeBitFlag & UTF8_FLAG) !== 0 || isUtf8(raw);
    const mode = entry.externalFileAttributes >>> 16;
    const isLink = (mode & TYPE_BITS) === LINK_TYPE;
    const path = admit(new TextDecoder(isUnicode ? "utf-8" : "gb18030").decode(raw), entry.uncompressedSize, isLink);
    if (path === undefined) continue;
    if (entry.isEncrypted()) throw unsafe(label, "is locked with a password, so it can't be scanned");
    const content = await buffer(await zip.openReadStreamPromise(entry));
    if (crc32(content) !== entry.crc32) throw new Error(`${path} fails its checksum`);
    if (isLink) bundle.links.push({ path, target: content.toString("utf8") });
    else bundle.files.push({ path, bytes: content, executable: (mode & 0o100) !== 0 });
  }
}

async function readTar(bytes: Buffer, { bundle, admit }: Collector): Promise<void> {
  const { Parser } = await import("tar");
  await new Promise<void>((resolve, reject) => {
    const parser = new Parser({ strict: true, brotli: false, zstd: false });
    parser.on("error", reject).on("end", resolve);
    parser.on("entry", (entry: import("tar").ReadEntry) => {
      const path = admit(entry.type === "Directory" ? `${entry.path}/` : entry.path, entry.size, entry.type.endsWith("Link"));
      if (path === undefined) return void entry.resume();
      const chunks: Buffer[] = [];
      entry.on("data", (chunk) => chunks.push(chunk));
      entry.on("end", () => {
        const target = entry.linkpath ?? "";
        if (entry.type === "SymbolicLink") bundle.links.push({ path, target });
        else if (entry.type === "Link")
          bundle.links.push({
            path,
            target: target.startsWith("/") ? target : "../".repeat(path.split("/").length - 1) + target,
          });
        else if (!entry.type.endsWith("File")) bundle.unread.push({ path, reason: "It is a device or a pipe." });
        else bundle.files.push({ path, bytes: Buffer.concat(chunks), executable: ((entry.mode ?? 0) & 0o100) !== 0 });
      });
    });
    parser.end(bytes);
  });
}

async function bunzip(bytes: Buffer, label: string, maxBytes: number): Promise<Buffer> {
  const { default: bzip } = await import("seek-bzip");
  const plain = Buffer.alloc(maxBytes);
  let size = 0;
  const writeByte = (byte: number): void => {
    if (size === maxBytes) throw unsafe(label, `unpacks to more than ${maxBytes} bytes`);
    plain[size++] = byte;
  };
  bzip.decode(bytes, { writeByte }, true);
  return plain.subarray(0, size);
}

async function decompress(bytes: Buffer, label: string, maxBytes: number): Promise<Buffer> {
  if (bytes.toString("hex", 0, 2) === "1f8b") return gunzipSync(bytes, { maxOutputLength: maxBytes });
  return /^BZh\d1AY&SY/.test(bytes.toString("latin1", 0, 10)) ? bunzip(bytes, label, maxBytes) : bytes;
}

export interface Archive {
  list(): Promise<ArchiveEntry[]>;
  read(selection?: Selection): Promise<Bundle>;
}

/** Opens a zip, tar, tar.gz or tar.bz2 in memory, detected by content and not by name. Nothing touches the disk. */
export async function openArchive(bytes: Buffer, label: string): Promise<Archive> {
  const maxBytes = Math.min(MAX_ARCHIVE_BYTES, Math.max(ALWAYS_ALLOWED_BYTES, bytes.length * MAX_RATIO));
  function explain(error: unknown): never {
    if (error instanceof SkillmoatError) throw error;
    if (errnoOf(error) === "ERR_BUFFER_TOO_LARGE") throw unsafe(label, `unpacks to more than ${maxBytes} bytes`);
    if (/too many bytes/.test(messageOf(error))) throw unsafe(label, "unpacks to more than it declares");
    throw invalid("damaged_archive", `${label} can't be unpacked: ${messageOf(error)}.`, "Download or pack it again.");
  }
  const plain = await decompress(bytes, label, maxBytes).catch(explain);
  async function read(selection: Selection = {}): Promise<Bundle> {
    const collected = collector(label, maxBytes, selection);
    if (plain.toString("latin1", 0, 2) === "PK") await readZip(plain, label, collected).catch(explain);
    else if (plain.toString("latin1", 257, 262) === "ustar" && plain[0] !== 0x1f) await readTar(plain, collected).catch(explain);
    else explain(new Error("it is not a zip, tar, tar.gz or tar.bz2 archive"));
    return collected.bundle;
  }
  async function list(): Promise<ArchiveEntry[]> {
    const entries: ArchiveEntry[] = [];
    await read({
      wants(_path, entry) {
        entries.push(entry);
        return false;
      },
    });
    return entries;
  }
  return { list, read };
}

export async function readArchive(bytes: Buffer, label: string): Promise<Bundle> {
  return (await openArchive(bytes, label)).read();
}

/** The entries below one folder of a bundle, with their paths made relative to that folder. */
export function bundleBelow(bundle: Bundle, folder: string): Bundle {
  const prefix = folder === "" ? "" : `${folder}/`;
  const below = <T extends { path: string }>(entries: T[] = []): T[] =>
    entries.filter(({ path }) => path.startsWith(prefix)).map((entry) => ({ ...entry, path: entry.path.slice(prefix.length) }));
  return { files: below(bundle.files), links: below(bundle.links), unread: below(bundle.unread) };
}

/** The topmost folders of a repository or an archive that hold a skill. */
export function skillFoldersIn({ files }: Bundle): string[] {
  const marked = files.filter((file) => isSkillFile(posix.basename(file.path)) && !/(?:^|\/)node_modules\//.test(file.path));
  const folders = new Set(marked.map((file) => file.path.split("/").slice(0, -1).join("/")));
  const isNested = (folder: string): boolean =>
    folder !== "" && folder.split("/").some((_part, depth, parts) => folders.has(parts.slice(0, depth).join("/")));
  return [...folders].filter((folder) => !isNested(folder)).sort();
}
