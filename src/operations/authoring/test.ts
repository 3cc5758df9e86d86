import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { isPathField } from "../../skills/format/fields.js";
import { isTyped, type Skill, type TypedSkill } from "../../skills/format/skill.js";
import { skillStatuses } from "../../skills/loading/find.js";
import { locatedSkill } from "../../skills/loading/load.js";
import { readSkillFolder } from "../../skills/loading/read-folder.js";
import { type CaseResult, isOtherTest, readCaseFiles, type TestCase } from "../../supply/authoring/cases.js";
import { namedFolder } from "../../supply/authoring/named-folder.js";
import { checkRequests } from "../../supply/authoring/requests.js";
import { runCase } from "../../supply/authoring/run-case.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsTest } from "./operations.js";

/** Reads a skill that is outside every skill root. It gets the lowest precedence, and none of a bundled skill's trust. */
function unloadedSkill(folder: string): Skill {
  const { definition, diagnostics } = readSkillFolder(folder);
  if (definition)
    return locatedSkill(definition, { source: "openclaw-extra", rank: Infinity, bundled: false, path: folder, baseDir: folder });
  const fault = diagnostics.find(({ severity }) => severity === "error");
  throw invalid("skill_unreadable", `${folder} does not load. ${fault?.message}`, fault?.hint ?? "");
}

/** The default cases for a skill with no tests. If its only required inputs are folders, its protocol can still be checked. */
function protocolCases({ manifest }: TypedSkill): TestCase[] {
  const required = Object.entries(manifest.inputs).filter(([, field]) => field.required && field.default === undefined);
  if (!required.every(([name, field]) => isPathField(name, field) && field.type !== "array" && !name.endsWith("_file")))
    return [];
  const inputs = Object.fromEntries(required.map(([name]) => [name, "."]));
  return [{ name: "the protocol, on a sample folder", files: { "sample.txt": null }, inputs, idempotent: false, expect: {} }];
}

export async function testSkill(context: Context, input: InputOf<typeof skillsTest>): Promise<ResultOf<typeof skillsTest>> {
  const statuses = await skillStatuses(context);
  const loaded = statuses.map((status) => status.skill);
  const folder = namedFolder(context, input.skill, loaded);
  const skill = loaded.find(({ baseDir }) => baseDir === folder) ?? unloadedSkill(folder);
  const files = readCaseFiles(folder);
  const declared = files.flatMap((file) => file.cases);
  const cases: CaseResult[] = [];
  if (isTyped(skill)) {
    for (const testCase of declared.length > 0 ? declared : protocolCases(skill)) {
      const failures = await runCase(context, skill, testCase, input.noSandbox ?? false);
      cases.push({ name: testCase.name, ok: failures.length === 0, failures });
    }
  } else if (declared.length > 0) {
    throw invalid(
      "not_typed",
      `${skill.name} has cases, but no code to run them on.`,
      "Keep only requests, or add a manifest.yml.",
    );
  }
  const others = statuses
    .filter((status) => status.modelVisible && status.skill.name !== skill.name)
    .map((status) => status.skill);
  cases.push(
    ...checkRequests(
      skill,
      others,
      files.map((file) => file.requests),
    ),
  );
  const notRun = readFolder(folder)
    .files.map(({ path }) => path)
    .filter(isOtherTest)
    .sort();
  if (cases.length === 0)
    throw invalid(
      "no_cases",
      `${skill.name} has no cases.${notRun.length > 0 ? ` These tests need their own runner: ${notRun.join(", ")}.` : ""}`,
      "Write tests/cases.yml; `skillmoat skills new` makes an example.",
    );
  const passed = cases.filter(({ ok }) => ok).length;
  return { passed, failed: cases.length - passed, cases, notRun };
}
