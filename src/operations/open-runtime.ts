import type { Machine } from "../core/config/machine.js";
import type { Hooks } from "../core/context/context.js";
import type { RuntimeOptions } from "../core/context/runtime.js";
import { Runtime } from "../core/context/runtime.js";

/** Whether these words of a command line name an operation that only reads. */
async function onlyReads(words: readonly string[]): Promise<boolean> {
  const { CATALOG } = await import("./catalog.js");
  // `skill` is an alias of `skills`. Workshop commands are typed as `skills workshop …`, but their operation ids start with
  // `workshop`.
  const [first, ...rest] = words;
  const isSkills = first === "skill" || first === "skills";
  const area = isSkills ? "skills" : first;
  const named = isSkills && rest[0] === "workshop" && rest.length > 1 ? rest : [area, ...rest];
  const matches = CATALOG.filter(({ id }) => id.split(".").every((word, index) => named[index] === word));
  return matches.length > 0 && matches.every(({ authority }) => authority === "read");
}

export const RUNTIME_HOOKS: Hooks = {
  finishSkillChanges: async (context) => (await import("../supply/install/change-skill.js")).recoverChanges(context),
  onlyReads,
};

export function openRuntime(machine: Machine, options: RuntimeOptions = {}): Runtime {
  return new Runtime(machine, { ...options, hooks: RUNTIME_HOOKS });
}
