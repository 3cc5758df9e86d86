// Almost no line of a skill matches any rule. So each rule lists cue words, one of which is in every match. One pass finds the
// cues of all rules (Aho-Corasick), and a rule's pattern then runs only on the lines with its cues.

import { addToGroup } from "../../core/base/records.js";
import { matchesOf } from "./patterns.js";

interface Automaton {
  /** The next state, at `state * 256 + byte`. */
  next: Uint16Array;
  /** For each state, the owners of the cues that end there. */
  owners: number[][];
  accepts: Uint8Array;
}

/** The low byte of each character. Two Chinese words may collide, which only costs a needless look at a line. */
function lowBytes(text: string): Buffer {
  return Buffer.from(text, "latin1");
}

const UPPER_A = 65;
const LOWER_A = 97;
const LETTERS = 26;

function compile(lists: readonly (readonly string[])[]): Automaton {
  const next = new Uint16Array((lists.flat().join("").length + 1) * 256);
  const owners: number[][] = [[]];
  const children: [byte: number, state: number][][] = [[]];
  lists.forEach((list, owner) => {
    for (const cue of list) {
      let state = 0;
      for (const written of lowBytes(cue)) {
        const byte = written >= UPPER_A && written < UPPER_A + LETTERS ? written - UPPER_A + LOWER_A : written;
        const known = children[state]?.find(([edge]) => edge === byte)?.[1];
        if (known === undefined) children[state]?.push([byte, owners.push([]) - 1]);
        state = known ?? children.push([]) - 1;
      }
      owners[state]?.push(owner);
    }
  });
  const queue = [{ state: 0, fallback: 0 }];
  for (const { state, fallback } of queue) {
    const row = state * 256;
    next.copyWithin(row, fallback * 256, fallback * 256 + 256);
    owners[state]?.push(...(owners[fallback] ?? []));
    for (const [byte, child] of children[state] ?? []) {
      queue.push({ state: child, fallback: next[row + byte] ?? 0 });
      next[row + byte] = child;
    }
    next.copyWithin(row + UPPER_A, row + LOWER_A, row + LOWER_A + LETTERS);
  }
  return { next, owners, accepts: Uint8Array.from(owners, ({ length }) => Math.min(length, 1)) };
}

/** A flat list of pairs: the offset at which a cue ends, and the state there. */
function run(next: Uint16Array, accepts: Uint8Array, bytes: Buffer): number[] {
  const endings: number[] = [];
  for (let at = 0, state = 0, length = bytes.length; at < length; at++) {
    state = next[(state << 8) | (bytes[at] as number)] as number;
    if (accepts[state] === 1) endings.push(at, state);
  }
  return endings;
}

/**
 * Returns a function that searches a text, and maps each owner (such as a rule) to the offsets at which its cues end. Letter case
 * is ignored.
 */
export function cueFinder<Owner extends { cues: readonly string[] }>(
  all: readonly Owner[],
): (text: string) => Map<Owner, number[]> {
  const { next, owners, accepts } = compile(all.map(({ cues }) => cues));
  return (text) => {
    const found = new Map<Owner, number[]>();
    const endings = run(next, accepts, lowBytes(text));
    for (let pair = 0; pair < endings.length; pair += 2) {
      const at = endings[pair] as number;
      for (const index of owners[endings[pair + 1] as number] ?? []) {
        addToGroup(found, all[index] as Owner, at);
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

/** Returns a search like `matchesOf` that runs the pattern only on lines that contain a cue. */
export function cuedSearch(cues: readonly string[], global: RegExp): (text: string) => RegExpExecArray[] {
  const owner = { cues };
  const findCues = cueFinder([owner]);
  return (text) => matchesOnLines(global, text, findCues(text).get(owner));
}

/** Cues written compactly, with commas between them. */
export function cues(list: string): string[] {
  return list.split(",");
}
