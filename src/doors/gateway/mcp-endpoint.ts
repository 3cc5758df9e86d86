// MCP over Streamable HTTP. Protocol versions up to 2025-11-25 use sessions, and those from 2026-07-28 on are stateless.
import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { createMcpHandler, isInitializeRequest, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { messageOf, refusal } from "../../core/base/errors.js";
import type { Runtime } from "../../core/context/runtime.js";
import { type McpSession, openMcpSession } from "../mcp/server.js";
import { type Credential, validityCheck } from "./access-control.js";
import type { Identity } from "./caller.js";

interface Served {
  session: McpSession;
  fetch(request: Request, options: { parsedBody: unknown }): Promise<Response>;
  close(): Promise<void>;
}

interface Entry {
  credential: Credential;
  served: Promise<Served>;
  /** Requests and streams that have not ended. */
  open: number;
  usedAt: number;
}

const SWEEP_MS = 500;
const GRACE_MS = 4000;
const IDLE_MS = 30 * 60_000;
const MAX_SESSIONS_PER_TOKEN = 1000;

function rpcError(status: number, code: number, message: string): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status });
}

export class McpEndpoint {
  readonly #runtime: Runtime;
  readonly #log: (message: string) => void;
  /** Keyed by the token's id together with the session's id, so that no token can reach another's session. */
  readonly #entries = new Map<string, Entry>();
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();

  constructor(runtime: Runtime, log: (message: string) => void) {
    this.#runtime = runtime;
    this.#log = log;
  }

  get size(): number {
    return this.#entries.size;
  }

  async answer(credential: Credential, identity: Identity, request: Request, response: ServerResponse): Promise<Response> {
    let parsedBody: unknown;
    try {
      parsedBody = request.method === "POST" ? await request.json() : undefined;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return rpcError(400, -32700, "Parse error: the body is not JSON");
    }
    const given = request.headers.get("mcp-session-id");
    const fresh = isInitializeRequest(parsedBody) ? randomUUID() : undefined;
    const key = JSON.stringify([credential.id, fresh ?? given ?? identity]);
    if (!this.#entries.has(key)) {
      if (fresh === undefined && given !== null) return rpcError(404, -32001, "Session not found");
      this.#makeRoom(credential);
      const served = this.#serve(key, identity, fresh);
      this.#entries.set(key, { credential, served, open: 0, usedAt: Date.now() });
      served.catch(() => this.#entries.delete(key));
    }
    const entry = this.#entries.get(key) as Entry;
    if (!response.closed) entry.open++;
    response.once("close", () => Object.assign(entry, { open: entry.open - 1, usedAt: Date.now() }));
    const answer = await (await entry.served).fetch(request, { parsedBody });
    if (fresh !== undefined && !answer.ok) await this.#end(key);
    return answer;
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    await Promise.all([...this.#entries.keys()].map((key) => this.#end(key, "after its calls")));
  }

  async #serve(
    key: string,
    { principal, agent, session: sessionKey, workspace }: Identity,
    id: string | undefined,
  ): Promise<Served> {
    const session = await openMcpSession(this.#runtime, {
      agentId: principal.kind === "agent" ? principal.agentId : (agent ?? "main"),
      sessionKey,
      workspace,
      notice: this.#log,
      // Only for the operator: the token's holder also fills in the form, so an agent would be approving its own request.
      mayApprove: principal.kind === "operator",
    });
    if (id === undefined) {
      const { fetch, close, notify } = createMcpHandler(session.createServer);
      session.onListsChanged((lists) => {
        for (const list of lists) notify[`${list}Changed`]();
      });
      return { session, fetch, close };
    }
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id });
    transport.onclose = () => void this.#end(key);
    await (await session.createServer({ era: "legacy" })).connect(transport);
    return { session, fetch: (request, options) => transport.handleRequest(request, options), close: () => transport.close() };
  }

  /** Closing the transport cancels the calls in progress. */
  async #end(key: string, when: "now" | "after its calls" = "now"): Promise<void> {
    const entry = this.#entries.get(key);
    if (entry === undefined) return;
    this.#entries.delete(key);
    try {
      const { session, close } = await entry.served;
      const drained = session.close();
      if (when === "after its calls")
        await Promise.race([drained, sleep(GRACE_MS, undefined, { ref: false })]).then(() => nextTurn());
      await close();
      await drained;
    } catch (error) {
      this.#log(`An MCP session did not end in order: ${messageOf(error)}`);
    }
  }

  /** Most clients never end their session, so at the limit the one that has been idle longest is closed. */
  #makeRoom({ id }: Credential): void {
    const own = [...this.#entries].filter(([, { credential }]) => credential.id === id);
    if (own.length < MAX_SESSIONS_PER_TOKEN) return;
    const [oldest] = own.filter(([, { open }]) => open <= 0).sort(([, a], [, b]) => a.usedAt - b.usedAt);
    if (oldest === undefined)
      throw refusal("too_many_sessions", `This token has ${MAX_SESSIONS_PER_TOKEN} MCP sessions in use.`, "End some.");
    void this.#end(oldest[0]);
  }

  #sweep(): void {
    const isValid = validityCheck();
    for (const [key, { credential, open, usedAt }] of this.#entries) {
      if (!isValid(credential) || (open <= 0 && Date.now() - usedAt > IDLE_MS)) void this.#end(key);
    }
  }
}
