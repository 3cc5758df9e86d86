import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import type { HubStore } from "./hub-store.js";
import { openSqliteStore } from "./sqlite.js";

/** Opens PostgreSQL if a database URL is given, and otherwise SQLite in the state folder. */
export async function openHubStore(context: Context, flag?: string): Promise<HubStore> {
  const written = (flag || context.env.SKILLMOAT_HUB_DATABASE || context.config.hub?.database)?.trim();
  if (!written) return openSqliteStore(path.join(context.locations.stateDir, "hub"));
  if (!/^postgres(?:ql)?:\/\//.test(written) || !URL.canParse(written)) {
    const hint = "Write postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded.";
    throw invalid("invalid_database_url", "The hub's database is not a PostgreSQL URL.", hint);
  }
  return (await import("./postgres.js")).openPostgresStore(new URL(written), context.interaction.notice);
}
