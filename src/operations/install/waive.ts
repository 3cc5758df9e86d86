import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { findInstalled } from "../../supply/install/installed.js";
import { removeWaivers, saveWaivers, scanWithWaivers } from "../../supply/install/waivers.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsWaive } from "./operations.js";
import { nameOf, targetsAt } from "./scan.js";

export async function waive(
  context: Context,
  { skill, reason, rule, revoke }: InputOf<typeof skillsWaive>,
): Promise<ResultOf<typeof skillsWaive>> {
  if (!revoke && !reason?.trim())
    throw invalid("invalid_input", "A waiver needs a reason.", 'Add --reason "why it is harmless".');
  const [target, second] = await targetsAt(context, (await findInstalled(context, skill)).folder ?? skill);
  if (target === undefined || second !== undefined)
    throw invalid("several_skills", msg`${skill} holds several skills.`, "Name one skill's folder.");
  const bundle = target.read();
  const name = nameOf(bundle, target.path);
  const { hash, findings } = scanWithWaivers(context, bundle);
  const chosen = findings.filter((finding) => finding.severity !== "info" && (rule === undefined || finding.rule === rule));
  if (chosen.length === 0)
    throw invalid(
      "nothing_to_waive",
      msg`${name} has no ${rule ? `${rule} ` : ""}finding to waive.`,
      "`skillmoat scan` lists its findings.",
    );
  context.store.transaction(() => {
    if (revoke) removeWaivers(context, hash, chosen);
    else saveWaivers(context, hash, chosen, reason ?? "");
    const details = { reason, rules: [...new Set(chosen.map((finding) => finding.rule))] };
    appendEvent(context, {
      action: revoke ? "skills.unwaive" : "skills.waive",
      outcome: "done",
      subject: hash,
      skill: name,
      details,
    });
  });
  const after = scanWithWaivers(context, bundle);
  return { name, hash, verdict: after.verdict, findings: after.findings };
}
