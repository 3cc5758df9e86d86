import { viewOf } from "../../agents/sessions/view.js";
import { SkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { noticeUntrustedSkills } from "../../skills/loading/untrusted.js";
import { bestFirst, fuse } from "../../skills/search/ranking.js";
import { skillIndex } from "../../skills/search/skill-index.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsMatch, skillsMatchBatch } from "./operations.js";

/** How long a live process may go without looking for newly installed programs. */
const GATES_MAX_AGE_MS = 30_000;

interface Semantics {
  /** Each skill's similarity to the query at that position. */
  similarities?: (position: number) => Float32Array;
  notice?: string;
}

async function semanticsFor(context: Context, skills: Skill[], queries: string[]): Promise<Semantics> {
  const settings = context.config.skills?.search?.embeddings;
  if (settings === undefined || skills.length === 0) return {};
  const [{ semanticScorer }, { resolveSecret }, { providerRunner }] = await Promise.all([
    import("../../skills/search/semantic.js"),
    import("../../guard/secrets/resolve.js"),
    import("../../guard/exec/helper.js"),
  ]);
  try {
    const apiKey = settings.apiKey && (await resolveSecret(context, settings.apiKey, providerRunner(context)));
    return { similarities: await semanticScorer(context, { ...settings, apiKey }, skills, queries) };
  } catch (error) {
    if (!(error instanceof SkillmoatError) || context.signal?.aborted) throw error;
    const notice = `Embeddings are unavailable, so skills were ranked by words alone. ${error.message} ${error.hint}`;
    context.interaction.notice(notice);
    return { notice };
  }
}

interface Scoring extends Pick<ResultOf<typeof skillsMatch>, "ranking" | "notice"> {
  /** Each skill's score for the query at that position. */
  scoresFor(position: number): Float32Array;
}

export async function scoreSkills(context: Context, skills: Skill[], loaded: Skill[], queries: string[]): Promise<Scoring> {
  const scorer = skillIndex(context).scorerFor(skills, loaded);
  const { similarities, notice } = await semanticsFor(context, skills, queries);
  const scoresFor = (position: number): Float32Array => {
    const query = queries[position] ?? "";
    return similarities && query.trim() ? fuse(scorer(query), similarities(position)) : scorer(query);
  };
  return { scoresFor, ranking: similarities ? "hybrid" : "lexical", notice };
}

export async function matchMany(
  context: Context,
  { queries, limit }: InputOf<typeof skillsMatchBatch>,
): Promise<ResultOf<typeof skillsMatchBatch>> {
  if (context.principal.kind === "operator") noticeUntrustedSkills(context);
  const { visible, loaded } = await viewOf(context, GATES_MAX_AGE_MS);
  const { scoresFor, ranking, notice } = await scoreSkills(context, visible, loaded, queries);
  const results = queries.map((query, position) => {
    const matches = bestFirst(visible, scoresFor(position), limit).map(({ item: { name, description, manifest }, score }) => {
      return { name, score, description, kind: manifest ? ("typed" as const) : ("instructions" as const) };
    });
    return { query, matches };
  });
  return { results, ranking, notice };
}

export async function matchOne(
  context: Context,
  { query, limit }: InputOf<typeof skillsMatch>,
): Promise<ResultOf<typeof skillsMatch>> {
  const { results, ...method } = await matchMany(context, { queries: [query], limit });
  return { matches: results[0]?.matches ?? [], ...method };
}
