import { sha256 } from "../../core/base/digest.js";
import type { Context } from "../../core/context/context.js";
import { buildPrompt, promptBudget } from "../../skills/loading/prompt.js";
import { type SlashCommand, slashCommands } from "./slash-commands.js";
import type { SkillView } from "./view.js";

/** The part of a snapshot that is stored. The same skills and config always give the same bytes. */
export interface SavedSnapshot {
  /** A digest of the content, not a counter. */
  version: string;
  prompt: string;
  /** Every skill that the model may pick, in the prompt or not. */
  skills: string[];
  /** How many of `skills` did not fit in the prompt, and can be found only by search. */
  omitted: number;
  commands: SlashCommand[];
}

/** What a session offers. It grants nothing: each use of a skill is judged again at that moment. */
export interface Snapshot extends SavedSnapshot {
  view: SkillView;
}

export function snapshotOf(context: Context, view: SkillView): Snapshot {
  const built = context.shared("snapshots", () => new WeakMap<SkillView, Snapshot>());
  const snapshot = built.get(view) ?? build(context, view);
  built.set(view, snapshot);
  return snapshot;
}

function build(context: Context, view: SkillView): Snapshot {
  const { prompt, omitted } = buildPrompt(view.visible, view.execTarget, promptBudget(context));
  const content = {
    prompt,
    skills: view.visible.map(({ name }) => name),
    omitted: omitted.length,
    commands: slashCommands(view.usable),
  };
  // Descriptions and manifests count towards the version, since tools and listings show them even if the prompt has no room.
  const listed = view.usable.map(({ description, manifest }) => [description, manifest]);
  return { version: sha256(JSON.stringify([content, listed])).slice(0, 16), ...content, view };
}
