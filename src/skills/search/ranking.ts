import { lexicalScorer, type SearchDocument, termCounter, type Vocabulary } from "./lexical.js";

export interface Ranked<Item> {
  item: Item;
  score: number;
}

/** The semantic score dominates, and the lexical score breaks near ties. */
const SEMANTIC_SHARE = 0.8;

/** The best `limit` items that match at all. Of equal scores, the earlier item comes first. */
export function bestFirst<Item>(items: readonly Item[], scores: Float32Array, limit: number): Ranked<Item>[] {
  const scoreAt = (position: number | undefined): number => scores[position ?? -1] ?? 0;
  const best: number[] = [];
  let toBeat = 0;
  for (let position = 0; position < scores.length; position++) {
    const score = scores[position] as number;
    if (score <= toBeat) continue;
    best.splice(best.findLastIndex((other) => scoreAt(other) >= score) + 1, 0, position);
    if (best.length > limit) best.pop();
    if (best.length === limit) toBeat = scoreAt(best.at(-1));
  }
  return best.map((position) => ({ item: items[position] as Item, score: Number(scoreAt(position).toPrecision(4)) }));
}

/**
 * A weighted sum of the lexical and semantic scores, each scaled to 0..1. Unlike rank fusion, it preserves the gaps between
 * scores.
 */
export function fuse(lexical: Float32Array, similarities: Float32Array): Float32Array {
  let mostLexical = 0;
  let least = Infinity;
  let most = -Infinity;
  for (let position = 0; position < lexical.length; position++) {
    mostLexical = Math.max(mostLexical, lexical[position] as number);
    least = Math.min(least, similarities[position] as number);
    most = Math.max(most, similarities[position] as number);
  }
  return lexical.map((score, position) => {
    const semantic = most > least ? ((similarities[position] as number) - least) / (most - least) : 1;
    return SEMANTIC_SHARE * semantic + (1 - SEMANTIC_SHARE) * (score / (mostLexical || 1));
  });
}

/** Ranks given documents by their words, as `skills match` does, with no index on disk. */
export function documentRanker<Document extends SearchDocument>(
  documents: readonly Document[],
): (query: string, limit: number) => Ranked<Document>[] {
  const vocabulary: Vocabulary = new Map();
  const scorer = lexicalScorer(documents.map(termCounter(vocabulary)), vocabulary);
  return (query, limit) => bestFirst(documents, scorer(query), limit);
}
