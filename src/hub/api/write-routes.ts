// Routes that publish and delete. A publish sends its files in one multipart request, or beforehand with upload tickets.
import * as v from "valibot";
import { invalid, refusal } from "../../core/base/errors.js";
import { asMessage, english, msg } from "../../core/base/message.js";
import type { BundleFile } from "../../skills/scan/bundle.js";
import { checkPublishedSizes, MAX_PUBLISHED_BYTES, MAX_PUBLISHED_FILE_BYTES } from "../../supply/registry/publishing-rules.js";
import type { Hub } from "../hub.js";
import { setDeleted } from "../moderation.js";
import { publish } from "../publish.js";
import type { Statement } from "../store/hub-store.js";
import { normalHandle } from "../tokens.js";
import { issueTicket, receiveUpload, spendTicket, uploadedBytes } from "../uploads.js";
import {
  type App,
  baseUrlOf,
  type Exchange,
  findSkill,
  pageUrlOf,
  parseJson,
  readBody,
  readJson,
  requireUser,
} from "./exchange.js";

/** Allowance for the `payload` field and the headers of each part, on top of the files' size. */
const MULTIPART_OVERHEAD_BYTES = 4 * 1024 * 1024;

const text = (most: number): v.GenericSchema<string> =>
  v.pipe(v.string(), v.maxLength(most, `must have at most ${most} characters`));
const Tag = v.pipe(v.string(), v.regex(/^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u, "must be up to 64 letters, digits, . _ and -"));
const announced = {
  path: text(1024),
  size: v.pipe(v.number(), v.safeInteger("must be a whole number"), v.minValue(0, "must not be negative")),
  sha256: v.pipe(v.string(), v.toLowerCase(), v.regex(/^[\da-f]{64}$/, "must be a SHA-256 in hex")),
};
const Payload = v.object({
  slug: v.string(),
  version: v.string(),
  displayName: v.optional(text(200)),
  ownerHandle: v.nullish(text(100)),
  changelog: v.nullish(text(10_000), ""),
  tags: v.nullish(v.pipe(v.array(Tag), v.maxLength(20, "must have at most 20 entries")), []),
  /** Our addition: ClawHub's protocol does not carry executable bits. */
  executables: v.optional(v.array(v.string()), []),
});
const TicketPayload = v.object({ ...Payload.entries, files: v.array(v.object({ ...announced, storageId: v.string() })) });

interface Received {
  payload: v.InferOutput<typeof Payload>;
  files: BundleFile[];
  spent: Statement[];
}

async function fromTickets(hub: Hub, exchange: Exchange): Promise<Received> {
  const payload = await readJson(exchange, TicketPayload);
  checkPublishedSizes(payload.files);
  const files: BundleFile[] = [];
  for (const file of payload.files) {
    const bytes = await uploadedBytes(hub.store, requireUser(exchange).handle, file.storageId, file);
    files.push({ path: file.path, bytes, executable: payload.executables.includes(file.path) });
  }
  return { payload, files, spent: payload.files.map(({ storageId }) => spendTicket(storageId)) };
}

async function fromMultipart(exchange: Exchange, type: string): Promise<Received> {
  const body = await readBody(exchange, MAX_PUBLISHED_BYTES + MULTIPART_OVERHEAD_BYTES);
  const form = await new Response(body, { headers: { "Content-Type": type } }).formData().catch(() => undefined);
  const written = form?.get("payload");
  const parts = form?.getAll("files") ?? [];
  if (typeof written !== "string" || !parts.every((part) => typeof part !== "string")) {
    throw invalid(
      "invalid_request",
      "The multipart body can't be read.",
      "Send a payload field, and a files part named by its path for each file.",
    );
  }
  const payload = parseJson(written, Payload);
  const executables = new Set(payload.executables);
  const files: BundleFile[] = [];
  for (const part of parts)
    files.push({ path: part.name, bytes: Buffer.from(await part.arrayBuffer()), executable: executables.has(part.name) });
  return { payload, files, spent: [] };
}

function receive(hub: Hub, exchange: Exchange): Promise<Received> {
  const type = exchange.req.header("content-type") ?? "";
  if (/^application\/json\b/i.test(type)) return fromTickets(hub, exchange);
  if (/^multipart\/form-data\b/i.test(type)) return fromMultipart(exchange, type);
  throw invalid("unsupported_type", "Unsupported content type.", "Send application/json or multipart/form-data.");
}

export function addWriteRoutes(app: App, hub: Hub): void {
  app.post("/api/v1/skills/-/upload-url", async (exchange) => {
    const file = await readJson(exchange, v.object(announced));
    checkPublishedSizes([file]);
    const uploadTicket = await issueTicket(hub.store, requireUser(exchange).handle, file);
    return exchange.json({ uploadUrl: `${baseUrlOf(hub, exchange)}/api/v1/skills/-/upload/${uploadTicket}`, uploadTicket });
  });

  app.post("/api/v1/skills/-/upload/:ticket", async (exchange) => {
    const ticket = exchange.req.param("ticket");
    await receiveUpload(hub.store, requireUser(exchange).handle, ticket, await readBody(exchange, MAX_PUBLISHED_FILE_BYTES));
    return exchange.json({ storageId: ticket });
  });

  app.post("/api/v1/skills", async (exchange) => {
    const owner = requireUser(exchange).handle;
    const { payload, files, spent } = await receive(hub, exchange);
    const { slug, version, ownerHandle } = payload;
    if (ownerHandle && normalHandle(ownerHandle) !== owner)
      throw refusal("not_owner", `This token is @${owner}'s.`, "It can publish under no other name.");
    const tags = payload.tags.length > 0 ? payload.tags : ["latest"];
    const { digest, verdict, isPending } = await publish(hub, { ...payload, owner, tags, files }, spent);
    const scanned = isPending ? msg`${asMessage(verdict)}, further scans pending` : asMessage(verdict);
    const published = msg`@${owner} published ${slug}@${version}: ${scanned}.`;
    hub.context.interaction.notice(english(published), published);
    return exchange.json({
      ok: true,
      skillId: slug,
      versionId: `${slug}@${version}`,
      publicationStatus: isPending ? "pending" : "published",
      slug,
      version,
      digest,
      verdict,
      pageUrl: pageUrlOf(hub, exchange, slug),
    });
  });

  const deletion =
    (isDeleted: boolean) =>
    async (exchange: Exchange): Promise<Response> => {
      const { slug = "", version } = exchange.req.param();
      const { handle } = requireUser(exchange);
      const { ownerHandle } = await readJson(exchange, v.object({ ownerHandle: Payload.entries.ownerHandle }));
      const skill = await findSkill(hub, slug, ownerHandle ?? exchange.req.query("ownerHandle"));
      await setDeleted(hub.store, handle, skill, version, isDeleted);
      hub.context.interaction.notice(
        `@${handle} ${isDeleted ? "deleted" : "restored"} ${skill.slug}${version ? `@${version}` : ""}.`,
      );
      return exchange.json({ ok: true });
    };
  app.on("DELETE", ["/api/v1/skills/:slug", "/api/v1/skills/:slug/versions/:version"], deletion(true));
  app.on("POST", ["/api/v1/skills/:slug/undelete", "/api/v1/skills/:slug/versions/:version/restore"], deletion(false));

  // A signed-in `clawhub` client reports each install. The report is accepted and discarded.
  app.post("/api/cli/telemetry/install", (exchange) => exchange.json({ ok: true }));
}
