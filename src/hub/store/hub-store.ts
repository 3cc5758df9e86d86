export type Value = string | number | Buffer | null;

/** SQL that both databases read alike, with `?` for each value. */
export interface Statement {
  sql: string;
  values: Value[];
  /** If the statement changes no row, another writer came first, and the whole commit is rolled back. */
  mustChange?: true;
}

/** All that a hub keeps: records in tables, and archives by their SHA-256. Replicas share one. */
export interface HubStore {
  /** Where it is, without any password. */
  label: string;
  rows<Row>(sql: string, ...values: Value[]): Promise<Row[]>;
  /** Applies all of the statements or none, durably. Returns false if a `mustChange` statement changed no row. */
  commit(...statements: Statement[]): Promise<boolean>;
  /** An archive is whole or absent, and is invisible until a record names it. */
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
