import { toJsonSchema } from "@valibot/to-json-schema";
import type * as v from "valibot";
import { NODE_ROUTE } from "../../agents/nodes/messages.js";
import { CATALOG } from "../../operations/catalog.js";
import { mayInvoke } from "../../operations/invoke.js";
import type { Operation } from "../../operations/operation.js";
import { CALLER_PARAMETERS } from "./caller.js";
import { API_ROOT, NOTICES_HEADER, OUTCOME_HEADER, routeOf, STREAM_TYPE } from "./protocol.js";

type Json = Record<string, unknown>;

const TEXT = { type: "string" };
const ERROR = { $ref: "#/components/responses/Error" };
const json = (schema: unknown): Json => ({ "application/json": { schema } });
const textFields = (...names: string[]): Json => ({
  type: "object",
  properties: Object.fromEntries(names.map((name) => [name, TEXT])),
  required: names,
});

function schemaOf(schema: v.GenericSchema, typeMode: "input" | "output"): ReturnType<typeof toJsonSchema> {
  const { $schema: _dialect, ...converted } = toJsonSchema(schema, { target: "draft-2020-12", errorMode: "ignore", typeMode });
  return converted;
}

function describe(operation: Operation, method: "get" | "post", operationId: string): Json {
  const input = schemaOf(operation.input, "input");
  const fields = method === "get" ? Object.entries(input.properties ?? {}) : [];
  const callerNames = Object.keys(CALLER_PARAMETERS).filter((name) => !fields.some(([field]) => field === name));
  const content = { ...json(schemaOf(operation.output, "output")), [STREAM_TYPE]: {} };
  const headers = {
    [OUTCOME_HEADER]: { $ref: "#/components/headers/Outcome" },
    [NOTICES_HEADER]: { $ref: "#/components/headers/Notices" },
  };
  const body = method === "post" ? { requestBody: { required: Boolean(input.required?.length), content: json(input) } } : {};
  return {
    operationId,
    summary: operation.summary,
    tags: [operation.id.split(".")[0]],
    "x-authority": operation.authority,
    "x-open-to-agents": mayInvoke({ kind: "agent", agentId: "main" }, operation),
    parameters: [
      ...fields.map(([name, schema]) => ({ name, in: "query", required: input.required?.includes(name) ?? false, schema })),
      ...callerNames.map((name) => ({ $ref: `#/components/parameters/${name}` })),
    ],
    ...body,
    responses: { 200: { description: "What the command prints with --json", headers, content }, default: ERROR },
  };
}

function route(method: string, operationId: string, summary: string, content: Json): Json {
  const responses = { 200: { description: summary, content }, default: ERROR };
  return { [method]: { operationId, summary, tags: ["gateway"], responses } };
}

/** Reads that also answer a GET at a shorter path. */
export const SHORT_ROUTES: Readonly<Record<string, string>> = { [`${API_ROOT}/skills`]: "skills.list" };

export function openApiDocument(version: string): Json {
  const paths: Record<string, Json> = {};
  for (const operation of CATALOG) {
    const get = operation.authority === "read" ? { get: describe(operation, "get", `${operation.id}.byQuery`) } : {};
    paths[routeOf(operation.id)] = { ...get, post: describe(operation, "post", operation.id) };
    for (const [path, id] of Object.entries(SHORT_ROUTES)) {
      if (id === operation.id) paths[path] = { get: describe(operation, "get", `${id}.short`) };
    }
  }
  const callerParameters = Object.entries(CALLER_PARAMETERS).map(([name, description]) => [
    name,
    { name, description, in: "query", schema: TEXT },
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "skillmoat gateway", version },
    security: [{ bearer: [] }],
    paths: {
      ...paths,
      [`${API_ROOT}/events`]: route("get", "events", "Changes as server-sent events", { "text/event-stream": {} }),
      [`${API_ROOT}/login`]: route(
        "post",
        "login",
        "Trade the login code given as the bearer token for a console token",
        json(textFields("token", "expiresAt")),
      ),
      [`${API_ROOT}/logout`]: route("post", "logout", "Revoke the console token that is given", json(textFields("id"))),
      [NODE_ROUTE]: {
        get: {
          operationId: "nodes.connect",
          summary: "The WebSocket that `skillmoat node` opens with its token",
          tags: ["nodes"],
          responses: { 101: { description: "Connected" }, default: ERROR },
        },
      },
      [`${API_ROOT}/openapi.json`]: route("get", "openapi", "This document", json({ type: "object" })),
    },
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
      parameters: Object.fromEntries(callerParameters),
      headers: {
        Outcome: {
          description: "How the operation ended",
          schema: { enum: ["done", "failed", "invalid", "refused", "pending"] },
        },
        Notices: { description: "What the command would say on stderr, as a percent-encoded JSON array", schema: TEXT },
      },
      responses: {
        Error: {
          description: "The operation gave no result",
          content: json({ type: "object", properties: { error: textFields("code", "message", "hint") }, required: ["error"] }),
        },
      },
    },
  };
}
