import type { Context } from "../../core/context/context.js";
import { MACHINE_TARGET } from "../../skills/loading/environments.js";
import { typedBackend } from "./backends/backends.js";
import { OPENCLAW_IMAGE } from "./profile/container-spec.js";
import { sandboxSettings } from "./profile/settings.js";

/** Results and stored requests use "host" for what is "machine" here. */
export type Where = "machine" | "sandbox";

/** A container runs its image's Python and Node, so it shares no environment with the machine or with another image. */
export function environmentTarget(context: Context, where: Where): string {
  if (where === "machine" || typedBackend(context).containers === undefined) return MACHINE_TARGET;
  // The default image and its fallback both have Debian 12's Python, so an environment built in one works in the other.
  return `image ${sandboxSettings(context).docker.image ?? OPENCLAW_IMAGE}`;
}
