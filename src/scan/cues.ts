// Nearly every line of a skill concerns no rule. Each rule names cue words, one of which all its matches hold; one pass
// finds the cues of all rules at once (Aho-Corasick), and a rule's pattern then reads only the lines with its cues.

import { matchesOf } from "./patterns.js";

interface Automaton {
  /** The column of each UTF-16 code unit; 0 for those in no cue. */
  columns: Uint16Array;
  width: number;
  next: Uint16Array;
  /** For each state, the owners of the cues that end there. */
  owners: (number[] | undefined)[];
}

function compile(lists: readonly (readonly string[])[]): Automaton {
  const columns = new Uint16Array(0x10000);
  const letters = lists.flat().join("");
  let width = 1;
  for (const letter of new Set(letters)) {
    columns[letter.toUpperCase().charCodeAt(0)] = width;
    columns[letter.charCodeAt(0)] = width++;
  }
  const next = new Uint16Array((letters.length + 1) * width);
  const owners: Automaton["owners"] = [undefined];
  lists.forEach((cues, owner) => {
    for (const cue of cues) {
      let state = 0;
      for (const letter of cue) {
        const cell = state * width + (columns[letter.charCodeAt(0)] ?? 0);
        next[cell] ||= owners.push(undefined) - 1;
        state = next[cell] ?? 0;
      }
      owners[state] = [...(owners[state] ?? []), owner];
    }
  });
  const queue = [{ state: 0, fallback: 0 }];
  for (const { state, fallback } of queue) {
    if (owners[fallback]) owners[state] = [...(owners[state] ?? []), ...owners[fallback]];
    for (let column = 1; column < width; column++) {
      const child = next[state * width + column] ?? 0;
      const inherited = state === 0 ? 0 : (next[fallback * width + column] ?? 0);
      if (child === 0) next[state * width + column] = inherited;
      else queue.push({ state: child, fallback: inherited });
    }
  }
  return { columns, width, next, owners };
}

/** Makes a function that tells, for each owner of lower-case cues, where in a text its cues end. Letter case is ignored. */
export function cueFinder<Owner extends { cues: readonly string[] }>(
  all: readonly Owner[],
): (text: string) => Map<Owner, number[]> {
  const { columns, width, next, owners } = compile(all.map(({ cues }) => cues));
  return (text) => {
    const found = new Map<Owner, number[]>();
    for (let at = 0, state = 0; at < text.length; at++) {
      state = next[state * width + (columns[text.charCodeAt(at)] as number)] as number;
      const ending = owners[state];
      if (ending === undefined) continue;
      for (const index of ending) {
        const owner = all[index] as Owner;
        if (found.get(owner)?.push(at) === undefined) found.set(owner, [at]);
      }
    }
    return found;
  };
}

/** The matches of a global pattern on the lines that hold the given offsets. Each line is read once. */
export function matchesOnLines(global: RegExp, text: string, offsets: readonly number[] = []): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  let end = -1;
  for (const offset of offsets) {
    if (offset <= end) continue;
    const start = text.lastIndexOf("\n", offset) + 1;
    end = text.indexOf("\n", offset);
    if (end < 0) end = text.length;
    for (const match of matchesOf(global, text.slice(start, end))) {
      match.index += start;
      matches.push(match);
    }
  }
  return matches;
}

/** Like `matchesOf`, for one pattern with its cues. */
export function cuedSearch(cues: readonly string[], global: RegExp): (text: string) => RegExpExecArray[] {
  const owner = { cues };
  const findCues = cueFinder([owner]);
  return (text) => matchesOnLines(global, text, findCues(text).get(owner));
}

/** Cues written compactly, with commas between them. */
export function cues(list: string): string[] {
  return list.split(",");
}
