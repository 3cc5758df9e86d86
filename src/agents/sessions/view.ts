import type { Context } from "../../core/context/context.js";
import { sandboxingOf } from "../../guard/sandbox/profile/settings.js";
import type { Skill } from "../../skills/format/skill.js";
import type { ExecTarget } from "../../skills/loading/exec-target.js";
import { judgeSkills } from "../../skills/loading/find.js";
import { connectedNodes, type RemoteNode } from "./connected-nodes.js";
import { execTargetFor } from "./exec-target.js";
import { libraryOf } from "./library.js";

/**
 * The skills as one agent sees them on one execution target. Sessions with the same agent, workspace and sandboxing share one
 * view.
 */
export interface SkillView {
  /** Every loaded skill, usable or not. */
  loaded: Skill[];
  usable: Skill[];
  /** The usable skills that a model may pick by itself. */
  visible: Skill[];
  execTarget: ExecTarget;
  settings: Context["settings"];
  nodes: readonly RemoteNode[];
  judgedAt: number;
}

/** Whether a view was made from the context's config and nodes. */
export function fitsContext(view: SkillView, context: Context): boolean {
  return view.settings === context.settings && view.nodes === connectedNodes(context);
}

/** The current view. Nothing announces a newly installed program, so gates are checked again after `maxAgeMs`. */
export async function viewOf(context: Context, maxAgeMs: number): Promise<SkillView> {
  const loaded = await libraryOf(context).skills(context);
  const key = `view:${context.agentId}:${sandboxingOf(context).sandboxed}:${context.workspaceDir}`;
  const shared = context.shared<{ view?: SkillView }>(key, () => ({}));
  const earlier = shared.view;
  if (earlier?.loaded === loaded && fitsContext(earlier, context) && performance.now() - earlier.judgedAt <= maxAgeMs)
    return earlier;

  const nodes = connectedNodes(context);
  const execTarget = await execTargetFor(context);
  const usable = (await judgeSkills(context, execTarget, loaded)).filter((status) => status.usable).map(({ skill }) => skill);
  const latest = shared.view;
  // Reuse the object if nothing changed, since the prompt and the search index are cached by it.
  const isSame =
    latest?.loaded === loaded &&
    fitsContext(latest, context) &&
    latest.usable.length === usable.length &&
    usable.every((skill, index) => skill.filePath === latest.usable[index]?.filePath);
  const visible = usable.filter(({ modelInvocable }) => modelInvocable);
  shared.view = isSame ? latest : { loaded, usable, visible, execTarget, settings: context.settings, nodes, judgedAt: 0 };
  shared.view.judgedAt = performance.now();
  return shared.view;
}
