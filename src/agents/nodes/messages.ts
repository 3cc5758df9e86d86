// What a node and its gateway say to each other. Each side checks all that it receives.
import * as v from "valibot";

export const NODE_ROUTE = "/api/v1/nodes/connect";
/** The WebSocket subprotocol, which carries the version of these messages. */
export const NODE_PROTOCOL = "skillmoat-node.1";
export const NODE_TOKEN = /^smn_[\w-]{43}$/;
export const NODE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,62}$/u;
export const PING_MS = 10_000;
export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
export const MAX_PROGRAMS = 50_000;
export const MAX_SKILL_BYTES = 64 * 1024;
export const MAX_SKILLS_BYTES = 512 * 1024;

/** WebSocket close codes after which a node must not reconnect. */
export const CLOSE_REVOKED = 4403;
export const CLOSE_REPLACED = 4409;

const text = (maxLength: number): v.GenericSchema<string> => v.pipe(v.string(), v.maxLength(maxLength));

export const Platform = v.pipe(v.string(), v.regex(/^[a-z0-9]{1,20}$/));

const Report = v.object({
  type: v.literal("report"),
  platform: Platform,
  programs: v.pipe(v.array(text(255)), v.maxLength(MAX_PROGRAMS)),
  skills: v.pipe(
    v.array(v.object({ name: text(256), text: text(MAX_SKILL_BYTES) })),
    v.check((skills) => skills.reduce((sum, skill) => sum + skill.name.length + skill.text.length, 0) <= MAX_SKILLS_BYTES),
  ),
});

const Answer = v.object({
  type: v.literal("answer"),
  id: v.string(),
  notices: v.array(v.string()),
  ending: v.union([
    v.object({
      status: v.picklist(["ran", "denied", "needs_approval", "unknown"]),
      backend: text(40),
      exitCode: v.nullable(v.pipe(v.number(), v.integer())),
      signal: v.nullable(text(20)),
      stdout: v.string(),
      stderr: v.string(),
      timedOut: v.boolean(),
      truncated: v.boolean(),
      reason: v.string(),
      hint: v.nullable(v.string()),
      approvalId: v.nullable(text(100)),
    }),
    v.object({
      outcome: v.picklist(["failed", "invalid", "refused", "pending"]),
      error: v.object({ code: v.pipe(v.string(), v.regex(/^\w{1,60}$/)), message: v.string(), hint: v.string() }),
    }),
  ]),
});

const Seconds = v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(604_800)));
const Word = v.pipe(v.string(), v.regex(/^[^\0]*$/));

/** One command for the node to run. */
const Job = v.object({
  type: v.literal("job"),
  id: v.string(),
  agent: v.string(),
  /** A digest of the session's key, or null for the agent's main session. */
  session: v.nullable(text(64)),
  command: v.object({
    argv: v.optional(v.array(Word)),
    command: v.optional(Word),
    cwd: v.optional(Word),
    skill: v.optional(Word),
    host: v.optional(v.boolean()),
    waitSeconds: Seconds,
    timeoutSeconds: Seconds,
  }),
});

export const FromNode = v.variant("type", [Report, Answer]);
export const FromGateway = v.variant("type", [
  v.object({ type: v.literal("welcome"), name: v.string() }),
  Job,
  v.object({ type: v.literal("cancel"), id: v.string() }),
]);

export type Report = v.InferOutput<typeof Report>;
export type Answer = v.InferOutput<typeof Answer>;
export type Job = v.InferOutput<typeof Job>;
export type FromGateway = v.InferOutput<typeof FromGateway>;

/** Throws on anything that is not one of the schema's messages. */
export function readMessage<Schema extends v.GenericSchema>(schema: Schema, data: unknown): v.InferOutput<Schema> {
  const checked = v.safeParse(v.pipe(v.string(), v.parseJson(), schema as v.GenericSchema), String(data), { abortEarly: true });
  if (checked.success) return checked.output;
  throw new Error(`a message does not follow ${NODE_PROTOCOL} at "${v.getDotPath(checked.issues[0]) ?? ""}"`);
}
