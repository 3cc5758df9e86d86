export interface Neighbour {
  name: string;
  description: string;
}

/** Two descriptions overlap if their Dice coefficient reaches this. */
const OVERLAP = 0.7;
/** Keeps the work linear even where thousands of descriptions draw on the same few words. */
const MAX_COMPARISONS = 500;

/** Words, and pairs of characters for scripts without spaces. */
function termsOf(text: string): string[] {
  const runs =
    text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+|(?:(?![\p{sc=Han}])[\p{L}\p{N}]){3,}/gu) ?? [];
  const terms = runs.flatMap((run) =>
    /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u.test(run)
      ? [...run].slice(1).map((_, index) => run.slice(index, index + 2))
      : run.replace(/s$/, ""),
  );
  return [...new Set(terms)];
}

interface Term {
  /** The descriptions that contain the term. */
  holders: Indexed[];
  /** The number of the last search whose description had this term. It makes the test for a shared term one comparison. */
  markedBy: number;
}

interface Indexed {
  name: string;
  terms: Term[];
}

/** Gives a function that names a neighbour whose description shares most of its terms with a skill's. */
export function overlapFinder(neighbours: readonly Neighbour[]): (skill: Neighbour) => string | undefined {
  const index = new Map<string, Term>();
  function termOf(word: string): Term {
    const term = index.get(word) ?? { holders: [], markedBy: 0 };
    index.set(word, term);
    return term;
  }
  for (const { name, description } of neighbours) {
    const indexed = { name, terms: termsOf(description).map(termOf) };
    for (const term of indexed.terms) term.holders.push(indexed);
  }
  let search = 0;
  return ({ name, description }) => {
    search++;
    const terms = termsOf(description).map(termOf);
    for (const term of terms) term.markedBy = search;
    // An overlapping description shares at least `leastShared` terms, so a search that skips the `leastShared - 1` commonest
    // still finds it.
    const leastShared = Math.floor((terms.length * OVERLAP) / (2 - OVERLAP));
    const rarest = terms.sort((a, b) => a.holders.length - b.holders.length).slice(0, terms.length - leastShared + 1);
    let comparisons = 0;
    for (const { holders } of rarest) {
      for (const other of holders) {
        if (++comparisons > MAX_COMPARISONS) return undefined;
        let shared = 0;
        for (const term of other.terms) if (term.markedBy === search) shared++;
        if ((2 * shared) / (terms.length + other.terms.length) >= OVERLAP && other.name !== name) return other.name;
      }
    }
    return undefined;
  };
}
