import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { readOrigin } from "../../skills/format/origin.js";
import { DEFAULT_MAX_FILE_BYTES, ORIGIN_FILE } from "../../skills/format/skill.js";
import type { Bundle } from "../../skills/scan/bundle.js";
import { requireDefinition } from "../install/describe-skill.js";

/** Refuses a result that would not load, or would load under another name than the one that is reviewed. */
export function validateResult(context: Context, name: string, folderName: string, result: Bundle): void {
  const definition = requireDefinition(
    result,
    folderName,
    context.config.skills?.limits?.maxSkillFileBytes ?? DEFAULT_MAX_FILE_BYTES,
  );
  const { installedName } = readOrigin(result.files.find(({ path }) => path === ORIGIN_FILE)?.bytes.toString());
  if ((installedName ?? definition.name) !== name) {
    throw invalid(
      "invalid_proposal",
      msg`The proposal is for ${name}, but its files name it ${definition.name}.`,
      msg`Write name: ${name}.`,
    );
  }
  if (definition.gates.unreadable) {
    throw invalid(
      "invalid_proposal",
      msg`In the proposal, ${definition.gates.unreadable}.`,
      "Write it like requires: { bins: [git] }.",
    );
  }
}
