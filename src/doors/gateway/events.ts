import { connectedNodes } from "../../agents/sessions/connected-nodes.js";
import { type LibraryClient, libraryOf } from "../../agents/sessions/library.js";
import { messageOf, refusal } from "../../core/base/errors.js";
import type { Settings } from "../../core/config/settings.js";
import type { Context } from "../../core/context/context.js";
import type { Runtime } from "../../core/context/runtime.js";
import { listAgents } from "../../operations/gateway/info.js";
import { type Credential, validityCheck } from "./access-control.js";
import type { Identity } from "./caller.js";
import { type Change, followStore } from "./changes.js";
import { openTextStream, type TextStream } from "./text-stream.js";

interface Subscriber {
  credential: Credential;
  stream: TextStream;
}

const TICK_MS = 200;
const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;
const MAX_STREAMS_PER_TOKEN = 500;

const frame = (topic: string, data: unknown): string => `event: ${topic}\ndata: ${JSON.stringify(data)}\n\n`;

/** The server-sent events. Nothing is polled or watched while nobody listens. */
export class EventFeed {
  readonly #runtime: Runtime;
  readonly #log: (message: string) => void;
  readonly #subscribers = new Set<Subscriber>();
  #ticker: NodeJS.Timeout | undefined;
  #settings: Settings | undefined;

  constructor(runtime: Runtime, log: (message: string) => void) {
    this.#runtime = runtime;
    this.#log = log;
  }

  get size(): number {
    return this.#subscribers.size;
  }

  async subscribe(credential: Credential, identity: Identity, signal: AbortSignal): Promise<Response> {
    const contextOf = (agent: string | undefined): Promise<Context> =>
      this.#runtime.context({ ...identity, agent, interaction: { notice: this.#log } });
    const context = await contextOf(identity.agent);
    // Don't await between counting and adding, or streams that open together would all pass the limit.
    if ([...this.#subscribers].filter((other) => other.credential.id === credential.id).length >= MAX_STREAMS_PER_TOKEN) {
      throw refusal("too_many_streams", `This token has ${MAX_STREAMS_PER_TOKEN} event streams open.`, "Close some.");
    }
    const stream = openTextStream(":\n\n", MAX_BACKLOG_BYTES);
    const subscriber = { credential, stream };
    if (this.#subscribers.size === 0) {
      const changes = followStore(context.store);
      this.#settings = context.settings;
      this.#ticker = setInterval(() => void this.#tick(changes), TICK_MS);
    }
    this.#subscribers.add(subscriber);
    stream.closed.addEventListener("abort", () => {
      this.#subscribers.delete(subscriber);
      if (this.#subscribers.size === 0) clearInterval(this.#ticker);
    });
    signal.addEventListener("abort", stream.end);
    if (signal.aborted) stream.end();
    const follow = async (agent: string | undefined): Promise<void> =>
      this.#followSkills(await contextOf(agent), () => contextOf(agent), stream);
    await follow(identity.agent).catch((error) => {
      stream.end();
      throw error;
    });
    // A browser's tabs share one stream, and each may show another agent's skills. An error in one agent's skills must not end
    // the stream.
    const agents = credential.role === "console" ? listAgents(context).agents : [];
    for (const { id } of agents.filter((agent) => agent.id !== context.agentId))
      await follow(id).catch((error) => this.#log(`The skills of agent ${id} are not followed: ${messageOf(error)}`));
    stream.write(frame("ready", {}));
    return new Response(stream.body, { headers: { "content-type": "text/event-stream", "x-accel-buffering": "no" } });
  }

  publish({ topic, owner, data }: Change): void {
    const text = frame(topic, data);
    for (const { credential, stream } of this.#subscribers) {
      const { principal } = credential;
      if (principal?.kind === "operator" || (principal?.kind === "agent" && principal.agentId === owner)) stream.write(text);
    }
  }

  close(): void {
    for (const { stream } of this.#subscribers) stream.end();
  }

  async #tick(changes: () => Change[]): Promise<void> {
    try {
      const isValid = validityCheck();
      for (const { credential, stream } of this.#subscribers) if (!isValid(credential)) stream.end();
      for (const change of changes()) this.publish(change);
      const settings = await this.#runtime.settings();
      if (settings !== this.#settings) this.publish({ topic: "config", owner: null, data: { ok: true } });
      this.#settings = settings;
    } catch (error) {
      // Close the streams: clients reconnect and reload, which is better than silently missing an event.
      this.#log(`The event streams were closed: ${messageOf(error)}`);
      this.close();
    }
  }

  /** Sends a `skills` event whenever the subscriber's skills, or what their gates depend on, have changed. */
  async #followSkills(opening: Context, contextFor: () => Promise<Context>, stream: TextStream): Promise<void> {
    let library = libraryOf(opening);
    let known: unknown[] | undefined;
    const reader: LibraryClient = {
      context: contextFor,
      report: this.#log,
      async refresh(): Promise<void> {
        const context = await contextFor();
        if (stream.closed.aborted) return;
        if (libraryOf(context) !== library) library.leave(reader);
        library = libraryOf(context);
        library.join(reader);
        const state = [await library.skills(context), library.problems, context.settings, connectedNodes(context)];
        if (known?.some((part, index) => part !== state[index])) stream.write(frame("skills", {}));
        known = state;
      },
    };
    stream.closed.addEventListener("abort", () => library.leave(reader));
    await reader.refresh();
  }
}
