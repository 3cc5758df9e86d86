// Runs one operation for one request, and answers in one piece or as a stream.
import { type Outcome, toSkillmoatError } from "../../core/base/errors.js";
import type { Interaction } from "../../core/context/context.js";
import type { Runtime } from "../../core/context/runtime.js";
import { invoke, outcomeOf } from "../../operations/invoke.js";
import type { Operation } from "../../operations/operation.js";
import { type Credential, validityCheck } from "./access-control.js";
import type { Identity } from "./caller.js";
import { errorResponse } from "./faults.js";
import { NOTICES_HEADER, OUTCOME_HEADER, STREAM_TYPE, type StreamLine } from "./protocol.js";
import { openTextStream } from "./text-stream.js";

export interface Call {
  credential: Credential;
  identity: Identity;
  operation: Operation;
  input: unknown;
  /** Aborts when the caller leaves. */
  signal: AbortSignal;
}

type Ending = { outcome: Outcome } & ({ result: unknown } | { error: ReturnType<typeof toSkillmoatError> });

/** Well below what proxies and clients accept for all headers together. */
const MAX_NOTICES_LENGTH = 3000;
const MAX_BACKLOG_BYTES = 64 * 1024 * 1024;
const PROGRESS_MS = 100;
const VALIDITY_CHECK_MS = 500;

function noticesHeader(notices: string[]): Record<string, string> {
  const encode = (list: string[]): string => encodeURIComponent(JSON.stringify(list));
  const kept: string[] = [];
  for (const notice of notices) if (encode([...kept, notice]).length <= MAX_NOTICES_LENGTH) kept.push(notice);
  if (kept.length < notices.length)
    kept.push(`${notices.length - kept.length} more did not fit; ask for ${STREAM_TYPE} to get them.`);
  return kept.length === 0 ? {} : { [NOTICES_HEADER]: encode(kept) };
}

export class Calls {
  readonly #runtime: Runtime;
  readonly #onEnd: (operation: Operation, ending: Ending, seconds: number) => void;
  readonly #running = new Set<Promise<Ending>>();

  constructor(runtime: Runtime, onEnd: (operation: Operation, ending: Ending, seconds: number) => void) {
    this.#runtime = runtime;
    this.#onEnd = onEnd;
  }

  async answer(call: Call): Promise<Response> {
    const notices = new Set<string>();
    const ending = await this.#run(call, { notice: (message) => void notices.add(message) });
    const headers = noticesHeader([...notices]);
    if ("error" in ending) return errorResponse(ending.error, headers);
    return new Response(JSON.stringify(ending.result), {
      headers: { ...headers, "content-type": "application/json", [OUTCOME_HEADER]: ending.outcome },
    });
  }

  stream(call: Call): Response {
    const stream = openTextStream("{}\n", MAX_BACKLOG_BYTES);
    const send = (line: StreamLine): void => stream.write(`${JSON.stringify(line)}\n`);
    let nextProgressAt = 0;
    const interaction: Interaction = {
      notice: (notice) => send({ notice }),
      output: (name, chunk) => send({ output: { stream: name, base64: Buffer.from(chunk).toString("base64") } }),
      progress(label, done, total) {
        if (done < total && Date.now() < nextProgressAt) return;
        nextProgressAt = Date.now() + PROGRESS_MS;
        send({ progress: { label, done, total } });
      },
    };
    call.signal.addEventListener("abort", stream.end);
    void this.#run({ ...call, signal: stream.closed }, interaction).then((ending) => {
      send("error" in ending ? { ...ending, error: ending.error.withTexts() } : ending);
      stream.end();
    });
    return new Response(stream.body, { headers: { "content-type": STREAM_TYPE } });
  }

  /** Waits until every call has recorded its outcome. */
  async close(): Promise<void> {
    await Promise.all(this.#running);
  }

  async #run({ credential, identity, operation, input, signal: callerLeft }: Call, interaction: Interaction): Promise<Ending> {
    const startedAt = performance.now();
    const cancel = new AbortController();
    const { signal } = cancel;
    if (callerLeft.aborted) cancel.abort();
    callerLeft.addEventListener("abort", () => cancel.abort());
    const watch = setInterval(() => {
      const isValid = validityCheck();
      if (!isValid(credential)) cancel.abort();
    }, VALIDITY_CHECK_MS);
    const running = this.#runtime
      .context({ ...identity, interaction, signal })
      .then((context) => invoke(context, operation, input))
      .then((result): Ending => ({ outcome: outcomeOf(operation, result), result }))
      .catch((thrown): Ending => {
        const error = toSkillmoatError(thrown);
        return { outcome: error.outcome, error };
      });
    this.#running.add(running);
    const ending = await running;
    clearInterval(watch);
    this.#running.delete(running);
    this.#onEnd(operation, ending, (performance.now() - startedAt) / 1000);
    return ending;
  }
}
