import { invalid } from "../core/base/errors.js";
import { type CountedDocument, lexicalScorer, type Scorer, termCounter, type Vocabulary } from "../skills/search/lexical.js";
import { bestFirst, type Ranked } from "../skills/search/ranking.js";
import { queryTerms } from "../skills/search/terms.js";
import type { Catalog, Listed } from "./catalog.js";

export type Search = (catalog: Catalog, query: string, limit: number) => Ranked<Listed>[];

/** `slugs` and `documents` are in the same order as `catalog.listed`. */
interface Index {
  catalog?: Catalog;
  slugs: string[];
  documents: CountedDocument[];
  scorer: Scorer;
}

const MAX_QUERY_LENGTH = 500;
/**
 * The lowest score that counts, as a fraction of one word's weight. Below it, a skill shares only a few letters with the query.
 */
const MIN_SHARED_WEIGHT = 0.3;
const EXACT_SLUG_SCORE = 1000;
const SLUG_PREFIX_SCORE = 1;

/** Ranks skills by name and description, as `skills match` does. A skill's text is read again only for a new version. */
export function createSearch(): Search {
  const vocabulary: Vocabulary = new Map();
  const count = termCounter(vocabulary);
  const counted = new Map<string, { version: string; document: CountedDocument }>();
  let index: Index = { slugs: [], documents: [], scorer: lexicalScorer([], vocabulary) };

  function documentOf({ latest: { slug, version, displayName, summary } }: Listed): CountedDocument {
    const known = counted.get(slug);
    if (known?.version === version) return known.document;
    const document = count({ name: `${slug} ${displayName}`, description: summary, body: "" });
    counted.set(slug, { version, document });
    return document;
  }

  function refresh(catalog: Catalog): void {
    const documents = catalog.listed.map(documentOf);
    const isSame = documents.length === index.documents.length && documents.every((each, at) => each === index.documents[at]);
    const slugs = catalog.listed.map(({ skill }) => skill.slug);
    index = { catalog, slugs, documents, scorer: isSame ? index.scorer : lexicalScorer(documents, vocabulary) };
  }

  function sharesEnough({ terms }: CountedDocument, wanted: Map<string, number>): boolean {
    let shared = 0;
    for (const [term, weight] of wanted) {
      if (terms.includes(vocabulary.get(term) ?? -1)) shared += weight;
      if (shared >= MIN_SHARED_WEIGHT) return true;
    }
    return false;
  }

  return (catalog, query, limit) => {
    if (query.length > MAX_QUERY_LENGTH)
      throw invalid("query_too_long", `A query has at most ${MAX_QUERY_LENGTH} characters.`, "Shorten it.");
    if (index.catalog !== catalog) refresh(catalog);
    const scores = index.scorer(query);
    const wanted = queryTerms(query);
    const typed = query.toLowerCase();
    if (/^[a-z0-9-]+$/.test(typed)) {
      index.slugs.forEach((slug, at) => {
        if (slug.startsWith(typed)) scores[at] = (scores[at] ?? 0) + (slug === typed ? EXACT_SLUG_SCORE : SLUG_PREFIX_SCORE);
      });
    }
    return bestFirst(catalog.listed, scores, limit).filter(
      ({ item }) => item.skill.slug.startsWith(typed) || sharesEnough(documentOf(item), wanted),
    );
  };
}
