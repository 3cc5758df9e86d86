import { refusal, type SkillmoatError } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";

export function draftChanged(id: string): SkillmoatError {
  return refusal(
    "draft_changed",
    msg`The draft ${id} has changed since you saw it, or some of its paths are now protected.`,
    msg`Nothing was changed. Look again with \`skillmoat runs diff ${id}\`, then apply it.`,
  );
}
