import pg from "pg";
import { errnoOf, failure, invalid, messageOf, SkillmoatError } from "../../core/base/errors.js";
import type { HubStore, Value } from "./hub-store.js";
import { HUB_MIGRATIONS } from "./migrations.js";

const CONNECT_TIMEOUT_MS = 10_000;
/** A replica that hangs in a commit must not hold the others up for ever. */
const IDLE_TRANSACTION_MS = 60_000;
const MIGRATION_LOCK = 0x6d6f6174;

const OWN_TABLES = `
CREATE TABLE IF NOT EXISTS hub_formats (format INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS hub_archives (hash TEXT PRIMARY KEY, bytes BYTEA NOT NULL)`;

function withNumberedParameters(sql: string): string {
  let count = 0;
  return sql.replaceAll("?", () => `$${++count}`);
}

/** Commits if `work` returns true, and otherwise rolls back. */
async function inTransaction(pool: pg.Pool, work: (client: pg.PoolClient) => Promise<boolean>): Promise<boolean> {
  const client = await pool.connect();
  let isBroken = false;
  // A lost connection fails the running query too; without a listener it would also end the process.
  const markBroken = (): void => {
    isBroken = true;
  };
  client.on("error", markBroken);
  try {
    await client.query(
      `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_MS}`,
    );
    const isKept = await work(client);
    await client.query(isKept ? "COMMIT" : "ROLLBACK");
    return isKept;
  } catch (error) {
    markBroken();
    throw error;
  } finally {
    // Dropping the connection rolls its transaction back.
    client.release(isBroken);
    client.off("error", markBroken);
  }
}

async function migrate(client: pg.PoolClient, label: string): Promise<boolean> {
  await client.query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK}); ${OWN_TABLES}`);
  const { format } = (await client.query("SELECT COALESCE(MAX(format), 0) AS format FROM hub_formats")).rows[0];
  if (format > HUB_MIGRATIONS.length) {
    const message = `${label} has format ${format}; this skillmoat reads up to format ${HUB_MIGRATIONS.length}.`;
    throw invalid("newer_format", message, "Upgrade skillmoat. The database was left as it is.");
  }
  for (const [index, migration] of HUB_MIGRATIONS.entries()) {
    if (index >= format) await client.query(`${migration}; INSERT INTO hub_formats VALUES (${index + 1})`);
  }
  return true;
}

/** Keeps both records and archives in PostgreSQL, so that replicas need no shared disk. */
export async function openPostgresStore(url: URL, notice: (message: string) => void): Promise<HubStore> {
  const label = `postgres://${url.host}${url.pathname}`;
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({ connectionString: url.href, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, types });
  pool.on("error", (error) => notice(`warning: a connection to ${label} was lost: ${error.message}`));
  try {
    await inTransaction(pool, (client) => migrate(client, label));
  } catch (error) {
    await pool.end();
    if (error instanceof SkillmoatError) throw error;
    const hint = "Check that the database exists, and that the URL's user may create tables in it.";
    throw failure("database_unavailable", `${label} can't be used: ${messageOf(error) || errnoOf(error)}.`, hint);
  }
  const rows = async <Row>(sql: string, ...values: Value[]): Promise<Row[]> =>
    (await pool.query(withNumberedParameters(sql), values)).rows;
  return {
    label,
    rows,
    commit: (...statements) =>
      inTransaction(pool, async (client) => {
        for (const { sql, values, mustChange } of statements) {
          if ((await client.query(withNumberedParameters(sql), values)).rowCount === 0 && mustChange) return false;
        }
        return true;
      }),
    async putArchive(hash, bytes) {
      await rows("INSERT INTO hub_archives VALUES (?, ?) ON CONFLICT DO NOTHING", hash, bytes);
    },
    getArchive: async (hash) => (await rows<{ bytes: Buffer }>("SELECT bytes FROM hub_archives WHERE hash = ?", hash))[0]?.bytes,
    close: () => pool.end(),
  };
}
