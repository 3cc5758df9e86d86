import { unzipSync } from "fflate";
import type { BundleFile } from "./bundle.js";

const MAX_ENTRIES = 1000;

/**
 * The files of a zip inside a skill (an Office template is one), named `outer.zip!/inner`.
 * Undefined if it is damaged, locked, or unpacks to more than `maxBytes`.
 */
export function filesInZip(file: BundleFile, maxBytes: number): BundleFile[] | undefined {
  if (((file.bytes[6] ?? 0) & 1) === 1) return undefined;
  let [count, size] = [0, 0];
  const fits = (): boolean => count <= MAX_ENTRIES && size <= maxBytes;
  try {
    const entries = unzipSync(file.bytes, {
      filter: (entry) => {
        count++;
        size += Math.max(entry.originalSize, entry.size);
        return fits() && !entry.name.endsWith("/");
      },
    });
    if (!fits()) return undefined;
    return Object.entries(entries).map(([name, bytes]) => ({
      path: `${file.path}!/${name}`,
      bytes: Buffer.from(bytes),
      executable: false,
    }));
  } catch {
    return undefined;
  }
}
