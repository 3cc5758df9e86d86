import { toSkillmoatError } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import { readDeclaredPackages } from "../../skills/format/declared-packages.js";
import { specsKey } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { environmentJudge, packageInstallSpecs } from "../../skills/loading/environment-status.js";
import { findEnvironment } from "../../skills/loading/environments.js";
import { requireSkill } from "../../skills/loading/find.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import { checkSpecs } from "../../supply/environments/named-packages.js";
import { setUpEnvironment } from "../../supply/environments/set-up.js";
import { suggestPackages } from "../../supply/environments/suggestions.js";
import { chooseSpecs, installerArgv } from "../../supply/install/dependencies.js";
import { specText } from "../../supply/install/describe-skill.js";
import { downloadTool, type StepResult } from "../../supply/install/download-tool.js";
import { refuseCritical } from "../../supply/install/install-skill.js";
import { findingLines } from "../../supply/install/report.js";
import { scanWithWaivers } from "../../supply/install/waivers.js";
import type { InputOf, ResultOf } from "../operation.js";
import { withMachineTools } from "./environment.js";
import type { skillsDeps } from "./operations.js";

type Result = ResultOf<typeof skillsDeps>;
type Built = Omit<Result["environment"], "suggestions">;

async function runInstaller(
  context: Context,
  argv: string[],
  skill: string,
  waitSeconds: number | undefined,
): Promise<StepResult> {
  // Run it outside the workspace, whose own settings could point a package manager at another index.
  const result = await execute(context, { kind: "installer", argv, skill, waitSeconds, cwd: context.machine.homeDir });
  const { status, exitCode, approvalId } = result;
  return { status, exitCode, approvalId, reason: (exitCode ? result.stderr.trim().slice(-1000) : "") || result.reason };
}

/**
 * Whether to set up the skill's own environment. By default, a skill with no environment whose only packages are install specs
 * gets them on the machine instead, as in OpenClaw.
 */
async function wantsEnvironment(context: Context, skill: Skill, input: InputOf<typeof skillsDeps>): Promise<boolean> {
  if (input.pip || input.npm || input.environment || input.host || input.reset) return true;
  if (input.id !== undefined) return false;
  if (input.yes || packageInstallSpecs(context, skill).length === 0) return true;
  const hasOne = findEnvironment(context, skill.baseDir, environmentTarget(context, "sandbox")) !== undefined;
  return hasOne || specsKey(readDeclaredPackages(skill.baseDir, [])) !== "";
}

/** If installers also ran, a failed build is reported as one more result instead of being thrown. */
async function build(context: Context, skill: Skill, input: InputOf<typeof skillsDeps>, hasSteps: boolean): Promise<Built> {
  try {
    const { status, packages, approvalId } = await setUpEnvironment(context, skill, { ...input, waitSeconds: input.wait });
    return { status, packages, approvalId };
  } catch (error) {
    if (!hasSteps) throw error;
    return { status: "failed", packages: [], approvalId: null, error: toSkillmoatError(error).toJSON() };
  }
}

async function currentEnvironment(context: Context, skill: Skill): Promise<Built> {
  const target = environmentTarget(context, "sandbox");
  const status = (await environmentJudge(context, [skill], target))(skill);
  return { status, packages: findEnvironment(context, skill.baseDir, target)?.packages ?? [], approvalId: null };
}

export async function installDependencies(context: Context, input: InputOf<typeof skillsDeps>): Promise<Result> {
  checkSpecs(input);
  const { skill } = await requireSkill(context, input.name);
  const local = scanWithWaivers(context, readFolder(skill.baseDir));
  if (local.verdict !== "clean") context.interaction.notice(findingLines({ local }).join("\n"));
  refuseCritical(skill.name, local.verdict, input);
  const builder = input.host ? withMachineTools(context) : context;
  const buildsEnvironment = await wantsEnvironment(context, skill, input);
  const inEnvironment = buildsEnvironment ? packageInstallSpecs(context, skill) : [];
  const onMachine = input.environment ? [] : chooseSpecs(context, skill, input.id, inEnvironment);
  const planned = onMachine.map((spec) => ({ spec, argv: installerArgv(context, spec) }));
  const steps: Result["steps"] = [];
  for (const { spec, argv } of planned) {
    const step = argv?.map(shellQuote).join(" ") ?? specText(spec);
    if (input.dryRun) steps.push({ step, status: "planned", exitCode: null, reason: spec.label ?? "", approvalId: null });
    else {
      const result = await (argv
        ? runInstaller(context, argv, skill.name, input.wait)
        : downloadTool(context, skill, spec, input.wait));
      steps.push({ step, ...result, status: result.exitCode ? "failed" : result.status });
    }
  }
  // Build the environment after the installers, since one of them may install Python or Node.
  const outcome = buildsEnvironment
    ? await build(builder, skill, input, steps.length > 0)
    : await currentEnvironment(builder, skill);
  const environment = { ...outcome, suggestions: await suggestPackages(builder, skill) };
  const worst = (["denied", "failed", "needs_approval", "planned"] as const).find((status) =>
    [environment, ...steps].some((step) => step.status === status),
  );
  const approvalId = [environment, ...steps].find(({ status }) => status === "needs_approval")?.approvalId ?? null;
  return { name: skill.name, verdict: local.verdict, status: worst ?? "done", approvalId, steps, environment };
}
