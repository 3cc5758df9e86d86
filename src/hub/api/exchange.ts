// Helpers that routes share for reading requests and sending errors.

import type { HttpBindings } from "@hono/node-server";
import type { Hono, Context as HonoContext } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import * as v from "valibot";
import { invalid, messageOf, refusal, toSkillmoatError } from "../../core/base/errors.js";
import { inertLine } from "../../core/base/inert-text.js";
import { english, joined, type Message, msg } from "../../core/base/message.js";
import { readStream } from "../../core/base/read-stream.js";
import { describeIssue } from "../../core/base/schema-issue.js";
import type { Hub } from "../hub.js";
import type { HubSkill, Release } from "../records.js";
import { requireVisible, selectRelease, skillNotFound } from "../releases.js";
import { normalHandle, type User } from "../tokens.js";

export interface HubEnv {
  Bindings: HttpBindings;
  Variables: { user: User | undefined };
}
export type App = Hono<HubEnv>;
export type Exchange = HonoContext<HubEnv>;

const MAX_JSON_BYTES = 4 * 1024 * 1024;

const STATUS_OF_CODE: Record<string, ContentfulStatusCode> = {
  token_required: 401,
  not_owner: 403,
  version_blocked: 403,
  skill_not_found: 404,
  version_not_found: 404,
  file_not_found: 404,
  version_deleted: 410,
  too_large: 413,
  unsupported_type: 415,
  scan_pending: 423,
  rate_limited: 429,
};

/** The HTTP status and message for an error. Details of the hub's internal errors go only to its log. */
export function describeFault(hub: Hub, exchange: Exchange, thrown: unknown): { status: ContentfulStatusCode; text: Message } {
  const error = toSkillmoatError(thrown);
  const status = STATUS_OF_CODE[error.code] ?? (error.outcome === "invalid" ? 400 : 500);
  const { message, hint } = error.withTexts().texts;
  if (status !== 500) return { status, text: joined([message, hint], " ") };
  hub.context.interaction.notice(inertLine(`error: ${exchange.req.method} ${exchange.req.path}: ${error.message}`));
  return { status, text: msg`The hub failed. Its log says why.` };
}

/** Sends an error as plain text, as ClawHub does. */
export function answerFault(hub: Hub, exchange: Exchange, thrown: unknown): Response {
  const { status, text } = describeFault(hub, exchange, thrown);
  return exchange.text(inertLine(english(text).trim()), status);
}

/** Sets headers directly on the Node response, which avoids building a `Headers` object for each request. */
export function setHeaders(exchange: Exchange, headers: Record<string, string | number>): void {
  for (const [name, value] of Object.entries(headers)) exchange.env.outgoing.setHeader(name, value);
}

export function baseUrlOf(hub: Hub, exchange: Exchange): string {
  return hub.publicUrl ?? new URL(exchange.req.url).origin;
}

export function pageUrlOf(hub: Hub, exchange: Exchange, slug: string): string {
  return `${baseUrlOf(hub, exchange)}/skills/${slug}`;
}

export function requireUser(exchange: Exchange): User {
  const user = exchange.get("user");
  if (user === undefined)
    throw refusal("token_required", "Unauthorized: this needs a valid token.", "Ask the hub's operator for one.");
  return user;
}

export function limitOf(exchange: Exchange, fallback: number, most = 200): number {
  const limit = Math.floor(Number(exchange.req.query("limit") || Number.NaN));
  return Number.isNaN(limit) ? fallback : Math.min(most, Math.max(1, limit));
}

export function isOn(exchange: Exchange, name: string): boolean {
  return /^(?:1|true)$/i.test(exchange.req.query(name) ?? "");
}

/** Finds a skill, even a deleted one. Slugs are unique on a hub, so `owner` is only checked against the skill that is found. */
export async function findSkill(hub: Hub, slug: string, owner?: string | null): Promise<HubSkill> {
  const skill = (await hub.catalog()).skills.get(slug.trim().toLowerCase());
  if (skill === undefined || (owner && normalHandle(owner) !== skill.owner)) throw skillNotFound();
  return skill;
}

/** The skill that the path or the query names. */
export function skillOf(hub: Hub, { req }: Exchange): Promise<HubSkill> {
  const slug = req.param("slug") ?? req.query("slug");
  if (!slug) throw invalid("missing_slug", "The slug is missing.", "Add ?slug=.");
  return findSkill(hub, slug, req.query("ownerHandle") ?? req.query("owner"));
}

/** The version that the path or the query names, or else the latest. */
export async function releaseOf(hub: Hub, exchange: Exchange, skill?: HubSkill): Promise<Release> {
  const version = exchange.req.param("version") ?? exchange.req.query("version");
  const tag = exchange.req.query("tag");
  if (version && tag) throw invalid("version_and_tag", "Both a version and a tag were given.", "Give one.");
  return requireVisible(selectRelease(skill ?? (await skillOf(hub, exchange)), { version, tag }));
}

export async function readBody(exchange: Exchange, maxBytes: number): Promise<Buffer> {
  const tooLarge = invalid("too_large", `The request has more than ${maxBytes} bytes.`, "Send less.");
  const { incoming } = exchange.env;
  if (Number(incoming.headers["content-length"]) > maxBytes) throw tooLarge;
  // Keep the connection open if reading stops at the limit, or the client would never receive the error.
  const body = await readStream(incoming.iterator({ destroyOnReturn: false }), maxBytes);
  if (body === undefined) throw tooLarge;
  return body;
}

export function parseJson<Schema extends v.GenericSchema>(text: string, schema: Schema): v.InferOutput<Schema> {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw invalid("invalid_json", `The request is not JSON: ${messageOf(error)}.`, "");
  }
  const parsed = v.safeParse(schema, json, { abortEarly: true });
  if (parsed.success) return parsed.output;
  const { key, complaint } = describeIssue(parsed.issues[0]);
  throw invalid("invalid_request", `${key || "The request"} ${complaint.slice(0, 200)}.`, "");
}

export async function readJson<Schema extends v.GenericSchema>(
  exchange: Exchange,
  schema: Schema,
): Promise<v.InferOutput<Schema>> {
  return parseJson((await readBody(exchange, MAX_JSON_BYTES)).toString("utf8") || "{}", schema);
}
