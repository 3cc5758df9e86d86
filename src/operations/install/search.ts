import type { Context } from "../../core/context/context.js";
import { listSkills, searchSkills } from "../../supply/registry/clawhub.js";
import { openRegistry } from "../../supply/registry/connection.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsSearch } from "./operations.js";

export async function search(context: Context, input: InputOf<typeof skillsSearch>): Promise<ResultOf<typeof skillsSearch>> {
  const registry = openRegistry(context, { flag: input.registry });
  const query = input.query?.trim();
  return {
    registry: registry.url,
    results: await (query ? searchSkills(registry, query, input.limit) : listSkills(registry, input.limit)),
  };
}
