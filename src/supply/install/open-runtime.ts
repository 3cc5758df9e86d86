import type { Host } from "../../core/config/host.js";
import type { RuntimeOptions } from "../../core/context/runtime.js";
import { Runtime } from "../../core/context/runtime.js";

/** A runtime in which every load of skills first finishes any swap of a skill's folder that a kill cut off. */
export function openRuntime(host: Host, options: RuntimeOptions = {}): Runtime {
  return new Runtime(host, {
    ...options,
    finishSkillChanges: async (context) => (await import("./change-skill.js")).recoverChanges(context),
  });
}
