// Audits a command's connections, and keeps the failed and blocked ones for its result.

import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../audit/events.js";
import type { Redactor } from "../secrets/redactor.js";
import type { Connection } from "./policy.js";
import type { BlockedHost, NetworkReport } from "./report.js";

/** Past this many, a command's refusals are counted in one event, so that a loop can't fill the disk. */
const MAX_LOGGED_REFUSALS = 200;
const MAX_KEPT_HOSTS = 10;
const AUDIT_OUTCOMES = { allowed: "allowed", unlisted: "blocked", refused: "blocked", failed: "failed" };

export class ConnectionLog {
  /** For each host, the first connection that was not made. */
  readonly unmade = new Map<string, Connection>();
  readonly reached = new Set<string>();
  readonly #context: Context;
  readonly #skill: string | undefined;
  readonly #redactor: Redactor;
  #refusals = 0;
  #fault: unknown;

  constructor(context: Context, skill: string | undefined, redactor: Redactor) {
    this.#context = context;
    this.#skill = skill;
    this.#redactor = redactor;
  }

  /** Returns false if the connection could not be logged. It never throws, since it is called from socket event handlers. */
  add(reported: Connection): boolean {
    const connection = this.#redactor.value(reported);
    const { host, outcome, reason, sent, received } = connection;
    if (outcome === "allowed") this.reached.add(host);
    else if (this.unmade.size < MAX_KEPT_HOSTS && !this.unmade.has(host)) this.unmade.set(host, connection);
    if (outcome !== "allowed" && ++this.#refusals > MAX_LOGGED_REFUSALS) return true;
    try {
      this.#append(AUDIT_OUTCOMES[outcome], host, { host, sent, received, reason });
      return true;
    } catch (error) {
      this.#fault ??= error;
      return false;
    }
  }

  /** Calls `explain` for each host that the policy blocked. */
  report(explain: (connection: Connection) => BlockedHost): NetworkReport {
    const unmade = [...this.unmade.values()];
    const blocked = unmade.filter(({ outcome }) => outcome !== "failed").map(explain);
    const failures = unmade.flatMap(({ outcome, reason }) => (outcome === "failed" ? [reason ?? ""] : []));
    return { blocked, failures };
  }

  /** Throws if a connection could not be logged. */
  finish(): void {
    if (this.#fault !== undefined) throw this.#fault;
    const count = this.#refusals - MAX_LOGGED_REFUSALS;
    if (count > 0) this.#append("blocked", `${count} more connections`, { count });
  }

  #append(outcome: string, subject: string, details: Record<string, unknown>): void {
    appendEvent(this.#context, { action: "network", outcome, subject, skill: this.#skill, details });
  }
}
