import { ownValue } from "../../core/base/records.js";
import { type Context, contextWith } from "../../core/context/context.js";
import type { Scope } from "../../guard/sandbox/profile/profile.js";
import { isExpired, scopeOf } from "../../guard/sandbox/profile/scopes.js";
import { sandboxSettings } from "../../guard/sandbox/profile/settings.js";
import { listSandboxes, removeSandbox, type Sandbox } from "../../guard/sandbox/upkeep.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { sandboxList, sandboxPrune, sandboxRecreate } from "./operations.js";

type Row = ResultOf<typeof sandboxList>["sandboxes"][number];

function rowOf({ key, backend, scratch, createdAt, lastUsedAt, containers, problem }: Sandbox): Row {
  const shown = containers.map(({ name, image, running }) => ({ name, image, running }));
  return {
    scope: key,
    backend,
    scratchDir: scratch,
    createdAt,
    lastUsedAt,
    containers: shown,
    ...(problem && { problem: problem.message }),
  };
}

async function removeWhere(context: Context, goes: (sandbox: Sandbox) => boolean): Promise<{ removed: Row[] }> {
  const chosen = (await listSandboxes(context)).filter(goes);
  // One whose engine is down throws, so it comes last.
  for (const sandbox of chosen.toSorted((a, b) => Number(a.problem !== undefined) - Number(b.problem !== undefined))) {
    await removeSandbox(context, sandbox);
  }
  return { removed: chosen.map(rowOf) };
}

export async function list(context: Context): Promise<ResultOf<typeof sandboxList>> {
  return { sandboxes: (await listSandboxes(context)).map(rowOf) };
}

export function recreate(context: Context, { all }: InputOf<typeof sandboxRecreate>): Promise<ResultOf<typeof sandboxRecreate>> {
  const { key } = scopeOf(context, sandboxSettings(context));
  return removeWhere(context, (sandbox) => all === true || sandbox.key === key);
}

export function prune(context: Context, { all }: InputOf<typeof sandboxPrune>): Promise<ResultOf<typeof sandboxPrune>> {
  const isIdle = (sandbox: Sandbox): boolean => !sandbox.containers.some(({ busy }) => busy);
  return removeWhere(
    context,
    (sandbox) => isIdle(sandbox) && (all === true || isExpired(sandbox, pruneLimits(context, sandbox))),
  );
}

/** The limits of the agent that a scope belongs to, as the config has them now. */
function pruneLimits(context: Context, { key }: Scope): Scope["prune"] {
  const agent = ownValue(context.config.agents?.entries, key.split(":")[1] ?? "") ?? {};
  return sandboxSettings(contextWith(context, { agent })).prune;
}
