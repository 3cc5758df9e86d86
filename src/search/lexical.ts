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
  counts: Uint8Array;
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
const FIELDS = FIELD_WEIGHTS.length;
const MAX_BODY_LENGTH = 20_000;

/** Gives a function that counts documents' terms, adding new ones to `vocabulary`. */
export function termCounter(vocabulary: Vocabulary): (document: SearchDocument) => CountedDocument {
  const [readLoosely, readExactly] = [termReader(true), termReader(false)];
  return ({ name, description, body }) => {
    const fields = [readLoosely(name), readLoosely(description), readExactly(body.slice(0, MAX_BODY_LENGTH))];
    const slots = new Map<string, number>();
    const counts = new Uint8ClampedArray(fields.reduce((sum, terms) => sum + terms.length, 0) * FIELDS);
    for (const [field, terms] of fields.entries()) {
      for (const term of terms) {
        let slot = slots.get(term);
        if (slot === undefined) {
          slot = slots.size;
          slots.set(term, slot);
        }
        (counts[slot * FIELDS + field] as number)++;
      }
    }
    const terms = new Uint32Array(slots.size);
    for (const [term, slot] of slots) {
      if (!vocabulary.has(term)) vocabulary.set(term, vocabulary.size);
      terms[slot] = vocabulary.get(term) as number;
    }
    return {
      terms,
      counts: new Uint8Array(counts.subarray(0, slots.size * FIELDS)),
      lengths: fields.map(({ length }) => length),
    };
  };
}

/** For each term, from `starts[term]` on: the documents that hold it, and how strongly. */
interface Postings {
  starts: Uint32Array;
  holders: Uint32Array;
  strengths: Float32Array;
}

function invert(documents: readonly CountedDocument[], termCount: number): Postings {
  const starts = new Uint32Array(termCount + 1);
  for (const { terms } of documents)
    for (let slot = 0; slot < terms.length; slot++) (starts[(terms[slot] as number) + 1] as number)++;
  for (let term = 0; term < termCount; term++) (starts[term + 1] as number) += starts[term] as number;
  const next = starts.slice();
  const holders = new Uint32Array(starts[termCount] as number);
  const strengths = new Float32Array(holders.length);
  const averages = FIELD_WEIGHTS.map(
    (_, field) => documents.reduce((sum, { lengths }) => sum + (lengths[field] ?? 0), 0) / documents.length || 1,
  );
  for (const [position, { terms, counts, lengths }] of documents.entries()) {
    const scales = FIELD_WEIGHTS.map(
      (weight, field) => weight / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * (lengths[field] ?? 0)) / (averages[field] ?? 1)),
    );
    for (let slot = 0; slot < terms.length; slot++) {
      let frequency = 0;
      for (let field = 0; field < FIELDS; field++)
        frequency += (counts[slot * FIELDS + field] as number) * (scales[field] as number);
      const at = (next[terms[slot] as number] as number)++;
      holders[at] = position;
      strengths[at] = (frequency * (SATURATION + 1)) / (frequency + SATURATION);
    }
  }
  return { starts, holders, strengths };
}

export function lexicalScorer(documents: readonly CountedDocument[], vocabulary: Vocabulary): Scorer {
  const { starts, holders, strengths } = invert(documents, vocabulary.size);
  return (query) => {
    const scores = new Float32Array(documents.length);
    for (const [term, weight] of queryTerms(query)) {
      const number = vocabulary.get(term);
      // The vocabulary may have grown since, by terms that none of these documents holds.
      if (number === undefined || number + 1 >= starts.length) continue;
      const [from, to] = [starts[number] as number, starts[number + 1] as number];
      const worth = weight * Math.log(1 + (documents.length - (to - from) + 0.5) / (to - from + 0.5));
      for (let at = from; at < to; at++) (scores[holders[at] as number] as number) += worth * (strengths[at] as number);
    }
    return scores;
  };
}
