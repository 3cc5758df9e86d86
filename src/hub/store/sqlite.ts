import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { isMissing } from "../../core/base/errors.js";
import { Store } from "../../core/store/store.js";
import type { HubStore, Value } from "./hub-store.js";
import { HUB_MIGRATIONS } from "./migrations.js";

const OVERTAKEN = new Error("A guard changed no row.");

/** Records in `hub.db`, and archives as files beside it. */
export function openSqliteStore(folder: string): HubStore {
  const database = new Store(path.join(folder, "hub.db"), HUB_MIGRATIONS);
  const fileOf = (hash: string): string => path.join(folder, "archives", hash.slice(0, 2), `${hash}.zip`);
  return {
    label: folder,
    rows: async <Row>(sql: string, ...values: Value[]) => database.all<Row>(sql, ...values),
    async commit(...statements) {
      try {
        database.durably(() => {
          for (const { sql, values, mustChange } of statements)
            if (database.run(sql, ...values) === 0 && mustChange) throw OVERTAKEN;
        });
        return true;
      } catch (error) {
        if (error === OVERTAKEN) return false;
        throw error;
      }
    },
    putArchive: async (hash, bytes) => writeAtomically(fileOf(hash), bytes),
    async getArchive(hash) {
      try {
        // A synchronous read: most archives are a few kB, and four trips to the thread pool would cost more than the read.
        return fs.readFileSync(fileOf(hash));
      } catch (error) {
        if (isMissing(error)) return undefined;
        throw error;
      }
    },
    close: async () => database.close(),
  };
}
