import { SkillmoatError, toSkillmoatError } from "../../core/base/errors.js";
import type { Allowance } from "../../core/base/rate-limit.js";
import { OUTCOME_HEADER } from "./protocol.js";

const STATUS_BY_CODE: Record<string, number> = {
  unauthorized: 401,
  method_not_allowed: 405,
  body_too_large: 413,
  rate_limited: 429,
  too_many_streams: 429,
  too_many_sessions: 429,
  internal_error: 500,
  store_corrupt: 500,
  store_io_error: 500,
  unreachable: 502,
  store_busy: 503,
  disk_full: 507,
};

export class RateLimited extends SkillmoatError {
  readonly retryAfterSeconds: number;

  constructor(what: string, { limit, resetSeconds }: Allowance) {
    super("rate_limited", `More than ${limit} ${what} in a minute.`, {
      hint: `Try again in ${resetSeconds} s.`,
      outcome: "refused",
    });
    this.retryAfterSeconds = resetSeconds;
  }
}

export function statusOf({ code, outcome }: SkillmoatError): number {
  const byOutcome = { invalid: 400, refused: 403, failed: 409, pending: 409 };
  return STATUS_BY_CODE[code] ?? (code.endsWith("_not_found") ? 404 : byOutcome[outcome]);
}

export function errorResponse(thrown: unknown, headers: Record<string, string> = {}): Response {
  const error = toSkillmoatError(thrown);
  const status = statusOf(error);
  const allHeaders: Record<string, string> = { ...headers, "content-type": "application/json", [OUTCOME_HEADER]: error.outcome };
  if (status === 401) allHeaders["www-authenticate"] = 'Bearer realm="skillmoat"';
  if (error instanceof RateLimited) allHeaders["retry-after"] = `${error.retryAfterSeconds}`;
  return new Response(JSON.stringify({ error: error.withTexts() }), { status, headers: allHeaders });
}
