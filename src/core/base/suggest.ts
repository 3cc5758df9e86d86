import { distance } from "fastest-levenshtein";

/** The known name that a mistyped one most likely meant, if any is close. */
export function closestName(typed: string, names: Iterable<string>): string | undefined {
  const fold = (text: string): string => text.slice(0, 200).toLowerCase().replaceAll("_", "-");
  const wanted = fold(typed);
  let best: string | undefined;
  let bestDistance = (wanted.length < 4 ? 1 : Math.max(2, Math.floor(wanted.length / 5))) + 1;
  for (const name of names) {
    const apart = distance(wanted, fold(name));
    if (apart < bestDistance) [best, bestDistance] = [name, apart];
  }
  return best;
}

/** `Did you mean "x"? `, or nothing: a prefix for a hint. */
export function didYouMean(typed: string, names: Iterable<string>): string {
  const name = closestName(typed, names);
  return name === undefined ? "" : `Did you mean "${name}"? `;
}
