// `skillmoat hook`: reads an agent host's event from standard input, and writes the answer to standard output.

import { optionalText, readEvent } from "../../agents/hosts/guard/events.js";
import { HOOKED_AGENT_HOSTS } from "../../agents/hosts/names.js";
import { isWrapped } from "../../agents/wrap/inside.js";
import { invalid, toSkillmoatError } from "../../core/base/errors.js";
import { inertText } from "../../core/base/inert-text.js";
import { readStream } from "../../core/base/read-stream.js";
import { currentMachine } from "../../core/config/machine.js";
import { answerHook } from "../../operations/hook/answer.js";
import { openRuntime } from "../../operations/open-runtime.js";
import type { ParsedArguments } from "./arguments.js";
import { inputChunks, isInputTerminal, writeWhole } from "./hook-io.js";
import type { HookReply } from "./wrapped/call-out.js";

/** The one exit code that every agent host takes as a refusal, provided that stderr says why. */
const BLOCKS = 2;
/** This large because an event may hold the whole text of a file that is to be written. */
export const MAX_EVENT_BYTES = 32 * 1024 * 1024;

async function readInput(): Promise<string> {
  if (isInputTerminal())
    throw invalid("bad_usage", "hook is for an agent host to call.", "`skillmoat connect HOST` sets that up.");
  const bytes = await readStream(inputChunks(), MAX_EVENT_BYTES);
  if (bytes !== undefined) return new TextDecoder().decode(bytes);
  throw invalid("input_too_large", `The call has more than ${MAX_EVENT_BYTES} bytes.`, "Write the file in parts.");
}

async function parseWords(words: readonly string[]): Promise<ParsedArguments> {
  // Parse the usual `HOST` and `HOST --strict` without commander, since loading it would make the call about 10% slower.
  const [first = "", ...others] = words;
  if (/^\w/.test(first) && others.every((word) => word === "--strict"))
    return { flags: { strict: others.length > 0 }, operands: [first], afterDashes: [] };
  const { GLOBAL_FLAGS, parseArguments } = await import("./arguments.js");
  const known = [...GLOBAL_FLAGS.filter(({ key }) => key !== "gateway"), { key: "strict", type: "boolean", help: "" } as const];
  return parseArguments(words, known, "`skillmoat hook --help` lists the options.");
}

async function answer(
  words: readonly string[],
  input: () => Promise<string> | string,
  notice: (message: string) => void,
): Promise<object> {
  const { flags, operands, afterDashes } = await parseWords(words);
  const named = [...operands, ...afterDashes].join(" ");
  const agentHost = HOOKED_AGENT_HOSTS.find((name) => name === named);
  if (agentHost === undefined)
    throw invalid("bad_usage", `There is no hook for "${named}".`, `Use ${HOOKED_AGENT_HOSTS.join(", ")}.`);
  const event = readEvent(await input());
  // Only OpenClaw's `agentId` names an agent. In other agent hosts it names a subagent, which has no rights of its own here.
  const agentId = optionalText(flags.agent) ?? (agentHost === "openclaw" ? event.agentId : undefined) ?? "main";
  const agentHostSession = (event.sessionId ?? "unknown").replace(/[^\w-]/g, "").slice(0, 100);
  const runtime = openRuntime(currentMachine(process.env, event.cwd));
  try {
    const context = await runtime.context({
      principal: { kind: "agent", agentId },
      session: optionalText(flags.session) ?? `agent:${agentId}:${agentHost}:${agentHostSession}`,
      workspace: optionalText(flags.workspace),
      interaction: { notice },
    });
    return await answerHook(context, { agentHost, strict: flags.strict === true }, event);
  } finally {
    await runtime.close();
  }
}

function blocked(thrown: unknown): HookReply {
  const { message, hint } = toSkillmoatError(thrown);
  return {
    exitCode: BLOCKS,
    stdout: "",
    stderr: inertText(`skillmoat could not judge this call, so it is blocked. ${message} ${hint}\n`),
  };
}

/** `words` are those after `hook`, and `input` gives the event. */
export async function judgeHook(words: readonly string[], input: () => Promise<string> | string): Promise<HookReply> {
  const notices: string[] = [];
  try {
    const verdict = await answer(words, input, (message) => notices.push(inertText(`${message}\n`)));
    return { exitCode: 0, stdout: `${JSON.stringify(verdict)}\n`, stderr: notices.join("") };
  } catch (thrown) {
    return blocked(thrown);
  }
}

async function askWrapper(words: readonly string[]): Promise<HookReply> {
  return (await import("./wrapped/call-out.js")).relayHook(words, await readInput());
}

export async function serveHook(words: readonly string[]): Promise<number> {
  const { exitCode, stdout, stderr } = await (isWrapped() ? askWrapper(words).catch(blocked) : judgeHook(words, readInput));
  writeWhole(2, stderr);
  writeWhole(1, stdout);
  return exitCode;
}
