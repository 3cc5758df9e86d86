// The scans that happen after a publish: VirusTotal and the model, and our scanner again once its rules have changed.
import { setImmediate as yieldToRequests } from "node:timers/promises";
import { messageOf, SkillmoatError } from "../core/base/errors.js";
import type { Context } from "../core/context/context.js";
import { RULES_VERSION } from "../skills/scan/rules.js";
import { type ScanResult, scanBundle, toFinding } from "../skills/scan/scan.js";
import { type ExtraScans, raisedVerdict, runExtraScans } from "../supply/install/extra-scans.js";
import { type Archived, bundleOf } from "./archives.js";
import type { Hub } from "./hub.js";
import { commitChange } from "./records.js";
import { guard, type Statement, statement } from "./store/hub-store.js";

interface Due extends Archived {
  digest: string;
  scan: string;
  layers_due_at: number;
  layers_attempts: number;
}

const RESCAN_BATCH = 50;
/** How long a replica holds the exclusive right to scan a version. If it crashes, another takes over after this time. */
const LEASE_MS = 10 * 60_000;
const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 30 * 60_000;

export function hasExtraScans({ config }: Context): boolean {
  return config.scan?.virusTotal?.enabled === true || config.scan?.review === true;
}

async function rescan({ store, context }: Hub, release: Archived): Promise<Statement> {
  // A replica with older scan rules must not overwrite a result from newer rules.
  const where = "WHERE slug = ? AND version = ? AND rules_version < ?";
  const key = [release.slug, release.version, RULES_VERSION];
  const record = (scan: ScanResult): Statement => {
    const sql = `UPDATE hub_versions SET rules_version = ?, scan_verdict = ?, scan = ? ${where}`;
    return statement(sql, RULES_VERSION, scan.verdict, JSON.stringify({ ...scan, checkedAt: Date.now() }), ...key);
  };
  try {
    const scan = scanBundle(await bundleOf(store, release));
    if (scan.verdict === "critical")
      context.interaction.notice(`${release.slug}@${release.version} is blocked: its rescan is critical.`);
    return record(scan);
  } catch (error) {
    if (!(error instanceof SkillmoatError)) throw error;
    context.interaction.notice(`warning: ${error.message} It is blocked until \`hub rescan\` can read it.`);
    const unread = toFinding({ rule: "unscanned-file", severity: "critical", file: ".", line: 1, evidence: error.message });
    return record({ verdict: "critical", findings: [unread], rulesVersion: RULES_VERSION });
  }
}

/** Rescans one batch of the versions that were scanned with older rules. Returns false if there were none. */
export async function rescanOutdated(hub: Hub): Promise<boolean> {
  const sql = `SELECT slug, version, archive FROM hub_versions WHERE rules_version < ? LIMIT ${RESCAN_BATCH}`;
  const outdated = await hub.store.rows<Archived>(sql, RULES_VERSION);
  if (outdated.length === 0) return false;
  const changes: Statement[] = [];
  for (const release of outdated) {
    changes.push(await rescan(hub, release));
    await yieldToRequests();
  }
  return commitChange(
    hub.store,
    outdated.map(({ slug }) => slug),
    ...changes,
  );
}

function isSettled({ virusTotal = [], model }: ExtraScans): boolean {
  return [...virusTotal, model].every((scan) => scan?.status !== "error" && scan?.status !== "pending");
}

async function askForExtraScans({ store, context }: Hub, due: Due): Promise<ExtraScans | undefined> {
  try {
    return await runExtraScans(context, await bundleOf(store, due), { ...JSON.parse(due.scan), hash: due.digest }, {});
  } catch (error) {
    if (!context.signal?.aborted)
      context.interaction.notice(`warning: ${due.slug}@${due.version} was not scanned: ${messageOf(error)}`);
    return undefined;
  }
}

/** Runs VirusTotal and the model review on one version that is due. Returns false if none was due. */
export async function runDueExtraScans(hub: Hub): Promise<boolean> {
  const { store, context } = hub;
  const [due] = await store.rows<Due>(
    `SELECT slug, version, archive, digest, scan, layers_due_at, layers_attempts FROM hub_versions
     WHERE layers_due_at <= ? ORDER BY layers_due_at DESC LIMIT 1`,
    Date.now(),
  );
  if (due === undefined) return false;
  const update = (change: string, ...values: (string | number | null)[]): Statement =>
    statement(`UPDATE hub_versions SET ${change} WHERE slug = ? AND version = ?`, ...values, due.slug, due.version);
  const lease = "UPDATE hub_versions SET layers_due_at = ? WHERE slug = ? AND version = ? AND layers_due_at = ?";
  if (!(await store.commit(guard(lease, Date.now() + LEASE_MS, due.slug, due.version, due.layers_due_at)))) return true;

  const scans = await askForExtraScans(hub, due);
  const verdict = raisedVerdict("clean", scans ?? {});
  const report = JSON.stringify({ ...scans, checkedAt: Date.now() });
  if (scans !== undefined && (isSettled(scans) || verdict === "critical")) {
    if (verdict === "critical")
      context.interaction.notice(`${due.slug}@${due.version} is blocked by VirusTotal or the model review.`);
    return commitChange(store, [due.slug], update("layers_verdict = ?, layers = ?, layers_due_at = NULL", verdict, report));
  }
  // If a scan gave no answer, retry later. A new version stays pending and shows why; a served one keeps its last result.
  const waitMs = context.signal?.aborted ? 0 : Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** due.layers_attempts);
  const retry =
    "layers_due_at = ?, layers_attempts = layers_attempts + 1, layers = CASE layers_verdict WHEN 'pending' THEN ? ELSE layers END";
  return store.commit(update(retry, Date.now() + waitMs, report));
}
