export type Value = string | number | Buffer | null;

/** SQL that works in both SQLite and PostgreSQL, with `?` for each value. */
export interface Statement {
  sql: string;
  values: Value[];
  /** If the statement changes no row, another writer came first, and the whole commit is rolled back. */
  mustChange?: true;
}

/** A hub's storage: records in tables, and archives keyed by SHA-256. All replicas share one store. */
export interface HubStore {
  /** The store's location for messages, without any password. */
  label: string;
  rows<Row>(sql: string, ...values: Value[]): Promise<Row[]>;
  /** Applies all of the statements or none, durably. Returns false if a `mustChange` statement changed no row. */
  commit(...statements: Statement[]): Promise<boolean>;
  /** Stores an archive atomically. It is not served until a version's record refers to it. */
  putArchive(hash: string, bytes: Buffer): Promise<void>;
  getArchive(hash: string): Promise<Buffer | undefined>;
  close(): Promise<void>;
}

export function statement(sql: string, ...values: Value[]): Statement {
  return { sql, values };
}

export function guard(sql: string, ...values: Value[]): Statement {
  return { sql, values, mustChange: true };
}
