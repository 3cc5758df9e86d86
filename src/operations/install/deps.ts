import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import { requireSkill } from "../../skills/loading/find.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import { chooseSpecs, installerArgv } from "../../supply/install/dependencies.js";
import { specText } from "../../supply/install/describe-skill.js";
import { downloadTool, type StepResult } from "../../supply/install/download-tool.js";
import { refuseCritical } from "../../supply/install/land-skill.js";
import { findingLines } from "../../supply/install/report.js";
import { scanWithWaivers } from "../../supply/install/waivers.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsDeps } from "./operations.js";

type Result = ResultOf<typeof skillsDeps>;

async function runInstaller(
  context: Context,
  argv: string[],
  skill: string,
  waitSeconds: number | undefined,
): Promise<StepResult> {
  // Away from the workspace, whose own settings could point a package manager at another index.
  const result = await execute(context, { kind: "installer", argv, skill, waitSeconds, cwd: context.host.homeDir });
  const { status, exitCode, approvalId } = result;
  return { status, exitCode, approvalId, reason: (exitCode ? result.stderr.trim().slice(-1000) : "") || result.reason };
}

export async function installDependencies(context: Context, input: InputOf<typeof skillsDeps>): Promise<Result> {
  const { skill } = await requireSkill(context, input.name);
  const local = scanWithWaivers(context, readFolder(skill.baseDir));
  if (local.verdict !== "clean") context.interaction.notice(findingLines({ local }).join("\n"));
  refuseCritical(skill.name, local.verdict, input);
  const planned = chooseSpecs(context, skill, input.id).map((spec) => ({ spec, argv: installerArgv(context, spec) }));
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
  const worst = (["denied", "failed", "needs_approval", "planned"] as const).find((status) =>
    steps.some((step) => step.status === status),
  );
  const approvalId = steps.find(({ status }) => status === "needs_approval")?.approvalId ?? null;
  return { name: skill.name, verdict: local.verdict, status: worst ?? "done", approvalId, steps };
}
