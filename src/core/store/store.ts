import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type Database from "libsql";
import { errnoOf, invalid } from "../base/errors.js";
import { MIGRATIONS } from "./migrations.js";

export type SqlValue = string | number | boolean | Uint8Array | null | undefined;

const BUSY_TIMEOUT_MS = 30_000;

/**
 * One SQLite database, shared by every skillmoat process. Calls are synchronous, and parameters are positional.
 * Text ends at a NUL character, so store text that may hold one as JSON.
 */
export class Store {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  #depth = 0;

  /** Opens the file, creating or migrating it. A format newer than `migrations` is refused untouched. */
  constructor(file: string, migrations: readonly string[] = MIGRATIONS) {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    createPrivately(file);
    this.#database = new (loadDriver())(file);
    try {
      this.#database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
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
    return this.#prepare(sql).run(parameters.map(bindable)).changes;
  }

  /** Runs synchronous `work` holding the write lock. It nests. A commit survives the death of the process. */
  transaction<T>(work: () => T): T {
    const nested = this.#depth > 0;
    this.#database.exec(nested ? "SAVEPOINT nested" : "BEGIN IMMEDIATE");
    this.#depth++;
    try {
      const result = work();
      this.#database.exec(nested ? "RELEASE nested" : "COMMIT");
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

  /** Differs from an earlier one if this or any other process has written since. */
  changeStamp(): string {
    return JSON.stringify(this.get("SELECT data_version, total_changes() AS own FROM pragma_data_version"));
  }

  close(): void {
    this.#statements.clear();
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
    this.#enableWriteAheadLog();
    this.transaction(() => {
      // Asked again under the lock, since another process may have migrated meanwhile.
      for (const migration of pending()) this.#database.exec(migration);
      this.#database.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }

  /** This one statement ignores the busy time-out, so processes that start together must retry by themselves. */
  #enableWriteAheadLog(): void {
    const deadline = Date.now() + BUSY_TIMEOUT_MS;
    for (;;) {
      try {
        this.#database.exec("PRAGMA journal_mode = WAL");
        return;
      } catch (error) {
        if (!errnoOf(error)?.startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5 + Math.random() * 20);
      }
    }
  }
}

/** Loaded on first use and not on import: the driver costs more than a whole warm listing. */
function loadDriver(): typeof Database {
  // It finds the C library from a process report, which would otherwise look up the name of every open socket.
  const report = process.report as { excludeNetwork?: boolean };
  const { excludeNetwork = false } = report;
  report.excludeNetwork = true;
  try {
    return createRequire(import.meta.url)("libsql") as typeof Database;
  } finally {
    report.excludeNetwork = excludeNetwork;
  }
}

/** An existing file is never opened here: closing any descriptor of it would drop this process's SQLite locks. */
function createPrivately(file: string): void {
  try {
    fs.closeSync(fs.openSync(file, "wx", 0o600));
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
    fs.accessSync(file, fs.constants.R_OK | fs.constants.W_OK);
  }
}

/** The driver aborts the process on a value of a type that it does not know. */
function bindable(value: SqlValue): string | number | Buffer | null {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  return typeof value === "boolean" ? Number(value) : (value ?? null);
}
