import { invalid } from "../../core/base/errors.js";
import { HOST_FORMS, parseHost } from "../../core/base/host-patterns.js";

/** The hosts that the operator typed, normalised. Throws at the first that is invalid or too wide. */
export async function readTypedHosts(texts: readonly string[] = []): Promise<string[]> {
  const hosts = new Set<string>();
  for (const text of texts.flatMap((each) => each.split(/[,，、]/))) {
    // Suggested commands use this word as a placeholder, so it is not a host.
    const host = text === "HOST" ? undefined : parseHost(text);
    if (host === undefined) throw invalid("invalid_host", `"${text}" is not a host.`, HOST_FORMS);
    if (host.startsWith("*") && (await import("./wildcards.js")).isTooWide(host)) {
      const message = `${host} is a wildcard over a public suffix, under which anyone can get a name.`;
      throw invalid("host_too_wide", message, "Name the service's own domain, such as *.example.com.");
    }
    hosts.add(host);
  }
  return [...hosts];
}
