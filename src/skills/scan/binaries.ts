import type { BundleFile } from "./bundle.js";
import type { Hit, RuleId, Severity } from "./rules.js";

// Matched against the first bytes in hex.
const PROGRAM = /^(?:7f454c46|4d5a|feedfac[ef]|c[ef]faedfe|cafebabe|0061736d|4c0000000114|....0d0a0[0-3]000000)/;
const ARCHIVE = /^(?:504b0304|1f8b|425a68|fd377a585a|377abcaf|52617221|28b52ffd|78617221|213c617263683e)/;
const MEDIA =
  /^(?:89504e47|ffd8ff|47494638|52494646|25504446|494433|fff[23b]|4f676753|664c6143|1a45dfa3|.{8}66747970|774f46(?:46|32)|4f54544f|74746366|00010000|00000100|424d|49492a00|4d4d002a|69636e73|0000000142756431|00051607)/;
const INNOCENT_NAME = /\.(?:md|txt|json|ya?ml|csv|png|jpe?g|gif|svg|pdf|docx?|mp[34])$/i;

/** macOS keeps a file's attributes in an AppleDouble file, `._NAME`, where a disk or an archive has no room for them. */
const APPLE_DOUBLE = "0005160700020000";
const MAX_ATTRIBUTE_BYTES = 16 * 1024;
const PACKED_CODE = ["7f454c46", "cffaedfe", "cafebabe", "504b0304", "1f8b08"];

function isAppleDouble({ bytes }: BundleFile): boolean {
  return bytes.toString("hex", 0, 8) === APPLE_DOUBLE;
}

function isZip({ bytes }: BundleFile): boolean {
  return bytes.toString("hex", 0, 4) === "504b0304";
}

/** Whether a file is a known kind of binary: it has a known signature and, unless it is a PDF, a zero byte. */
export function isKnownBinary({ bytes }: BundleFile): boolean {
  const head = bytes.toString("hex", 0, 12);
  return (PROGRAM.test(head) || ARCHIVE.test(head) || MEDIA.test(head)) && (bytes.includes(0) || head.startsWith("25504446"));
}

/** The finding for a file that is not text, based on its first bytes. */
export function binaryHit(file: BundleFile, matchesSource = false): Hit {
  const head = file.bytes.toString("hex", 0, 12);
  const hit = (rule: RuleId, severity: Severity, detail: string): Hit => {
    return { rule, severity, file: file.path, line: 1, evidence: `${file.bytes.length} bytes, starting ${head}`, detail };
  };
  if (matchesSource) return hit("opaque-binary", "info", "It is Python's compiled copy of a file that was scanned.");
  if (isAppleDouble(file)) {
    const holdsCode = PACKED_CODE.some((signature) => file.bytes.includes(signature, 0, "hex"));
    if (holdsCode) return hit("opaque-binary", "suspicious", "It is a macOS attribute file with a program or an archive in it.");
    if (file.bytes.length <= MAX_ATTRIBUTE_BYTES && /(?:^|\/)\._[^/]*$/.test(file.path))
      return hit("unscanned-file", "info", "It holds a file's macOS attributes; only plain text inside it was read.");
  }
  if (PROGRAM.test(head)) {
    const isDisguised = INNOCENT_NAME.test(file.path);
    return hit(
      "opaque-binary",
      isDisguised ? "critical" : "suspicious",
      isDisguised ? "It is a program named as a document." : "It is compiled code.",
    );
  }
  if (isZip(file) && ((file.bytes[6] ?? 0) & 1) === 1) return hit("opaque-binary", "critical", "It is locked with a password.");
  if (ARCHIVE.test(head)) return hit("opaque-binary", "suspicious", "It is an archive that could not be read whole.");
  if (MEDIA.test(head) && !/\.(?:md|sh|py|[cm]?js|ps1)$/i.test(file.path)) {
    return hit("unscanned-file", "info", "It is an image, a font or other media; only plain text inside it was read.");
  }
  return hit("unscanned-file", "suspicious", "It is neither text nor a known kind of media; only plain text inside it was read.");
}

/**
 * The printable strings of a binary file. They are scanned because a shell will run commands that are surrounded by binary data.
 */
export function stringsIn(file: BundleFile): string {
  const runs = file.bytes.toString("latin1").match(/[ -~\t]{12,}/g) ?? [];
  // Keep single words only for AppleDouble files, where an attribute can be one encoded word. In media files they are noise.
  return (isAppleDouble(file) ? runs : runs.filter((run) => run.includes(" "))).join("\n");
}
