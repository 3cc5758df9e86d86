import { distance } from "fastest-levenshtein";
import { english, msg, type Text } from "./message.js";

/** The known name that a mistyped one most likely meant, if any is close. */
export function closestName(typed: string, names: Iterable<string>): string | undefined {
  const fold = (text: string): string => text.slice(0, 200).toLowerCase().replaceAll("_", "-");
  const wanted = fold(typed);
  let best: string | undefined;
  let bestDistance = (wanted.length < 4 ? 1 : Math.max(2, Math.floor(wanted.length / 5))) + 1;
  for (const name of names) {
    const apart = distance(wanted, fold(name));
    if (apart < bestDistance) {
      best = name;
      bestDistance = apart;
    }
  }
  return best;
}

/** `Did you mean "x"? `, or nothing: a prefix for a hint. */
export function didYouMean(typed: string, names: Iterable<string>): string {
  return english(suggestion(typed, names));
}

/** `didYouMean` as a value of a message. */
export function suggestion(typed: string, names: Iterable<string>): Text {
  const name = closestName(typed, names);
  return name === undefined ? "" : msg`Did you mean "${name}"? `;
}
