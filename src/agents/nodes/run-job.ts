import { refusal, toSkillmoatError } from "../../core/base/errors.js";
import type { Caller, Runtime } from "../../core/context/runtime.js";
import { execute } from "../../guard/exec/execute.js";
import type { Answer, Job } from "./messages.js";

const MAX_RUNNING = 64;
/** Small enough that stdout and stderr fit in one message, even if JSON must escape every character. */
const MAX_OUTPUT_LENGTH = 4 * 1024 * 1024;

/** The commands that a node is running for its gateway. */
export class NodeJobs {
  readonly #runtime: Runtime;
  readonly #owner: Caller;
  readonly #running = new Map<string, { cancel: AbortController; done: Promise<unknown> }>();

  /** `owner` is the person who started the node. Any agent, session or workspace that they named applies to every job. */
  constructor(runtime: Runtime, owner: Caller) {
    this.#runtime = runtime;
    this.#owner = owner;
  }

  async run(job: Job): Promise<Answer> {
    const notices: string[] = [];
    const cancel = new AbortController();
    const done = this.#execute(job, (message) => notices.push(message), cancel.signal);
    this.#running.set(job.id, { cancel, done });
    const ending = await done;
    this.#running.delete(job.id);
    return { type: "answer", id: job.id, notices, ending };
  }

  cancel(id: string): void {
    this.#running.get(id)?.cancel.abort();
  }

  /** Stops every command, and waits until each outcome is in the audit log. */
  async close(): Promise<void> {
    for (const id of this.#running.keys()) this.cancel(id);
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  async #execute(
    { agent, session, command }: Job,
    notice: (message: string) => void,
    signal: AbortSignal,
  ): Promise<Answer["ending"]> {
    const owner = this.#owner;
    try {
      if (this.#running.size >= MAX_RUNNING)
        throw refusal("node_busy", `${MAX_RUNNING} commands are running.`, "Try again later.");
      const agentId = (owner.agent ?? agent).trim().toLowerCase();
      const context = await this.#runtime.context({
        // Always an agent here, whoever asked at the gateway: only this machine's operator can approve.
        principal: { kind: "agent", agentId },
        session: owner.session ?? (session === null ? undefined : `agent:${agentId}:node:${session}`),
        workspace: owner.workspace,
        interaction: { notice },
        signal,
      });
      const result = await execute(context, { ...command, kind: "command" });
      if (result.status === "needs_approval")
        owner.interaction.notice(`A command waits: skillmoat approvals show ${result.approvalId}`);
      const stdout = result.stdout.slice(0, MAX_OUTPUT_LENGTH);
      const stderr = result.stderr.slice(0, MAX_OUTPUT_LENGTH);
      const truncated = result.truncated || Math.max(result.stdout.length, result.stderr.length) > MAX_OUTPUT_LENGTH;
      return { ...result, stdout, stderr, truncated };
    } catch (thrown) {
      const error = toSkillmoatError(thrown);
      return { outcome: error.outcome, error: error.toJSON() };
    }
  }
}
