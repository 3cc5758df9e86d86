import { stemmer } from "stemmer";

/** Function words, and the courtesies that people wrap a request in. */
const STOP_WORDS = new Set(
  `a about above after again all also am an and any anything are as at be because been before being below between both but by
  can could d did do does doing don during each few for from further had has have having he her here hers him his how i if in
  into is it its itself just ll m may me might more most much must my myself no nor not now of off on once only or other our ours
  over own re s same shall she should so some something such t than that the their theirs them then there these they this those
  through to too under until upon us ve very was we were what when where whether which while who whom whose why will with would
  you your yours hello hey hi please kindly thank thanks want wanted like need help give tell let know able really`.split(/\s+/),
);

/** Words that fit almost any request. Few descriptions use them, so weighting by rarity would mistake them for the topic. */
const VAGUE_STEMS = new Set(
  `get make take use find look show see go come put try ask say think check provide offer suggest assist start keep work
  information detail thing way kind type lot one two new good best great specific particular certain different various
  possible available current currently right well even still many every based related including regarding interested`
    .split(/\s+/)
    .map((word) => stemmer(word)),
);

const GRAM_LENGTH = 4;
const MAX_WORD_LENGTH = 40;

/** The words of a text in any script that uses spaces, lower-cased. `camelCase` counts as its parts and as a whole. */
export function wordsIn(run: string): string[] {
  if (run.length > MAX_WORD_LENGTH) return [];
  const whole = run.toLowerCase();
  const parts = whole === run ? [] : run.split(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u);
  const words = parts.length > 1 ? [whole, ...parts.map((part) => part.toLowerCase())] : [whole];
  return words.map((word) => word.normalize("NFD").replace(/[\u0300-\u036f]/g, ""));
}

export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word);
}

export function isVague(stem: string): boolean {
  return VAGUE_STEMS.has(stem);
}

export function stemOf(word: string): string {
  return stemmer(word);
}

/** A word's character n-grams, which still match despite a typo, words run together, or a suffix that stemming misses. */
export function gramsOf(word: string): string[] {
  const marked = `^${word}`;
  return Array.from(
    { length: Math.max(0, marked.length - GRAM_LENGTH + 1) },
    (_, at) => `#${marked.slice(at, at + GRAM_LENGTH)}`,
  );
}
