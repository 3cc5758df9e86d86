import fs from "node:fs";
import path from "node:path";
import type { HttpBindings } from "@hono/node-server";
import { Hono, type Context as HonoContext } from "hono";
import { bodyLimit } from "hono/body-limit";
import { getMimeType } from "hono/utils/mime";
import { NODE_ROUTE } from "../../agents/nodes/messages.js";
import { redeemLogin, revokeToken } from "../../agents/tokens/tokens.js";
import { invalid, refusal } from "../../core/base/errors.js";
import { statOf } from "../../core/base/paths.js";
import { OPERATOR } from "../../core/base/principal.js";
import { packageVersion } from "../../core/config/machine.js";
import type { Context } from "../../core/context/context.js";
import type { Runtime } from "../../core/context/runtime.js";
import { CATALOG, requireOperation } from "../../operations/catalog.js";
import { assertMayInvoke } from "../../operations/invoke.js";
import type { Operation } from "../../operations/operation.js";
import { type AccessControl, type Credential, unauthorized } from "./access-control.js";
import { type Defaults, type Identity, identityOf } from "./caller.js";
import type { Calls } from "./calls.js";
import type { EventFeed } from "./events.js";
import { errorResponse } from "./faults.js";
import { inputFromBody, inputFromQuery } from "./inputs.js";
import type { McpEndpoint } from "./mcp-endpoint.js";
import type { Metrics } from "./metrics.js";
import { openApiDocument, SHORT_ROUTES } from "./openapi.js";
import { API_ROOT, routeOf, STREAM_TYPE } from "./protocol.js";
import { limitsOf } from "./settings.js";

