import { sha256 } from "../../core/base/digest.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { buildPrompt, promptBudget } from "../../skills/loading/prompt.js";
import type { SkillView } from "./view.js";

/** The part of a snapshot that is stored. The same skills and config always give the same bytes. */
export interface SavedSnapshot {
  /** A digest of the content, not a counter. */
  version: string;
  prompt: string;
  /** Every skill that the model may pick, in the prompt or not. */
  skills: string[];
  /** How many of them only search finds. */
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
  // Tools and listings show these even where the prompt has no room for them.
  const listed = view.usable.map(({ description, manifest }) => [description, manifest]);
  return { version: sha256(JSON.stringify([content, listed])).slice(0, 16), ...content, view };
}

export interface SlashCommand {
  /** Without the slash. */
  name: string;
  skill: string;
  /** The tool that it goes straight to, without the model. */
  tool?: string;
}

const MAX_LENGTH = 32;

/** Names each user-invocable skill as OpenClaw does. A clash gets `_2`, `_3` and so on. */
export function slashCommands(usable: readonly Skill[], reserved: readonly string[] = []): SlashCommand[] {
  const taken = new Set(reserved);
  const nextNumbers = new Map<string, number>();
  return usable
    .filter(({ userInvocable }) => userInvocable)
    .map((skill) => {
      const plain = skill.name
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "_")
        .replace(/^_|_$/g, "");
      const base = plain.slice(0, MAX_LENGTH) || "skill";
      let name = base;
      while (taken.has(name)) {
        const number = nextNumbers.get(base) ?? 2;
        nextNumbers.set(base, number + 1);
        name = `${base.slice(0, MAX_LENGTH - `_${number}`.length)}_${number}`;
      }
      taken.add(name);
      return { name, skill: skill.name, tool: skill.commandTool };
    });
}
