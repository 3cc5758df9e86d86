import type { Store } from "../../core/store/store.js";

export const MAX_SECRET_LENGTH = 65_536;

export interface StoredSecret {
  id: string;
  value: string;
  updatedAt: string;
}

export function storedSecrets(store: Store): StoredSecret[] {
  return store.all<StoredSecret>("SELECT id, value, updated_at AS updatedAt FROM secrets ORDER BY id");
}

export function storedSecret(store: Store, id: string): string | undefined {
  return store.get<{ value: string }>("SELECT value FROM secrets WHERE id = ?", id)?.value;
}

export function saveSecret(store: Store, id: string, value: string): void {
  withSecureDelete(store, () =>
    store.run("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?)", id, value, new Date().toISOString()),
  );
}

/** Returns whether the secret existed. */
export function deleteSecret(store: Store, id: string): boolean {
  return withSecureDelete(store, () => store.run("DELETE FROM secrets WHERE id = ?", id)) > 0;
}

/** Makes a change that overwrites the old value. SQLite would otherwise leave it in a free page and in its log. */
function withSecureDelete<T>(store: Store, change: () => T): T {
  store.get("PRAGMA secure_delete = ON");
  const result = change();
  store.get("PRAGMA wal_checkpoint(TRUNCATE)");
  store.get("PRAGMA secure_delete = OFF");
  return result;
}
