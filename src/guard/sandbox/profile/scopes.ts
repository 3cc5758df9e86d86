import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../../core/base/atomic-write.js";
import { sha256 } from "../../../core/base/digest.js";
import { statOf } from "../../../core/base/paths.js";
import { readTextIfPresent } from "../../../core/base/read-file.js";
import { ownFormat, readVersioned } from "../../../core/base/versioned-json.js";
import type { Context } from "../../../core/context/context.js";
import type { BackendName, Scope } from "./profile.js";
import { backendMachine, type SandboxSettings } from "./settings.js";

const RECORD = "scope.json";
const VERSION = 1;
const MAX_RECORD_BYTES = 64 * 1024;
const HOUR_MS = 3_600_000;

export interface ScopeRecord extends Scope {
  backend: BackendName;
  createdAt: string;
  lastUsedAt: string;
}

/** A name for a scope that is legal for a folder and a container, and that no other key shares. */
export function scopeSlug(key: string): string {
  return `${key
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 32)}-${sha256(key).slice(0, 12)}`;
}

export function sessionScopeKey(agentId: string, sessionKey: string): string {
  return `session:${agentId}:${sessionKey}`;
}

export function scopeOf(context: Context, settings: SandboxSettings): Scope {
  const keys = {
    shared: "shared",
    agent: `agent:${context.agentId}`,
    session: sessionScopeKey(context.agentId, context.sessionKey),
  };
  const key = keys[settings.scope];
  const folder = path.join(backendMachine(context).sandboxesDir, scopeSlug(key));
  const scratch = settings.workspaceRoot ? path.join(settings.workspaceRoot, scopeSlug(key)) : path.join(folder, "workspace");
  return { key, folder, scratch, prune: settings.prune };
}

/** Makes the scope's folders and notes that it is in use. The record's modification time is the time of last use. */
export function touchScope(scope: Scope, backend: BackendName): void {
  // Only the parent is private. The scratch folder keeps the default mode, since a container may run as another user.
  if (statOf(scope.scratch) === undefined) {
    fs.mkdirSync(path.dirname(scope.scratch), { recursive: true, mode: 0o700 });
    fs.mkdirSync(scope.scratch, { recursive: true });
  }
  const file = path.join(scope.folder, RECORD);
  const stored = readTextIfPresent(file, MAX_RECORD_BYTES);
  const record = JSON.stringify({ version: VERSION, ...scope, backend });
  if (stored === record) fs.utimesSync(file, new Date(), new Date());
  else writeAtomically(file, record, { durable: false });
}

/** When the scope's latest command started. The folder's time is set by `markStart`. */
export function startOfLastRun(scope: Scope): number {
  return statOf(scope.folder)?.mtimeMs ?? Date.now();
}

export function markStart(scope: Scope): void {
  fs.utimesSync(scope.folder, new Date(), new Date());
}

export function readScopes(sandboxesDir: string): ScopeRecord[] {
  if (statOf(sandboxesDir) === undefined) return [];
  return fs.readdirSync(sandboxesDir).flatMap((name) => {
    const folder = path.join(sandboxesDir, name);
    const file = path.join(folder, RECORD);
    const reading = readVersioned(file, MAX_RECORD_BYTES, { version: VERSION, schema: ownFormat<ScopeRecord>(VERSION) });
    if (reading === undefined || !("value" in reading)) return [];
    const { key, scratch, prune, backend } = reading.value;
    const lastUsed = fs.statSync(file).mtime;
    const { birthtime, birthtimeMs } = fs.statSync(folder);
    const createdAt = (birthtimeMs > 0 ? birthtime : lastUsed).toISOString();
    return [{ key, folder, scratch, prune, backend, createdAt, lastUsedAt: lastUsed.toISOString() }];
  });
}

/** A limit of 0 is no limit. */
function isOlder(time: string, hours: number): boolean {
  return hours > 0 && Date.now() - Date.parse(time) > hours * HOUR_MS;
}

export function isPastMaxAge(createdAt: string, { maxAgeDays }: Scope["prune"]): boolean {
  return isOlder(createdAt, maxAgeDays * 24);
}

export function isExpired(times: Pick<ScopeRecord, "createdAt" | "lastUsedAt">, prune: Scope["prune"]): boolean {
  return isOlder(times.lastUsedAt, prune.idleHours) || isPastMaxAge(times.createdAt, prune);
}
