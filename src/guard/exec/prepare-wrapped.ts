import { digestOf } from "../../core/base/digest.js";
import type { Context } from "../../core/context/context.js";
import { allowedSkillFolders } from "../sandbox/allowed-skills.js";
import { inMountOrder } from "../sandbox/profile/layout.js";
import { sessionProfile } from "../sandbox/session-profile.js";
import { redactorFor } from "../secrets/known-values.js";
import type { Prepared } from "./prepared.js";
import type { CommandRequest, Wrapping } from "./request.js";
import { runSandboxed } from "./sandboxed-child.js";

/** The sandbox of a whole agent: a command's, with the agent's own programs, state and keys added. */
export async function prepareWrapped(context: Context, request: CommandRequest, wrapping: Wrapping): Promise<Prepared> {
  const skillFolders = await allowedSkillFolders(context);
  const plain = sessionProfile(context, { skillFolders, draft: request.draft, needsProxy: true });
  const isAdded = ({ target }: { target: string }): boolean => !plain.mounts.some((mount) => mount.target === target);
  const mounts = inMountOrder([...wrapping.mounts.filter(isAdded), ...plain.mounts]);
  // The hints that `outside` serves are about one command, and would misread an agent's exit code.
  const profile = { ...plain, mounts, programDirs: wrapping.programDirs, outside: undefined };
  const { argv, env, configuredHosts, keys, service, streams } = wrapping;
  const redactor = redactorFor(
    context,
    keys.map(({ value }) => value),
  );
  return {
    argv: request.argv ?? argv,
    cwd: profile.cwd,
    env,
    skill: undefined,
    skillFolder: undefined,
    leavesSandbox: false,
    profile,
    verdict: { decision: "allow", reason: "A wrapped agent needs no approval." },
    judged: undefined,
    start(controls, _variables, { subject }): ReturnType<Prepared["start"]> {
      const asker = { skill: undefined, command: redactor.text(subject), digest: digestOf([request.argv, profile.cwd]) };
      const network = { asker, typedHosts: request.allowHosts ?? [], configuredHosts, keys, service, redactor };
      return runSandboxed(context, profile, { ...controls, ...streams, argv, env }, network);
    },
  };
}
