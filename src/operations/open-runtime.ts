import type { Machine } from "../core/config/machine.js";
import type { Hooks } from "../core/context/context.js";
import type { RuntimeOptions } from "../core/context/runtime.js";
import { Runtime } from "../core/context/runtime.js";

/** Whether these words of a command line name an operation that only reads. */
async function onlyReads(words: readonly string[]): Promise<boolean> {
  const { CATALOG } = await import("./catalog.js");
  // The Workshop's commands are typed under `skills`, but its ids don't start with that. `skill` is an alias of `skills`.
  const named = words
    .join("\n")
    .replace(/^skills?\n/, "skills\n")
    .replace(/^skills\n(?=workshop\n)/, "");
  const matches = CATALOG.filter(({ id }) => `${named}\n`.startsWith(`${id.replaceAll(".", "\n")}\n`));
  return matches.length > 0 && matches.every(({ authority }) => authority === "read");
}

export const RUNTIME_HOOKS: Hooks = {
  finishSkillChanges: async (context) => (await import("../supply/install/change-skill.js")).recoverChanges(context),
  onlyReads,
};

export function openRuntime(machine: Machine, options: RuntimeOptions = {}): Runtime {
  return new Runtime(machine, { ...options, hooks: RUNTIME_HOOKS });
}
