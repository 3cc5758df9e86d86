import path from "node:path";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { newSkillFolder, requireFreeName } from "../../skills/loading/new-name.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import { changeSkill } from "../../supply/install/change-skill.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsNew } from "./operations.js";

export async function newSkill(
  context: Context,
  { name, typed, lang }: InputOf<typeof skillsNew>,
): Promise<ResultOf<typeof skillsNew>> {
  const folder = await scaffoldSkill(context, name, lang ?? (typed ? "js" : undefined));
  appendEvent(context, { action: "skill.new", outcome: "done", subject: folder, skill: name });
  return { name, path: folder };
}

type Language = "js" | "python";

/** Makes a working skill in the workspace from the package's templates: instructions only, or typed in `language`. */
async function scaffoldSkill(context: Context, name: string, language: Language | undefined): Promise<string> {
  await requireFreeName(context, name);
  const folder = newSkillFolder(context, name);
  const files = (language === undefined ? ["instructions"] : ["typed", language])
    .flatMap((template) => readFolder(path.join(context.machine.packageDir, "templates", template)).files)
    .map((file) => {
      const text = file.bytes
        .toString()
        .replaceAll("__NAME__", name)
        .replaceAll("__PROGRAMS__", language === "python" ? "python3" : "");
      return { ...file, bytes: Buffer.from(text) };
    });
  await changeSkill(context, { name, folder, bundle: { files }, expectHash: null, reason: "new" });
  return folder;
}
