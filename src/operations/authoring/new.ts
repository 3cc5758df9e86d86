import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { scaffoldSkill } from "../../supply/authoring/scaffold.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsNew } from "./operations.js";

export async function newSkill(
  context: Context,
  { name, typed, lang }: InputOf<typeof skillsNew>,
): Promise<ResultOf<typeof skillsNew>> {
  const path = await scaffoldSkill(context, name, lang ?? (typed ? "js" : undefined));
  appendEvent(context, { action: "skill.new", outcome: "done", subject: path, skill: name });
  return { name, path };
}
