import path from "node:path";
import { SkillmoatError } from "../../core/base/errors.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { findBackend } from "./backends/backends.js";
import type { ContainerInfo } from "./profile/profile.js";
import { readScopes, type ScopeRecord, scopeSlug } from "./profile/scopes.js";
import { backendMachine } from "./profile/settings.js";

export interface Sandbox extends ScopeRecord {
  containers: ContainerInfo[];
  /** Why its containers could not be listed. */
  problem?: SkillmoatError;
}

/** Every scope that has been used, with its containers as their back end reports them now. */
export async function listSandboxes(context: Context): Promise<Sandbox[]> {
  const records = readScopes(backendMachine(context).sandboxesDir);
  const sandboxes: Sandbox[] = [];
  for (const backend of new Set(records.map((record) => record.backend))) {
    const found = await containersOf(context, backend);
    for (const record of records.filter((candidate) => candidate.backend === backend)) {
      if (found instanceof SkillmoatError) sandboxes.push({ ...record, containers: [], problem: found });
      else sandboxes.push({ ...record, containers: found.filter(({ scope }) => scope === record.key) });
    }
  }
  return sandboxes.sort((a, b) => b.lastUsedAt.localeCompare(a.lastUsedAt));
}

async function containersOf(context: Context, backend: string): Promise<ContainerInfo[] | SkillmoatError> {
  try {
    return (await findBackend(backend)?.containers?.list(backendMachine(context))) ?? [];
  } catch (error) {
    if (error instanceof SkillmoatError) return error;
    throw error;
  }
}

/** Removes a scope's containers, scratch folder and record. Its next command starts afresh. */
export async function removeSandbox(context: Context, sandbox: Sandbox): Promise<void> {
  if (sandbox.problem) throw sandbox.problem;
  const names = sandbox.containers.map(({ name }) => name);
  await findBackend(sandbox.backend)?.containers?.remove(backendMachine(context), names);
  // Only a folder that skillmoat named is deleted, whatever the record says.
  if (path.basename(sandbox.scratch) === scopeSlug(sandbox.key)) removeTree(sandbox.scratch);
  removeTree(sandbox.folder);
}
