import type { Context } from "../../core/context/context.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import { specsKey } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { environmentJudge, setupCall } from "../../skills/loading/environment-status.js";
import { suggestPackages } from "../../supply/environments/suggestions.js";

/** Published skills say `python scripts/x.py` and `pip install …`. This tells a model what those mean here. */
export async function readingNote(context: Context, skill: Skill): Promise<string> {
  const { name, baseDir } = skill;
  const status = (await environmentJudge(context, [skill], environmentTarget(context, "sandbox")))(skill);
  const suggested = await suggestPackages(context, skill);
  const hasSuggestions = specsKey(suggested) !== "";
  const call = setupCall(context, name, suggested);
  const lines = skill.manifest
    ? []
    : [`This skill's files are in ${baseDir}; paths above start there. Give exec skill: "${name}" with each of its commands.`];
  if (status === "ready") lines.push("Its packages are installed.");
  if (status === "missing") lines.push(`Its packages are not installed yet. First call ${call}.`);
  else if (hasSuggestions)
    lines.push(`It mentions packages that are not in its environment. If the job needs any, first call ${call}.`);
  if (status === "missing" || hasSuggestions)
    lines.push("A person approves each call, so name all that the job needs in one, and drop what it does not.");
  if (status !== "none" || hasSuggestions) lines.push("Never run pip install or npm install yourself.");
  return lines.join(" ");
}
