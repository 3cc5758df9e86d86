// Turns the end of a pod's command into its result, which says so if the outcome is unknown.

import type { BackendResult, LostCommand } from "../../profile/profile.js";
import { type CommandEnd, KILLED } from "./command.js";
import type { Pod } from "./pods.js";
import type { BroughtBack } from "./sync.js";

const MAY_BE_MEMORY = "It was killed, as happens past the pod's memory limit. sandbox.docker.memory sets that.";

export async function resultOf(pod: Pod, end: CommandEnd, back: BroughtBack): Promise<BackendResult> {
  const { hasExitCode, isSwept, ...result } = end;
  const isKnown = back.problem === undefined && isSwept && (hasExitCode || result.ending !== "exited");
  if (!isKnown) return explainEnd(pod, end, back);
  const wasKilled = result.exitCode === KILLED && result.ending === "exited";
  return { ...result, notices: wasKilled ? [...back.notices, MAY_BE_MEMORY] : back.notices };
}

/** For a command that did not end in the usual way. */
async function explainEnd(pod: Pod, { hasExitCode, isSwept, ...result }: CommandEnd, back: BroughtBack): Promise<BackendResult> {
  const { notices, problem } = back;
  const { whyEnded, OUT_OF_MEMORY } = await import("./pod-status.js");
  const isPodSuspect = back.isCutOff === true || !isSwept || !hasExitCode;
  const end = isPodSuspect ? await whyEnded(pod).catch(() => undefined) : undefined;
  // With cgroup v2, running out of memory kills the whole container, not just the command.
  if (end === OUT_OF_MEMORY && problem === undefined) {
    return {
      ...result,
      exitCode: KILLED,
      notices: [...notices, MAY_BE_MEMORY],
    };
  }
  const lost: LostCommand = {
    reason: lostReason(end, isPodSuspect, problem),
    hint: back.isCutOff
      ? "It was not run again. Its changes to files did not come back, but what it sent to hosts stays sent."
      : "It was not run again. Check what it did before you run it again, which takes a new pod.",
  };
  return { ...result, notices, lost };
}

function lostReason(end: string | undefined, isPodSuspect: boolean, problem: string | undefined): string {
  if (end !== undefined) return `The pod ended after the command was sent (${end}), so it may have run, wholly or in part.`;
  if (isPodSuspect)
    return "The connection to the pod was lost after the command was sent, so it may have run, wholly or in part.";
  return `The command ran, but not all of its changes could be brought back from the pod (${problem}).`;
}
