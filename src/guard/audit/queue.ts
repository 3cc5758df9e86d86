// Audit events that wait in files until they are added to the chain. The hook uses this queue because opening the database would
// take a third of each call's time.
import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { isMissing } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { actorName } from "../../core/base/principal.js";
import { withoutUrlSecrets } from "../../core/base/url-secrets.js";
import { type Context, contextWith } from "../../core/context/context.js";
import type { NewEvent } from "./events.js";

interface Queued extends NewEvent {
  at: string;
  agentId: string;
  sessionKey: string;
}

/** A queue file's name holds the format's version, and sorts by time. */
const FILE_NAME = /^v1-[\d-]+\.json$/;
const MAX_QUEUED = 100;
/** Longer than the log's own limit, so that a secret that crosses that limit is still whole when it is redacted. */
const MAX_SUBJECT_LENGTH = 70_000;

function queueDir({ locations }: Context): string {
  return path.join(locations.stateDir, "audit-queue");
}

function queuedFiles(context: Context): string[] {
  const folder = queueDir(context);
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => FILE_NAME.test(name)).map((name) => path.join(folder, name));
}

/** Secrets are redacted later, when the event is added to the chain. Until then its file is as private as the stored keys. */
export async function queueEvent(context: Context, event: NewEvent): Promise<void> {
  const { agentId, sessionKey, principal } = context;
  const subject = withoutUrlSecrets(event.subject?.slice(0, MAX_SUBJECT_LENGTH) ?? "");
  const queued: Queued = { ...event, subject, actor: actorName(principal), at: new Date().toISOString(), agentId, sessionKey };
  const name = `v1-${Date.now()}-${process.hrtime.bigint()}-${process.pid}.json`;
  writeAtomically(path.join(queueDir(context), name), JSON.stringify(queued), { durable: false });
  if (queuedFiles(context).length >= MAX_QUEUED) await chainQueuedEvents(context);
}

/** Undefined if another process has already removed the file, or a power cut left it incomplete. */
function readQueued(file: string): Queued | undefined {
  try {
    const reading = parseJson5(fs.readFileSync(file, "utf8"));
    return "value" in reading ? (reading.value as Queued) : undefined;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export async function chainQueuedEvents(context: Context): Promise<void> {
  const files = queuedFiles(context).sort();
  if (files.length === 0) return;
  const { appendEvent } = await import("./events.js");
  const redactor = (await import("../secrets/known-values.js")).redactorFor(context);
  const { store } = context;
  store.transaction(() => {
    for (const file of files) {
      const queued = readQueued(file);
      if (queued === undefined) continue;
      const { agentId, sessionKey, ...event } = queued;
      const queuedAs = path.basename(file, ".json");
      // Skip an event that is already in the chain: its file is deleted only after the commit, and stays if the process is
      // killed.
      if (store.get("SELECT 1 FROM audit_events WHERE at = ? AND instr(details, ?)", event.at, queuedAs)) continue;
      const details = { ...redactor.value(event.details), queuedAs };
      appendEvent(contextWith(context, { agentId, sessionKey }), {
        ...event,
        subject: redactor.text(event.subject ?? ""),
        details,
      });
    }
  });
  for (const file of files) fs.rmSync(file, { force: true });
}
