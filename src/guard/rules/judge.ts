import path from "node:path";
import type { Env } from "../../core/base/find-program.js";
import type { Context } from "../../core/context/context.js";
import { analyse } from "../policy/analyse.js";
import type { Analysis, Subject, SystemView } from "../policy/analysis.js";
import type { Policy, Verdict } from "../policy/decide.js";
import { decide } from "../policy/decide.js";
import type { KeyHolder, PolicyContext } from "../policy/rules.js";
import type { Shell } from "./command-setup.js";
import { effectivePolicy, execConfig } from "./effective-policy.js";
import { stateOperands } from "./state-operands.js";
import { localSystemView } from "./system-view.js";

export interface Call {
  subject: Subject;
  cwd: string;
  systemView: SystemView;
  dialect: Shell["dialect"];
  confinement: PolicyContext["confinement"];
  keyHolder?: KeyHolder | undefined;
  /** The command will not be run, whatever the verdict. */
  checkOnly?: boolean;
}

export function systemViewFor(context: Context, env: Env): SystemView {
  return localSystemView(env, context.machine.homeDir, execConfig(context).safeBinTrustedDirs);
}

export function policyContextOf(context: Context, systemView: SystemView): PolicyContext {
  return {
    systemView,
    workspaceDir: systemView.resolve(context.workspaceDir, "") ?? context.workspaceDir,
    ownFiles: ["dist/cli.cjs", "dist/main.cjs", "scripts/start.mjs"].map((file) => path.join(context.machine.packageDir, file)),
    onlyReads: context.hooks?.onlyReads,
  };
}

/** Applies the agent's policy to a command. It runs nothing. */
export async function judge(
  context: Context,
  call: Call,
  overrides: Partial<Policy> = {},
): Promise<{ verdict: Verdict; analysis: Analysis }> {
  const { systemView, confinement = "none", keyHolder } = call;
  const policy = { ...effectivePolicy(context), ...overrides };
  const analysis = await analyse(call.subject, call.cwd, systemView, call.dialect);
  if (confinement !== "sandbox") analysis.doubts.push(...stateOperands(context, analysis, systemView));
  const names = analysis.invocations.map(({ name }) => name);
  const verdict = await decide(analysis, policy, {
    ...policyContextOf(context, systemView),
    confinement,
    keyHolder,
    skillPrograms: policy.autoAllowSkills
      ? await (await import("./skill-programs.js")).autoAllowedPrograms(context, names, !call.checkOnly)
      : [],
  });
  return { verdict, analysis };
}
