import { HOST_FORMS, MAX_HOSTS, parseHost, parseHosts } from "../../core/base/host-patterns.js";
import { readNames } from "../../core/base/loose-values.js";
import { type Diagnostic, warningOf } from "./skill.js";

/** A single word, such as `all` or `none`, was not meant as a name. */
const isHost = (text: string): boolean => /[.:]/.test(parseHost(text) ?? "");

/** A fault leaves a host out, so a declaration that can't be read asks for less and never for the whole network. */
export function readHosts(value: unknown, label: string, diagnostics: Diagnostic[]): string[] {
  const written = readNames(value)?.flatMap((item) => item.split(/\s+/));
  if (written === undefined || written.length > MAX_HOSTS) {
    diagnostics.push(warningOf("invalid_host", `${label} must be a list of at most ${MAX_HOSTS} hosts.`, HOST_FORMS));
    return [];
  }
  for (const text of written.filter((each) => !isHost(each))) {
    diagnostics.push(warningOf("invalid_host", `${label} has "${text.slice(0, 100)}", which is not a host.`, HOST_FORMS));
  }
  return parseHosts(written.filter(isHost));
}
