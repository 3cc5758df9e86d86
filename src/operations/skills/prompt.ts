import { execTargetFor } from "../../agents/sessions/exec-target.js";
import { sha256 } from "../../core/base/digest.js";
import type { Context } from "../../core/context/context.js";
import { skillStatuses } from "../../skills/loading/find.js";
import { noticeMisspeltSkillSettings } from "../../skills/loading/near-names.js";
import { buildPrompt, promptBudget } from "../../skills/loading/prompt.js";
import { noticeUntrustedSkills } from "../../skills/loading/untrusted.js";
import type { ResultOf } from "../operation.js";
import type { skillsPrompt } from "./operations.js";

const MAX_NAMES_SHOWN = 20;

export async function skillsPromptFor(context: Context): Promise<ResultOf<typeof skillsPrompt>> {
  noticeUntrustedSkills(context);
  const execTarget = await execTargetFor(context);
  const statuses = await skillStatuses(context, execTarget);
  noticeMisspeltSkillSettings(
    context,
    statuses.map(({ skill }) => skill),
  );
  const visible = statuses.filter(({ modelVisible }) => modelVisible).map(({ skill }) => skill);
  const built = buildPrompt(visible, execTarget, promptBudget(context));
  const { omitted, shortened } = built;
  const advice = "Raise skills.limits.maxSkillsPromptChars or maxSkillsInPrompt, or give the agent an allowlist.";
  if (omitted.length > 0) {
    const names = omitted.slice(0, MAX_NAMES_SHOWN).join(", ") + (omitted.length > MAX_NAMES_SHOWN ? ", … (--json has all)" : "");
    context.interaction.notice(
      `The prompt is over budget: ${omitted.length} omitted, though search still finds them: ${names}. ${advice}`,
    );
  } else if (shortened) context.interaction.notice(`The prompt is over budget, so descriptions were shortened. ${advice}`);
  return { ...built, version: sha256(built.prompt).slice(0, 16) };
}
