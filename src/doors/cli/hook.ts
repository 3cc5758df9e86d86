// `skillmoat hook`: a host's event on standard input, and the answer on standard output.
import fs from "node:fs";
import { optionalText, readEvent } from "../../agents/hosts/guard/events.js";
import { HOOKED_HOSTS } from "../../agents/hosts/names.js";
import { errnoOf, invalid, toSkillmoatError } from "../../core/base/errors.js";
import { inertText } from "../../core/base/inert-text.js";
import { currentHost } from "../../core/config/host.js";
import { answerHook } from "../../operations/hook/answer.js";
import { openRuntime } from "../../operations/open-runtime.js";
import { GLOBAL_FLAGS, parseArguments } from "./arguments.js";
import { DESCRIPTORS, isTerminal, write } from "./streams.js";

/** The one exit code that every host takes as a refusal, provided that stderr says why. */
const BLOCKS = 2;
/** An event holds the whole text of a file that is to be written. */
const MAX_INPUT_BYTES = 32 * 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;

/** Without `process.stdin`, whose set-up costs several milliseconds. */
function readInput(): string {
  if (isTerminal("stdin"))
    throw invalid("bad_usage", "hook is for an agent host to call.", "`skillmoat connect HOST` sets that up.");
  const chunks: Buffer[] = [];
  for (let total = 0; total <= MAX_INPUT_BYTES; ) {
    try {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = fs.readSync(DESCRIPTORS.stdin, chunk);
      if (length === 0) return new TextDecoder().decode(Buffer.concat(chunks));
      chunks.push(chunk.subarray(0, length));
      total += length;
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
  throw invalid("input_too_large", `The call has more than ${MAX_INPUT_BYTES} bytes.`, "Write the file in parts.");
}

async function answer(words: readonly string[]): Promise<object> {
  const known = [...GLOBAL_FLAGS.filter(({ key }) => key !== "gateway"), { key: "strict", type: "boolean", help: "" } as const];
  const { flags, positionals } = parseArguments(words, known, "`skillmoat hook --help` lists the options.");
  const host = HOOKED_HOSTS.find((name) => name === positionals.join(" "));
  if (host === undefined)
    throw invalid("bad_usage", `There is no hook for "${positionals.join(" ")}".`, `Use ${HOOKED_HOSTS.join(", ")}.`);
  const event = readEvent(readInput());
  // In other hosts that field names a subagent, which has no rights of its own here.
  const agentId = optionalText(flags.agent) ?? (host === "openclaw" ? event.agentId : undefined) ?? "main";
  const hostSession = (event.sessionId ?? "unknown").replace(/[^\w-]/g, "").slice(0, 100);
  const runtime = openRuntime(currentHost(process.env, event.cwd));
  try {
    const context = await runtime.context({
      principal: { kind: "agent", agentId },
      session: optionalText(flags.session) ?? `agent:${agentId}:${host}:${hostSession}`,
      workspace: optionalText(flags.workspace),
      interaction: { notice: (message) => write("stderr", inertText(`${message}\n`)) },
    });
    return await answerHook(context, { host, strict: flags.strict === true }, event);
  } finally {
    await runtime.close();
  }
}

/** `words` are those after `hook`. */
export async function serveHook(words: readonly string[]): Promise<number> {
  try {
    write("stdout", `${JSON.stringify(await answer(words))}\n`);
    return 0;
  } catch (thrown) {
    const { message, hint } = toSkillmoatError(thrown);
    write("stderr", inertText(`skillmoat could not judge this call, so it is blocked. ${message} ${hint}\n`));
    return BLOCKS;
  }
}
