import path from "node:path";
import { statOf } from "../../core/base/paths.js";
import { ownValue } from "../../core/base/records.js";
import { type Context, contextWith } from "../../core/context/context.js";
import type { Scope, SkillState } from "../../guard/sandbox/profile/profile.js";
import { isExpired, scopeOf } from "../../guard/sandbox/profile/scopes.js";
import { backendMachine, sandboxSettings } from "../../guard/sandbox/profile/settings.js";
import { listStores, removeStores } from "../../guard/sandbox/state/store.js";
import { listSandboxes, removeSandbox, type Sandbox } from "../../guard/sandbox/upkeep.js";
import { requireSkill } from "../../skills/loading/find.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { sandboxList, sandboxPrune, sandboxRecreate } from "./operations.js";

type Row = ResultOf<typeof sandboxList>["sandboxes"][number];
type StateRow = ResultOf<typeof sandboxList>["skillStates"][number];

function rowOf({ key, backend, scratch, createdAt, lastUsedAt, containers, problem }: Sandbox): Row {
  const shown = containers.map(({ name, image, running }) => ({ name, image, running }));
  const row: Row = { scope: key, backend, scratchDir: scratch, createdAt, lastUsedAt, containers: shown };
  if (problem) row.problem = problem.message;
  return row;
}

function stateRowOf({ agentId, skillFolder, holdsKey, store }: SkillState): StateRow {
  return { agent: agentId, skillFolder, holdsKey, homeDir: path.join(store, "home"), layerDir: path.join(store, "layer") };
}

function removeStates(context: Context, shouldRemove: (state: SkillState) => boolean): StateRow[] {
  const removed = removeStores(backendMachine(context).sandboxesDir, shouldRemove);
  for (const { skillFolder } of removed) context.interaction.notice(`Deleted the private home and layer of ${skillFolder}.`);
  return removed.map(stateRowOf);
}

async function removeWhere(context: Context, shouldRemove: (sandbox: Sandbox) => boolean): Promise<{ removed: Row[] }> {
  const chosen = (await listSandboxes(context)).filter(shouldRemove);
  // Removing a sandbox whose engine is down throws, so those come last.
  for (const sandbox of chosen.toSorted((a, b) => Number(a.problem !== undefined) - Number(b.problem !== undefined))) {
    await removeSandbox(context, sandbox);
  }
  return { removed: chosen.map(rowOf) };
}

export async function list(context: Context): Promise<ResultOf<typeof sandboxList>> {
  const skillStates = listStores(backendMachine(context).sandboxesDir).map(stateRowOf);
  return { sandboxes: (await listSandboxes(context)).map(rowOf), skillStates };
}

export async function recreate(
  context: Context,
  { all, skill }: InputOf<typeof sandboxRecreate>,
): Promise<ResultOf<typeof sandboxRecreate>> {
  if (skill !== undefined) {
    const { baseDir } = (await requireSkill(context, skill)).skill;
    const shouldRemove = (state: SkillState): boolean =>
      state.skillFolder === baseDir && (all === true || state.agentId === context.agentId);
    return { removed: [], removedStates: removeStates(context, shouldRemove) };
  }
  const { key } = scopeOf(context, sandboxSettings(context));
  return { ...(await removeWhere(context, (sandbox) => all === true || sandbox.key === key)), removedStates: [] };
}

export async function prune(context: Context, { all }: InputOf<typeof sandboxPrune>): Promise<ResultOf<typeof sandboxPrune>> {
  const isIdle = (sandbox: Sandbox): boolean => !sandbox.containers.some(({ busy }) => busy);
  const { removed } = await removeWhere(
    context,
    (sandbox) => isIdle(sandbox) && (all === true || isExpired(sandbox, pruneLimits(context, sandbox))),
  );
  // If the skill's root is missing too, it may be on an unmounted disk, so it doesn't count as gone.
  const isGone = ({ skillFolder }: SkillState): boolean =>
    !statOf(skillFolder) && statOf(path.dirname(skillFolder)) !== undefined;
  return { removed, removedStates: removeStates(context, isGone) };
}

/** The current prune limits of the agent that owns this scope. */
function pruneLimits(context: Context, { key }: Scope): Scope["prune"] {
  const agent = ownValue(context.config.agents?.entries, key.split(":")[1] ?? "") ?? {};
  return sandboxSettings(contextWith(context, { agent })).prune;
}
