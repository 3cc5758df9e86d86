import { execTargetFor } from "../../agents/sessions/exec-target.js";
import { libraryOf } from "../../agents/sessions/library.js";
import type { Context } from "../../core/context/context.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import type { Skill } from "../../skills/format/skill.js";
import { environmentJudge } from "../../skills/loading/environment-status.js";
import { judgeSkills } from "../../skills/loading/find.js";
import { stateOf } from "../../skills/loading/skill-state.js";
import type { SkillStatus } from "../../skills/loading/status.js";
import type { InputOf, ResultOf } from "../operation.js";
import { scoreSkills } from "../search/match.js";
import type { skillsBrowse } from "./browse-operations.js";
import { rowOf } from "./list.js";

type Result = ResultOf<typeof skillsBrowse>;

function holdsEveryWord(text: string, query: string): boolean {
  const lowered = text.toLowerCase();
  return query.split(/\s+/).every((word) => lowered.includes(word));
}

/** An exact name comes first, then the ranked skills, then those whose names match only partly. */
async function ranked(context: Context, statuses: SkillStatus[], loaded: Skill[], query: string): Promise<SkillStatus[]> {
  // Pass the loaded array itself when possible: the index caches its scorer by array identity.
  const isAsLoaded = statuses.length === loaded.length && statuses.every(({ skill }, index) => skill === loaded[index]);
  const skills = isAsLoaded ? loaded : statuses.map(({ skill }) => skill);
  const { scoresFor } = await scoreSkills(context, skills, loaded, [query]);
  const scores = scoresFor(0);
  const scored = statuses.map((status, index) => {
    const isNamed = status.skill.name.toLowerCase() === query;
    return { status, score: isNamed ? Infinity : (scores[index] ?? 0) };
  });
  return scored
    .filter(({ status, score }) => score > 0 || holdsEveryWord(status.skill.name, query))
    .sort((a, b) => b.score - a.score)
    .map(({ status }) => status);
}

export async function browseSkills(context: Context, input: InputOf<typeof skillsBrowse>): Promise<Result> {
  const { state, offset, limit } = input;
  const query = input.query?.trim().toLowerCase() ?? "";
  const library = libraryOf(context);
  const loaded = await library.skills(context);
  const statuses = await judgeSkills(context, await execTargetFor(context), loaded);
  const found = query === "" ? statuses : await ranked(context, statuses, loaded, query);
  const problems = library.problems.filter(({ path, message }) => holdsEveryWord(`${path} ${message}`, query));
  const counts = { all: found.length, ready: 0, not_ready: 0, disabled: 0, not_allowed: 0, problems: problems.length };
  for (const status of found) counts[stateOf(status)]++;
  const page = found.filter((status) => state === undefined || stateOf(status) === state).slice(offset, offset + limit);
  const environmentOf = await environmentJudge(
    context,
    page.map(({ skill }) => skill),
    environmentTarget(context, "sandbox"),
  );
  return {
    skills: page.map((status) => ({ ...rowOf(status, environmentOf(status.skill)), state: stateOf(status) })),
    problems: problems.slice(offset, offset + limit),
    counts,
  };
}
