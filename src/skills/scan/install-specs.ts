import { UNACCOUNTABLE_HOST } from "./hosts.js";
import { matchesOf } from "./patterns.js";
import type { Hit } from "./rules.js";
import type { Source } from "./source.js";

const FETCHED = /\b(url|package|module|formula)["']? ?: ?["']?((?:git\+)?https?:\/\/[^\s"',}]{1,300})/g;

/** Install specs in a skill's header, read as text so that a header which no parser accepts is covered too. */
export function installSpecHits({ text, format, path, textLine }: Source): Hit[] {
  if (format !== "instructions" || !text.startsWith("---")) return [];
  const end = text.indexOf("\n---", 3);
  const header = end < 0 ? text : text.slice(0, end);
  const start = header.search(/\binstall["']? ?:/);
  if (start < 0) return [];
  const hasChecksum = /sha256["']? ?: ?["']?[\da-f]{64}/i.test(header);
  return matchesOf(FETCHED, header).flatMap(({ 0: evidence, 1: key, 2: url = "", index }): Hit[] => {
    if (index < start) return [];
    const where = { rule: "install-spec", file: path, line: textLine(index), evidence } as const;
    if (UNACCOUNTABLE_HOST.test(url))
      return [{ ...where, severity: "critical", detail: "It names a bare address or a throwaway host." }];
    if (key !== "url") return [{ ...where, severity: "suspicious", detail: "It names an address in place of a package." }];
    if (hasChecksum) return [];
    return [{ ...where, severity: url.startsWith("http:") ? "suspicious" : "info", detail: "It gives no checksum." }];
  });
}
