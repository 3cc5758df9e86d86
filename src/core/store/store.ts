import type Database from "libsql";
import { errnoOf, invalid } from "../base/errors.js";
import { statOf } from "../base/paths.js";
import { ensureDatabase, openDatabase } from "./driver.js";
import { MIGRATIONS } from "./migrations.js";

export type SqlValue = string | number | boolean | Uint8Array | null | undefined;

const BUSY_TIMEOUT_MS = 30_000;
const MAX_LOG_BYTES = 4 * 1024 * 1024;
/** On macOS a plain flush leaves data in the drive's cache. */
const FLUSHING = "PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON";

/**
 * One SQLite database, shared by every skillmoat process. Calls are synchronous, and parameters are positional. A string is
 * truncated at a NUL character, so store text that may hold one as JSON.
 */
export class Store {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #file: string;
  #checkpointer: Database.Database | undefined;
  #depth = 0;
  #isOpen = true;

  /** Opens the file, creating or migrating it. A database newer than `migrations` is refused and left untouched. */
  constructor(file: string, migrations: readonly string[] = MIGRATIONS) {
    ensureDatabase(file);
    this.#file = file;
    this.#database = openDatabase(file);
    try {
      this.#database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; ${FLUSHING}`);
      this.#database.exec(`PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = ${MAX_LOG_BYTES}`);
      this.#migrate(file, migrations);
      this.#database.exec("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    } catch (error) {
      this.#database.close();
      throw error;
    }
  }

  all<Row>(sql: string, ...parameters: SqlValue[]): Row[] {
    const rows = this.#prepare(sql).all(parameters.map(bindable)) as Record<string, unknown>[];
    for (const row of rows) {
      for (const column in row) if (row[column] instanceof ArrayBuffer) row[column] = Buffer.from(row[column]);
    }
    return rows as Row[];
  }

  get<Row>(sql: string, ...parameters: SqlValue[]): Row | undefined {
    return this.all<Row>(sql, ...parameters)[0];
  }

  /** Returns how many rows changed. */
  run(sql: string, ...parameters: SqlValue[]): number {
    const { changes } = this.#prepare(sql).run(parameters.map(bindable));
    if (this.#depth === 0) this.#checkpoint();
    return changes;
  }

  /** Runs synchronous `work` holding the write lock. Calls may nest. A commit survives a crash of the process. */
  transaction<T>(work: () => T): T {
    const nested = this.#depth > 0;
    this.#database.exec(nested ? "SAVEPOINT nested" : "BEGIN IMMEDIATE");
    this.#depth++;
    try {
      const result = work();
      this.#database.exec(nested ? "RELEASE nested" : "COMMIT");
      if (!nested) this.#checkpoint();
      return result;
    } catch (error) {
      if (this.#database.inTransaction) this.#database.exec(nested ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK");
      throw error;
    } finally {
      this.#depth--;
    }
  }

  /** An outermost transaction whose commit also survives a power cut: for a record that must precede a change on disk. */
  durably<T>(work: () => T): T {
    this.#database.exec("PRAGMA synchronous = FULL");
    try {
      return this.transaction(work);
    } finally {
      this.#database.exec("PRAGMA synchronous = NORMAL");
    }
  }

  /** A value that changes whenever this or any other process writes to the database. */
  changeStamp(): string {
    return JSON.stringify(this.get("SELECT data_version, total_changes() AS own FROM pragma_data_version"));
  }

  /** A number that changes whenever another connection writes to the database. */
  othersVersion(): number | undefined {
    return this.get<{ data_version: number }>("PRAGMA data_version")?.data_version;
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  close(): void {
    this.#isOpen = false;
    this.#statements.clear();
    this.#checkpointer?.close();
    this.#database.close();
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #migrate(file: string, migrations: readonly string[]): void {
    const pending = (): readonly string[] => {
      const format = this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
      if (format <= migrations.length) return migrations.slice(format);
      const message = `${file} has format ${format}; this skillmoat reads up to format ${migrations.length}.`;
      throw invalid("newer_format", message, "Upgrade skillmoat. The database was left as it is.");
    };
    if (pending().length === 0) return;
    this.transaction(() => {
      // Asked again under the lock, since another process may have migrated meanwhile.
      for (const migration of pending()) this.#database.exec(migration);
      this.#database.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }

  /**
   * Before 3.51.3, SQLite can lose a commit that restarts the log while another connection checkpoints it. So automatic
   * checkpoints are off: a second connection checkpoints while this one holds the write lock.
   */
  #checkpoint(): void {
    if ((statOf(`${this.#file}-wal`)?.size ?? 0) <= MAX_LOG_BYTES || this.#database.inTransaction) return;
    try {
      this.#database.exec("BEGIN IMMEDIATE");
      this.#checkpointer ??= openDatabase(this.#file);
      this.#checkpointer.exec(`${FLUSHING}; PRAGMA wal_checkpoint(PASSIVE)`);
    } catch (error) {
      // Ignore a failed checkpoint: the caller's write is committed, and the next write tries again.
      if (!errnoOf(error)?.startsWith("SQLITE_")) throw error;
    } finally {
      if (this.#database.inTransaction) this.#database.exec("ROLLBACK");
    }
  }
}

/** The driver aborts the process on a value of a type that it does not know. */
function bindable(value: SqlValue): string | number | Buffer | null {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  return typeof value === "boolean" ? Number(value) : (value ?? null);
}