/** On every response. A script in the console's origin could approve things, so nothing but our own files may run. */
const SECURITY_HEADERS: Readonly<Record<string, string>> = {
  "content-security-policy": [
    ...["default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self' data:", "font-src 'self'"],
    ...["connect-src 'self'", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"],
  ].join("; "),
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

export interface Parts {
  runtime: Runtime;
  defaults: Defaults;
  accessControl: AccessControl;
  calls: Calls;
  events: EventFeed;
  mcp: McpEndpoint;
  metrics: Metrics;
  log(message: string): void;
}

type Scope = { Bindings: HttpBindings; Variables: { credential: Credential } };
type Exchange = HonoContext<Scope>;

const queryOf = (exchange: Exchange): URLSearchParams => new URL(exchange.req.url).searchParams;

export function createApp({ runtime, defaults, accessControl, calls, events, mcp, metrics, log }: Parts): Hono<Scope> {
  const app = new Hono<Scope>();
  const version = packageVersion(runtime.machine);
  const identify = (exchange: Exchange): Identity => identityOf(exchange.var.credential, queryOf(exchange), defaults);
  const operatorContext = (): Promise<Context> => runtime.context({ principal: OPERATOR, interaction: { notice: log } });

  // All checks are in one middleware, so that no route can be added in front of one of them.
  app.use(async (exchange, next) => {
    const { incoming, outgoing } = exchange.env;
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) outgoing.setHeader(name, value);
    outgoing.once("close", () => metrics.countResponse(outgoing.statusCode));
    const { config } = await runtime.settings();
    accessControl.checkSite(incoming, config);
    const { method, path } = exchange.req;
    if (method === "GET" || method === "HEAD") {
      if (path === "/healthz") return exchange.json({ ok: true });
      const file = consoleFile(runtime.machine.packageDir, path);
      if (file !== undefined) return file;
      // Browsers request this on their own.
      if (path === "/favicon.ico") return exchange.body(null, 204);
    }
    exchange.set("credential", accessControl.admit(incoming, config));
    const maxSize = limitsOf(config).maxBodyBytes;
    // Skip the limit middleware, which slows every call, if the stated length is within the limit. Node enforces that length.
    if (method !== "POST" || Number(incoming.headers["content-length"]) <= maxSize) return next();
    const tooLarge = (): Response =>
      errorResponse(
        invalid("body_too_large", `The body has more than ${maxSize} bytes.`, "Send less, or raise gateway.maxBodyBytes."),
      );
    return bodyLimit({ maxSize, onError: tooLarge })(exchange, next);
  });

  async function call(exchange: Exchange, operation: Operation): Promise<Response> {
    const { req } = exchange;
    const identity = identify(exchange);
    assertMayInvoke(identity.principal, operation);
    const query = queryOf(exchange);
    const input = req.method === "POST" ? inputFromBody(await req.text(), query) : inputFromQuery(operation, query);
    const asked = { credential: exchange.var.credential, identity, operation, input, signal: req.raw.signal };
    return req.header("accept")?.includes(STREAM_TYPE) ? calls.stream(asked) : calls.answer(asked);
  }

  for (const operation of CATALOG) {
    const methods = operation.authority === "read" ? ["GET", "POST"] : ["POST"];
    app.on(methods, routeOf(operation.id), (exchange) => call(exchange, operation));
  }
  for (const [path, id] of Object.entries(SHORT_ROUTES)) app.get(path, (exchange) => call(exchange, requireOperation(id)));

  app.get(`${API_ROOT}/events`, (exchange) =>
    events.subscribe(exchange.var.credential, identify(exchange), exchange.req.raw.signal),
  );

  app.get(`${API_ROOT}/openapi.json`, async (exchange) => {
    identify(exchange);
    return exchange.json((await operatorContext()).shared("openapi", () => openApiDocument(version)));
  });

  app.post(`${API_ROOT}/login`, async (exchange) => {
    const issued = redeemLogin(await operatorContext(), exchange.var.credential.id);
    if (issued === undefined) throw unauthorized("This needs the code of a login link that was not used yet.");
    return exchange.json({ token: issued.token, expiresAt: issued.expiresAt });
  });

  app.post(`${API_ROOT}/logout`, async (exchange) => {
    const { id, role } = exchange.var.credential;
    if (role !== "console")
      throw refusal("not_logged_in", "Only a console token can log out.", "`skillmoat gateway token revoke ID` ends any other.");
    return exchange.json({ id: revokeToken(await operatorContext(), id).id });
  });

  app.get(NODE_ROUTE, () =>
    errorResponse(invalid("websocket_only", "This route is a WebSocket.", "`skillmoat node` connects to it.")),
  );

  app.on(["GET", "POST", "DELETE"], "/mcp", (exchange) =>
    mcp.answer(exchange.var.credential, identify(exchange), exchange.req.raw, exchange.env.outgoing),
  );

  app.get("/metrics", (exchange) => {
    if (identify(exchange).principal.kind === "operator") return metrics.response();
    throw refusal("operator_only", "The metrics are for the operator.", "Use an operator's token.");
  });

  app.notFound(({ req }) => {
    const hint = `${API_ROOT}/openapi.json lists the routes.`;
    const allow = app.routes.flatMap(({ path, method }) => (path === req.path && method !== "ALL" ? [method] : [])).join(", ");
    if (allow === "") return errorResponse(invalid("route_not_found", `There is nothing at ${req.path}.`, hint));
    return errorResponse(invalid("method_not_allowed", `${req.path} takes ${allow}, not ${req.method}.`, hint), { allow });
  });
  app.onError((error) => errorResponse(error));
  return app;
}

/** The console's file at this path, if there is one. The folder is flat, so only a plain name can match. */
function consoleFile(packageDir: string, urlPath: string): Response | undefined {
  const name = urlPath === "/" ? "index.html" : /^\/([\w-]{1,100}(?:\.\w{1,20}){1,3})$/.exec(urlPath)?.[1];
  const file = name && path.join(packageDir, "dist", "console", name);
  if (!file || !statOf(file)?.isFile()) return undefined;
  return new Response(fs.readFileSync(file), { headers: { "content-type": getMimeType(file) ?? "application/octet-stream" } });
}
