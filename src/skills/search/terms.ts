// Turns documents and requests into the terms that the index matches.
import { pairsOf, simplify, splitWords, withoutFillers } from "./chinese.js";
import { gramsOf, isStopWord, isVague, stemOf, wordsIn } from "./english.js";
import { conceptsIn, conceptsOfStem } from "./glossary.js";

const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー";
const RUNS = new RegExp(`[${UNSPACED}]+|[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED}]]+`, "gv");
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");

/** The weights of inexact matches, relative to 1 for the exact word. */
const PARTIAL_WEIGHT = 0.5;
const VAGUE_WEIGHT = 0.4;
const SYNONYM_WEIGHT = 0.3;
const CHARACTER_WEIGHT = 0.25;
const TRANSLATION_WEIGHT = 0.9;

function runsIn(text: string): string[] {
  // Matching Unicode classes is several times slower, and most text is ASCII.
  return (/[^\0-\x7f]/.test(text) ? text.normalize("NFKC").match(RUNS) : text.match(/[A-Za-z0-9]+/g)) ?? [];
}

function termsOf(run: string, loose: boolean): string[] {
  if (!IS_UNSPACED.test(run)) {
    const words = wordsIn(run).filter((word) => !isStopWord(word));
    return words.flatMap((word) => (loose ? [stemOf(word), ...gramsOf(word)] : stemOf(word)));
  }
  const simple = simplify(run);
  return loose || simple.length === 1 ? [...pairsOf(simple), ...simple] : pairsOf(simple);
}

/** Returns a function that converts a text to term numbers, with a cache of words. `loose` adds terms for parts of words. */
export function termReader(loose: boolean, numberOf: (term: string) => number): (text: string) => number[] {
  const known = new Map<string, number[]>();
  function learn(run: string): number[] {
    const numbers = termsOf(run, loose).map(numberOf);
    if (!IS_UNSPACED.test(run)) known.set(run, numbers);
    return numbers;
  }
  return (text) => {
    const terms: number[] = [];
    for (const run of runsIn(text)) for (const term of known.get(run) ?? learn(run)) terms.push(term);
    return terms;
  };
}

/** A request's terms, each with how much a match of it is worth. */
export function queryTerms(query: string): Map<string, number> {
  const weights = new Map<string, number>();
  const add = (terms: Iterable<string>, weight: number): void => {
    for (const term of terms) weights.set(term, Math.max(weight, weights.get(term) ?? 0));
  };
  const addShared = (terms: string[], weight: number): void => add(terms, weight / terms.length);

  function addWord(word: string): void {
    if (isStopWord(word)) return;
    const stem = stemOf(word);
    const weight = isVague(stem) ? VAGUE_WEIGHT : 1;
    add([stem], weight);
    addShared(gramsOf(word), weight * PARTIAL_WEIGHT);
    for (const { chinese, english } of conceptsOfStem(stem)) {
      addShared(pairsOf(chinese[0] ?? ""), weight * TRANSLATION_WEIGHT);
      add(english, weight * SYNONYM_WEIGHT);
    }
  }

  function addUnspaced(run: string): void {
    for (const stretch of withoutFillers(run)) {
      add(stretch, CHARACTER_WEIGHT);
      add(pairsOf(stretch), PARTIAL_WEIGHT);
      add(splitWords(stretch).flatMap(pairsOf), 1);
    }
    for (const { chinese, english } of conceptsIn(run)) {
      addShared(pairsOf(chinese[0] ?? ""), TRANSLATION_WEIGHT);
      add(english, TRANSLATION_WEIGHT / Math.sqrt(english.length));
    }
  }

  for (const run of runsIn(query)) {
    if (IS_UNSPACED.test(run)) addUnspaced(simplify(run));
    else for (const word of wordsIn(run)) addWord(word);
  }
  return weights;
}
