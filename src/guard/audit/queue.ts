// Events that wait in files to join the chain. Opening the database would be a third of the time of each hook call.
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

/** The name holds the format's version, and sorts by time. */
const FILE_NAME = /^v1-[\d-]+\.json$/;
const MAX_QUEUED = 100;
/** Longer than the log keeps, so that a secret at the cut is still whole when it is redacted. */
const MAX_SUBJECT_LENGTH = 70_000;

function queueDir({ locations }: Context): string {
  return path.join(locations.stateDir, "audit-queue");
}

function queuedFiles(context: Context): string[] {
  const folder = queueDir(context);
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => FILE_NAME.test(name)).map((name) => path.join(folder, name));
}

/** Secrets are redacted as the event joins the chain. Until then it is as private as the stored keys beside it. */
export async function queueEvent(context: Context, event: NewEvent): Promise<void> {
  const { agentId, sessionKey, principal } = context;
  const subject = withoutUrlSecrets(event.subject?.slice(0, MAX_SUBJECT_LENGTH) ?? "");
  const queued: Queued = { ...event, subject, actor: actorName(principal), at: new Date().toISOString(), agentId, sessionKey };
  const name = `v1-${Date.now()}-${process.hrtime.bigint()}-${process.pid}.json`;
  writeAtomically(path.join(queueDir(context), name), JSON.stringify(queued), { durable: false });
  if (queuedFiles(context).length >= MAX_QUEUED) await chainQueuedEvents(context);
}

/** Undefined where another process took it, or a power cut left it incomplete. */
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
      // A file outlives its commit for a moment, or for good after a kill.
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
