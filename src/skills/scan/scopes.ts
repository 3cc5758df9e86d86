// The keys under which a trace stores variables and functions. An unscoped name is shared by all of a skill's scripts.

import type { Routine, Statement } from "./statement-types.js";
import { defaultExportName } from "./statements.js";

/** The key of a variable. In bundled code, a variable belongs to the nearest enclosing function that declares it. */
export function keyOf(path: string, routine: Routine | undefined, name: string): string {
  let owner = routine;
  while (owner?.scope && !owner.scope.names.has(name)) owner = owner.scope.parent;
  return `${path}\0${owner?.name ?? ""}\0${name}`;
}

/** The keys under which a function's callers find it. */
function callKeysOf(path: string, { name, scope }: Routine): string[] {
  if (scope === undefined) return [name];
  const { alias, parent, isMethod } = scope;
  if (alias === undefined) return [];
  // A minifier shortens only private names, so a longer top-level name may be called from other files.
  const isPublic = parent?.name === "" && alias.length > 2 && alias !== "exports";
  const key = isMethod ? `.${alias}` : keyOf(path, parent, alias);
  return isPublic ? [key, alias] : [key];
}

/** The statement that opens each function, by the keys under which its callers find it. */
export function routinesIn(statements: Statement[]): Map<string, Statement> {
  const routines = new Map<string, Statement>();
  const ambiguous = new Set<string>();
  for (const statement of statements) {
    if (!statement.routine) continue;
    for (const key of callKeysOf(statement.source.path, statement.routine)) {
      const known = routines.get(key)?.routine;
      if (known === undefined) routines.set(key, statement);
      else if (key.startsWith(".") && known !== statement.routine) ambiguous.add(key);
    }
  }
  // Drop methods that share a name, since there is no telling which one a call means.
  for (const key of ambiguous) routines.delete(key);
  return routines;
}

/** In bundled code, the keys that receive what a statement returns or exports. */
export function resultKeysOf(text: string, path: string, routine: Routine): string[] {
  if (routine.name === "") {
    const exported = /\b(?:exports\.|export (?:const|let|var) |window\.|globalThis\.)(\w{1,80}) ?=/.exec(text)?.[1];
    if (exported !== undefined) return [exported];
    return /\bmodule\.exports ?=|\bexport default\b/.test(text) ? [defaultExportName(path)] : [];
  }
  if (!/\breturn\b|\bresolve\(|\.exports ?=/.test(text)) return [];
  // An object is not tainted by having a method that returns such a value.
  const isMember = routine.scope?.isMethod && routine.scope.alias !== "exports";
  const keys = callKeysOf(path, routine);
  if (!isMember) keys.push(keyOf(path, undefined, routine.name));
  return keys;
}
