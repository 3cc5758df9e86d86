import type { Context } from "../../core/context/context.js";
import { sandboxesTypedSkills, sandboxingOf } from "../../guard/sandbox/profile/settings.js";
import type { Skill } from "../../skills/format/skill.js";
import { type ExecTarget, machineExecTarget } from "../../skills/loading/exec-target.js";
import { connectedNodes } from "./connected-nodes.js";
import { withNodes } from "./remote-nodes.js";

/** Where this context's skills will run. The sandbox's code loads only if a skill's gates or paths depend on it. */
export async function execTargetFor(context: Context): Promise<ExecTarget> {
  const onMachine = machineExecTarget(context);
  const session = sandboxingOf(context).sandboxed
    ? await (await import("../../guard/sandbox/exec-target.js")).sandboxExecTarget(context, "session")
    : onMachine;
  let typed = onMachine;
  // A bundled skill needs only Node, which it always finds.
  const needsTypedSandbox = ({ manifest, bundled, gates }: Skill): boolean =>
    manifest !== undefined && !bundled && gates.bins.length + gates.anyBins.length > 0;
  function execTargetOf(skill: Skill): ExecTarget {
    if (skill.manifest === undefined) return session;
    return skill.bundled ? onMachine : typed;
  }
  const local: ExecTarget = {
    ...session,
    async prepare(skills): Promise<void> {
      if (typed !== onMachine || !sandboxesTypedSkills(context) || !skills.some(needsTypedSandbox)) return;
      typed = await (await import("../../guard/sandbox/exec-target.js")).sandboxExecTarget(context, "typed");
    },
    hasProgram: (name, skill) => execTargetOf(skill).hasProgram(name, skill),
    searched: (skill) => execTargetOf(skill).searched(skill),
  };
  return withNodes(local, connectedNodes(context));
}
