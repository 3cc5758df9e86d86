import fs from "node:fs";
import path from "node:path";
import v8 from "node:v8";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { sha256 } from "../../core/base/digest.js";
import { errnoOf, SkillmoatError } from "../../core/base/errors.js";
import { containedPath, readText } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { splitFrontmatter } from "../format/frontmatter.js";
import { descriptionForModel, isSameRevision, type Skill } from "../format/skill.js";
import {
  type CountedDocument,
  lexicalScorer,
  type Scorer,
  type SearchDocument,
  termCounter,
  type Vocabulary,
} from "./lexical.js";

type Entry = CountedDocument & Pick<Skill, "filePath" | "stamp" | "name">;

interface SavedIndex {
  identity: string;
  terms: string[];
  entries: Entry[];
  /** How many entries were replaced or dropped since the vocabulary was last rebuilt. */
  churn: number;
}

const INDEX_FORMAT = 1;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** The index is saved this long after a change, or when the process ends, so that saving never delays a search result. */
const SAVE_DELAY_MS = 5000;
/** The vocabulary only grows, so it is rebuilt once the number of removed entries exceeds the current ones by this much. */
const MAX_EXTRA_CHURN = 1000;

/** The searchable text of a skill. A typed skill's inputs count as part of the body. */
export function skillDocument(skill: Skill): SearchDocument {
  const inputs = Object.entries(skill.manifest?.inputs ?? {}).map(([name, field]) => `${name} ${field.description ?? ""}`);
  return {
    name: skill.name,
    description: descriptionForModel(skill),
    body: [...inputs, splitFrontmatter(instructionsOf(skill)).body].join("\n"),
  };
}

function instructionsOf({ remoteText, baseDir, instructionsFile }: Skill): string {
  try {
    return remoteText ?? (instructionsFile ? readText(containedPath(baseDir, instructionsFile), MAX_FILE_BYTES) : "");
  } catch (error) {
    // The skill changed after it was loaded. It is still found by name and description, and the next load reports the problem.
    if (error instanceof SkillmoatError || errnoOf(error) !== undefined) return "";
    throw error;
  }
}

/** The index that every session of this workspace shares. */
export function skillIndex(context: Context): SkillIndex {
  const { locations, workspaceDir } = context;
  return context.shared(
    `search:${workspaceDir}`,
    () => new SkillIndex(path.join(locations.cacheDir, `search-${sha256(workspaceDir).slice(0, 16)}.bin`)),
  );
}

/**
 * Each skill's term counts, kept between processes. Errors reading or writing the file are ignored, since they only cost time.
 */
class SkillIndex {
  readonly #file: string;
  // This file's ctime identifies the build, since another build may split the same text into different terms.
  readonly #identity = `${INDEX_FORMAT}:${fs.statSync(import.meta.filename).ctimeMs}`;
  readonly #scorers = new WeakMap<readonly Skill[], Scorer>();
  readonly #vocabulary: Vocabulary;
  readonly #entries: Map<string, Entry>;
  #churn: number;
  #saving: NodeJS.Timeout | undefined;

  constructor(file: string) {
    this.#file = file;
    const { terms = [], entries = [], churn = 0 } = readIndex(file, this.#identity) ?? {};
    this.#vocabulary = new Map(terms.map((term, number) => [term, number]));
    this.#entries = new Map(entries.map((entry) => [entry.filePath, entry]));
    this.#churn = churn;
  }

  /** Scores `candidates`, reading only those that changed. Entries of skills that are not in `loaded` are dropped. */
  scorerFor(candidates: readonly Skill[], loaded: readonly Skill[]): Scorer {
    const scorer = this.#scorers.get(candidates) ?? lexicalScorer(this.#update(candidates, loaded), this.#vocabulary);
    this.#scorers.set(candidates, scorer);
    return scorer;
  }

  close(): void {
    if (this.#saving === undefined) return;
    clearTimeout(this.#saving);
    this.#saving = undefined;
    const saved: SavedIndex = {
      identity: this.#identity,
      terms: [...this.#vocabulary.keys()],
      entries: [...this.#entries.values()],
      churn: this.#churn,
    };
    try {
      writeAtomically(this.#file, v8.serialize(saved), { durable: false });
    } catch (error) {
      if (errnoOf(error) === undefined) throw error;
    }
  }

  #update(candidates: readonly Skill[], loaded: readonly Skill[]): Entry[] {
    const present = new Set(loaded.map(({ filePath }) => filePath));
    for (const file of this.#entries.keys()) if (!present.has(file)) this.#replace(file, undefined);
    const count = termCounter(this.#vocabulary);
    return candidates.map((skill) => {
      const { filePath, stamp, name } = skill;
      const known = this.#entries.get(filePath);
      if (known?.name === name && isSameRevision(skill, known)) return known;
      const entry = { ...count(skillDocument(skill)), filePath, stamp, name };
      if (stamp !== undefined) this.#replace(filePath, entry);
      return entry;
    });
  }

  #replace(file: string, entry: Entry | undefined): void {
    if (this.#entries.delete(file)) this.#churn++;
    if (entry !== undefined) this.#entries.set(file, entry);
    this.#saving ??= setTimeout(() => this.close(), SAVE_DELAY_MS).unref();
  }
}

function readIndex(file: string, identity: string): SavedIndex | undefined {
  try {
    const saved = v8.deserialize(fs.readFileSync(file)) as SavedIndex;
    const isSound = saved.entries.every(({ terms, counts, lengths }) => counts.length === terms.length * lengths.length);
    return saved.identity === identity && isSound && saved.churn <= saved.entries.length + MAX_EXTRA_CHURN ? saved : undefined;
  } catch {
    return undefined;
  }
}
