// BM25F over a name, a description and a body.
import { queryTerms, termReader } from "./terms.js";

export interface SearchDocument {
  name: string;
  description: string;
  body: string;
}

/** A document's terms, by their numbers in a vocabulary. */
export interface CountedDocument {
  terms: Uint32Array;
  /** For each term, how often it is in each of the three fields. */
  counts: Uint8ClampedArray;
  lengths: number[];
}

export type Vocabulary = Map<string, number>;

/** Each document's score for a request, in the order that they were given. 0 is no match. */
export type Scorer = (query: string) => Float32Array;

/** The usual BM25 constants. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;
/** Name, description, body. The description is written to be matched; the body mentions much else. */
const FIELD_WEIGHTS = [2, 1, 0.25];
const MAX_BODY_LENGTH = 20_000;

/** Gives a function that counts documents' terms, adding new ones to `vocabulary`. */
export function termCounter(vocabulary: Vocabulary): (document: SearchDocument) => CountedDocument {
  function numberOf(term: string): number {
    if (!vocabulary.has(term)) vocabulary.set(term, vocabulary.size);
    return vocabulary.get(term) as number;
  }
  const readLoosely = termReader(true, numberOf);
  const readExactly = termReader(false, numberOf);
  return ({ name, description, body }) => {
    const fields = [readLoosely(name), readLoosely(description), readExactly(body.slice(0, MAX_BODY_LENGTH))];
    const slots = new Map<number, number>();
    const counts: number[] = [];
    for (const [field, terms] of fields.entries()) {
      for (const term of terms) {
        let slot = slots.get(term);
        if (slot === undefined) {
          slot = counts.length;
          slots.set(term, slot);
          counts.push(0, 0, 0);
        }
        (counts[slot + field] as number)++;
      }
    }
    return {
      terms: new Uint32Array([...slots.keys()]),
      counts: new Uint8ClampedArray(counts),
      lengths: fields.map(({ length }) => length),
    };
  };
}

/** An inverted index. A term's entries start at `starts[term]`: the documents that contain it, and its weight in each. */
interface Postings {
  starts: Uint32Array;
  holders: Uint32Array;
  strengths: Float32Array;
}

function tally(tallies: Uint32Array, terms: Uint32Array): void {
  for (let slot = 0; slot < terms.length; slot++) (tallies[terms[slot] as number] as number)++;
}

/** Adds a document to each of its terms' posting lists, which fill from the end. `scales` weigh its three fields. */
function post(
  { starts, holders, strengths }: Postings,
  position: number,
  { terms, counts }: CountedDocument,
  scales: number[],
): void {
  const [ofName = 0, ofDescription = 0, ofBody = 0] = scales;
  for (let slot = 0, count = 0; slot < terms.length; slot++, count += 3) {
    const frequency =
      (counts[count] as number) * ofName + (counts[count + 1] as number) * ofDescription + (counts[count + 2] as number) * ofBody;
    const at = --(starts[terms[slot] as number] as number);
    holders[at] = position;
    strengths[at] = (frequency * (SATURATION + 1)) / (frequency + SATURATION);
  }
}

function invert(documents: readonly CountedDocument[], termCount: number): Postings {
  const starts = new Uint32Array(termCount + 1);
  for (const { terms } of documents) tally(starts, terms);
  for (let term = 0; term < termCount; term++) (starts[term + 1] as number) += starts[term] as number;
  const size = starts[termCount] as number;
  const postings = { starts, holders: new Uint32Array(size), strengths: new Float32Array(size) };
  const averages = FIELD_WEIGHTS.map(
    (_, field) => documents.reduce((sum, { lengths }) => sum + (lengths[field] ?? 0), 0) / documents.length || 1,
  );
  for (const [position, document] of documents.entries()) {
    const scales = FIELD_WEIGHTS.map(
      (weight, field) => weight / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * (document.lengths[field] ?? 0)) / (averages[field] ?? 1)),
    );
    post(postings, position, document, scales);
  }
  return postings;
}

function addMatches(scores: Float32Array, { starts, holders, strengths }: Postings, term: number, weight: number): void {
  const from = starts[term] as number;
  const to = starts[term + 1] as number;
  const worth = weight * Math.log(1 + (scores.length - (to - from) + 0.5) / (to - from + 0.5));
  for (let at = from; at < to; at++) (scores[holders[at] as number] as number) += worth * (strengths[at] as number);
}

export function lexicalScorer(documents: readonly CountedDocument[], vocabulary: Vocabulary): Scorer {
  // Record the size now: terms added to the vocabulary later are in none of these documents, and have no postings.
  const termCount = vocabulary.size;
  const postings = invert(documents, termCount);
  return (query) => {
    const scores = new Float32Array(documents.length);
    for (const [term, weight] of queryTerms(query)) {
      const number = vocabulary.get(term) ?? termCount;
      if (number < termCount) addMatches(scores, postings, number, weight);
    }
    return scores;
  };
}
