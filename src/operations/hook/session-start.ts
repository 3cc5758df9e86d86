import { HOSTS } from "../../agents/hosts/hosts.js";
import type { HostName } from "../../agents/hosts/names.js";
import { skillListFor } from "../../agents/hosts/skill-list.js";
import { viewOf } from "../../agents/sessions/view.js";
import type { Context } from "../../core/context/context.js";
import { chainQueuedEvents } from "../../guard/audit/queue.js";
import { hostGuidance } from "../agent-tools/guidance.js";
import { updateHosts } from "../connect/update-hosts.js";

/** Brings the host up to date, and gives what its model should know, where the server's instructions would not reach it. */
export async function startSession(context: Context, host: HostName): Promise<string | undefined> {
  await updateHosts(context, host);
  await chainQueuedEvents(context);
  if (HOSTS[host].skillsRoute !== "hook") return undefined;
  return skillListFor(context, host, await viewOf(context, 0), hostGuidance(context));
}
