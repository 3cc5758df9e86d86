import type { Context } from "../../core/context/context.js";
import { isWrappedAgent } from "../../core/context/wrapped-session.js";

/** How to use the tools, for a system prompt or a server's instructions. */
export const TOOL_GUIDANCE = `Skills are tested ways to do a task. Before you do a task another way, look for a skill: in the list below, or with skills_search.
Read a skill with skill_read and follow it, running its commands with exec and the skill's name. Get its packages with skill_setup, never with pip or npm.
Commands see the user's files only in a draft: give exec the folders. When the work is done, run_apply puts the draft's changes in place.
A typed skill is code: call its own tool, or skill_run. That only previews. Show the user the plan, and once they agree call run_apply with the run's id. run_undo reverses it.
A result with status "needs_approval" waits for a person: give the user its approval command, and never run that command yourself.`;

const BESIDE_AGENT_HOST = `Use skillmoat's tools (skills_search, skill_read, exec, run_apply) for skills, and for work on many files that the user may want undone.
Skills that you were told of elsewhere are not repeated below, and work with these tools too.`;
const ON_REAL_FILES = "Your own tools see the real files, so what exec writes shows there only after run_apply.";
const ON_ONE_DRAFT =
  "In the project, your own tools and exec work on one draft, which the user reviews when you exit. It needs no folders and no run_apply.";
const ON_WINDOWS =
  "This is Windows, which has no sandbox and no drafts: call exec with host: true and no folders. Its shell is cmd.exe. Give one program per call, with double quotes, since all other shell text needs an approval.";

/** Guidance for an agent host that has tools and skills of its own. */
export function agentHostGuidance(context: Context): string {
  const guidance = `${BESIDE_AGENT_HOST} ${isWrappedAgent(context) ? ON_ONE_DRAFT : ON_REAL_FILES}\n${TOOL_GUIDANCE}`;
  return context.machine.platform === "win32" ? `${guidance}\n${ON_WINDOWS}` : guidance;
}
