import { refusal } from "../../core/base/errors.js";
import { isInside } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import { outcomeUnknown } from "../../guard/exec/execution.js";
import type { DraftLayer } from "../../guard/sandbox/profile/profile.js";
import { secretInputs } from "../../guard/secrets/known-values.js";
import type { Redactor } from "../../guard/secrets/redactor.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { type Run, saveRun } from "../records/records.js";
import { entryCommand } from "./entry.js";
import { namedPaths } from "./inputs.js";
import { type Answer, MAX_OUTPUT_BYTES, readAnswer } from "./protocol.js";

const MAX_LOG_LENGTH = 256_000;

export interface Start {
  /** Whether the skill is told to apply. The sandbox, not the skill, decides whether it can write. */
  isApply: boolean;
  noSandbox: boolean;
  /**
   * For `skills test`: a scratch folder that stays writable, so that a preview that writes is detected instead of just failing.
   */
  writableFolder?: string | undefined;
  /** Drafts that stand in for the writable inputs. */
  layers?: readonly DraftLayer[] | undefined;
}

/** A result is unredacted, so that it can be acted on. Pass it through `redact` before it is shown or stored. */
export type Answered = Answer & { redact: Redactor["value"] };

/** Runs the skill's process once, and records its log and the sandbox that really held it. */
export async function startSkill(
  context: Context,
  skill: TypedSkill,
  run: Run,
  { isApply, noSandbox, writableFolder, layers }: Start,
): Promise<Answered> {
  const { inputs, effects, timeoutSeconds } = skill.manifest;
  const paths = namedPaths(skill, run.inputs);
  const writes = isApply && effects === "self";
  const isWritable = (file: string): boolean => writes || (writableFolder !== undefined && isInside(writableFolder, file));
  const mode = isApply || Object.hasOwn(inputs, "preview_only") ? { preview_only: !isApply } : {};
  let printed = "";
  let redact: Redactor["value"] = (value) => value;
  const ended = await execute(context, {
    kind: "typed-skill",
    skill,
    argv: entryCommand(context, skill),
    stdin: JSON.stringify({ ...run.inputs, ...mode }),
    readOnly: paths.filter((file) => !isWritable(file)),
    writable: paths.filter(isWritable),
    timeoutMs: timeoutSeconds * 1000,
    maxOutputBytes: MAX_OUTPUT_BYTES,
    noSandbox,
    layers,
    secretInputs: secretInputs(run.inputs),
    onAnswer(stdout, redactor): void {
      printed = stdout;
      redact = redactor.value;
    },
    isTest: writableFolder !== undefined,
  });
  if (ended.status !== "ran" && ended.status !== "unknown")
    throw refusal("run_refused", ended.reason, ended.hint ?? "`skillmoat doctor` shows what is in the way.");
  run.sandbox = ended.backend;
  run.blocked = ended.blocked?.length ? ended.blocked : undefined;
  saveRun(context.store, run, {
    log: ended.stderr.length > MAX_LOG_LENGTH ? `…${ended.stderr.slice(-MAX_LOG_LENGTH)}` : ended.stderr,
  });
  if (ended.status === "unknown") throw outcomeUnknown(ended);
  const ending = { ...ended, flooded: ended.truncated };
  const asPrinted = readAnswer({ ...ending, stdout: printed }, timeoutSeconds);
  // A skill's own error message can't say that the operator must allow a host, so show the hint too.
  if ("result" in asPrinted && run.blocked && ended.hint) context.interaction.notice(ended.hint);
  if ("result" in asPrinted) return { ...asPrinted, redact };
  // Parse the redacted output for the error: it quotes only a piece, and half a secret would escape redaction.
  const asShown = readAnswer(ending, timeoutSeconds);
  const answer = "error" in asShown ? asShown : redact(asPrinted);
  const wasReadOnly = !writes && /read-only file system|EROFS/i.test(ended.stderr);
  const remedy =
    effects === "self" ? "A preview can't write; to let it, apply the run." : "A skill with effects: plan can never write.";
  return {
    error: { ...answer.error, message: [answer.error.message, wasReadOnly ? remedy : ended.hint].filter(Boolean).join(" ") },
    redact,
  };
}
