import path from "node:path";
import { sha256 } from "../../core/base/digest.js";
import { failure, type SkillmoatError, toSkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { Store } from "../../core/store/store.js";
import type { Skill } from "../format/skill.js";
import { descriptionForModel } from "../format/skill.js";
import { type EmbeddingsEndpoint, embed } from "./embeddings.js";

/** Some services, such as Qwen's, accept at most this many texts in one request. */
const BATCH_SIZE = 10;
/** After a failure, searches don't wait for the endpoint again for this long. */
const RETRY_AFTER_MS = 30_000;
const MAX_CACHED_VECTORS = 100_000;
const VECTOR_TABLE = "CREATE TABLE vectors (digest TEXT PRIMARY KEY, vector BLOB NOT NULL) STRICT";

/** What a process remembers about one endpoint and model. */
interface Memory {
  vectors: WeakMap<readonly Skill[], Promise<Float32Array[]>>;
  outage?: { error: SkillmoatError; until: number };
}

function textOf(skill: Skill): string {
  return `${skill.name.replace(/(?<=\p{Ll})(?=\p{Lu})|[-_]+/gu, " ")}: ${descriptionForModel(skill)}`;
}

async function inBatches<Item>(items: Item[], work: (batch: Item[], done: number) => Promise<void>): Promise<void> {
  for (let at = 0; at < items.length; at += BATCH_SIZE)
    await work(items.slice(at, at + BATCH_SIZE), Math.min(at + BATCH_SIZE, items.length));
}

/** Embeds only the texts that are not cached. Each batch is saved at once, so an interrupted run keeps its progress. */
async function skillVectors(
  context: Context,
  endpoint: EmbeddingsEndpoint,
  skills: readonly Skill[],
  size: number,
): Promise<Float32Array[]> {
  const cache = context.shared(
    "vector-cache",
    () => new Store(path.join(context.locations.cacheDir, "vectors.db"), [VECTOR_TABLE]),
  );
  const entries = skills.map((skill) => {
    const text = textOf(skill);
    // The vector size distinguishes two models that a server has offered under one name.
    const digest = sha256(JSON.stringify([endpoint.baseUrl, endpoint.model, size, text]));
    const bytes = cache.get<{ vector: Buffer }>("SELECT vector FROM vectors WHERE digest = ?", digest)?.vector;
    return { text, digest, vector: bytes && (new Float32Array(new Uint8Array(bytes).buffer) as Float32Array | undefined) };
  });
  const missing = entries.filter(({ vector }) => vector === undefined);
  await inBatches(missing, async (batch, done) => {
    // Not cancellable, since other sessions may be waiting for the same vectors.
    const vectors = await embed(
      endpoint,
      batch.map(({ text }) => text),
    );
    cache.transaction(() => {
      for (const [position, entry] of batch.entries()) {
        entry.vector = vectors[position] as Float32Array;
        cache.run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", entry.digest, new Uint8Array(entry.vector.buffer));
      }
      cache.run("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", MAX_CACHED_VECTORS);
    });
    context.interaction.progress?.("Embedding skills", done, missing.length);
  });
  return entries.map(({ vector }) => vector as Float32Array);
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/**
 * Returns a function from an index in `queries` to each skill's cosine similarity with that query. Throws if the endpoint fails.
 */
export async function semanticScorer(
  context: Context,
  endpoint: EmbeddingsEndpoint,
  skills: readonly Skill[],
  queries: string[],
): Promise<(position: number) => Float32Array> {
  const memory = context.shared<Memory>(`embeddings:${sha256(JSON.stringify(endpoint))}`, () => ({ vectors: new WeakMap() }));
  if (memory.outage && performance.now() < memory.outage.until) throw memory.outage.error;
  try {
    const asked: Float32Array[] = [];
    await inBatches(queries, async (batch) => {
      const vectors = await embed(endpoint, batch, context.signal);
      asked.push(...vectors);
    });
    const size = asked[0]?.length;
    if (size === undefined) return () => new Float32Array(skills.length);
    const pending = memory.vectors.get(skills) ?? skillVectors(context, endpoint, skills, size);
    memory.vectors.set(skills, pending);
    const vectors = await pending;
    if ([asked, vectors].some((list) => list.some(({ length }) => length !== size))) {
      throw failure(
        "embeddings_failed",
        "The endpoint's vectors differ in size.",
        "Check that it serves one model under that name.",
      );
    }
    return (position) => Float32Array.from(vectors, (vector) => dot(vector, asked[position] as Float32Array));
  } catch (thrown) {
    const error = toSkillmoatError(thrown);
    memory.vectors.delete(skills);
    if (!context.signal?.aborted) memory.outage = { error, until: performance.now() + RETRY_AFTER_MS };
    throw error;
  }
}
