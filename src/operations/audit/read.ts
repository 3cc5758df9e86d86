import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { listEvents, listHostUsage, listUsage } from "../../guard/audit/queries.js";
import { chainQueuedEvents } from "../../guard/audit/queue.js";
import { verifyChain } from "../../guard/audit/verify.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { auditList, auditUsage, auditVerify } from "./operations.js";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function timeOf(text: string): string {
  const [, count, unit = ""] = /^(\d{1,4})([smhdw])$/.exec(text) ?? [];
  const written = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  const time = count === undefined ? written : Date.now() - Number(count) * (UNIT_MS[unit] ?? 0);
  if (!Number.isNaN(time)) return new Date(time).toISOString();
  throw invalid(
    "invalid_input",
    msg`"${text}" is not a time.`,
    "Write a date such as 2026-01-31, or an age such as 30m, 12h or 7d.",
  );
}

export async function listAudit(
  context: Context,
  { since, limit = 100, ...filter }: InputOf<typeof auditList>,
): Promise<ResultOf<typeof auditList>> {
  await chainQueuedEvents(context);
  const found = listEvents(context.store, { ...filter, since: since && timeOf(since), limit: limit + 1 });
  const events = found.slice(0, limit);
  return { events, next: found.length > limit ? (events.at(-1)?.seq ?? null) : null };
}

export function showUsage(context: Context): ResultOf<typeof auditUsage> {
  const hosts = listHostUsage(context.store);
  const hostsOf = (name: string): string[] =>
    hosts.flatMap(({ skill, host, connections }) => (skill === name && connections > 0 ? [host] : []));
  return { skills: listUsage(context.store).map((usage) => ({ ...usage, hosts: hostsOf(usage.skill) })), hosts };
}

export async function verifyAudit(
  context: Context,
  { anchor }: InputOf<typeof auditVerify>,
): Promise<ResultOf<typeof auditVerify>> {
  await chainQueuedEvents(context);
  return verifyChain(context.store, anchor, (done, total) => context.interaction.progress?.("Verifying", done, total));
}
