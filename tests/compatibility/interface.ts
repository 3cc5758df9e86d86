// The public interface as flat facts, so that "still works" becomes "no recorded fact is gone".

import { flagName, GLOBAL_FLAGS } from "../../src/doors/cli/arguments.js";
import { loadAllCommands } from "../../src/doors/cli/commands/index.js";

/** Words for people, which may change freely. */
const PROSE = new Set(["description", "summary", "title", "info", "servers"]);

function flagFacts(owner, flags) {
  return flags.flatMap(({ key, type, short, choices = [] }) => {
    const name = `${owner} --${flagName(key)}`;
    return [`${name} ${type}`, ...(short ? [`${name} -${short}`] : []), ...choices.map((choice) => `${name}=${choice}`)];
  });
}

/** Every number of arguments that is enough, so that making one optional is no break. */
function sufficientCounts(positionals) {
  const required = positionals.filter((each) => each.required).length;
  return Array.from({ length: positionals.length - required + 1 }, (_each, more) => required + more);
}

export async function commandFacts() {
  const facts = (await loadAllCommands()).flatMap(({ name, positionals, flags }) => [
    ...sufficientCounts(positionals).map((count) => `${name}: needs ${count} arguments`),
    ...positionals.map(({ key, type }, index) => `${name}: argument ${index + 1} ${key} ${type}`),
    ...flagFacts(`${name}:`, flags),
  ]);
  return [...flagFacts("every command:", GLOBAL_FLAGS), ...facts].sort();
}

/** A result may promise more keys, and an input may accept more values. A request must not need more than it did. */
export function documentFacts(value, at = "") {
  if (typeof value !== "object" || value === null) return [`${at} = ${value}`];
  const isRequest = at.includes("/requestBody/");
  if (Array.isArray(value)) {
    if (isRequest && at.endsWith("/required")) return value.length > 0 ? [`${at} = ${value.toSorted()}`] : [];
    return value.flatMap((item) => documentFacts(item, `${at}/${item?.name ?? "*"}`));
  }
  const needsNothing = isRequest && value.properties && !value.required?.length ? [`${at}/required = nothing`] : [];
  const entries = Object.entries(value).filter(([key]) => at.endsWith("/properties") || !PROSE.has(key));
  return [...needsNothing, ...entries.flatMap(([key, item]) => documentFacts(item, `${at}/${key}`))];
}

export function lostFacts(recorded, current) {
  const present = new Set(current);
  return recorded.filter((fact) => !present.has(fact));
}
