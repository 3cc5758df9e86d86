import type { Skill } from "../../skills/format/skill.js";
import { documentRanker } from "../../skills/search/ranking.js";
import { skillDocument } from "../../skills/search/skill-index.js";
import type { CaseFile, CaseResult } from "./cases.js";

const RANKS_SEARCHED = 100;
const BETTER_MATCHES_SHOWN = 3;

/** Ranks a skill among `others` for each request, as `skills match` would by words alone. */
export function checkRequests(skill: Skill, others: readonly Skill[], lists: readonly CaseFile["requests"][]): CaseResult[] {
  if (lists.every(({ finds, misses }) => finds.length + misses.length === 0)) return [];
  const search = documentRanker([skill, ...others].map(skillDocument));

  function check(query: string, shouldFind: boolean, top: number): CaseResult {
    const names = search(query, Math.max(top, RANKS_SEARCHED)).map(({ item }) => item.name);
    const rank = names.includes(skill.name) ? names.indexOf(skill.name) + 1 : null;
    const beatenBy = names.slice(0, Math.min(BETTER_MATCHES_SHOWN, (rank ?? Infinity) - 1));
    const ok = (rank !== null && rank <= top) === shouldFind;
    const lost = `${beatenBy.length > 0 ? `beaten by ${beatenBy.join(", ")}` : "nothing matches"}; put the request's words in the description`;
    const failure = shouldFind ? lost : "it is found; take the request's words out of the description";
    return { name: `${shouldFind ? "finds" : "misses"}: ${query}`, ok, failures: ok ? [] : [failure], rank, beatenBy };
  }

  return lists.flatMap(({ finds, misses, top }) => [
    ...finds.map((query) => check(query, true, top)),
    ...misses.map((query) => check(query, false, top)),
  ]);
}
