import { SkillmoatError } from "../../core/base/errors.js";
import { realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { type ExecTarget, machineExecTarget } from "../../skills/loading/exec-target.js";
import { findBackend, requireBackend, typedBackend } from "./backends/backends.js";
import { environmentTarget } from "./environment-target.js";
import { sandboxSettings, workdirOf } from "./profile/settings.js";
import { fitsAtRealPath, folderInSandbox, ownFolders } from "./profile/skill-folders.js";
import { imageProgramFinder, shownProgramFinder } from "./programs.js";

/** The sandbox of this session's commands, or of its typed skills, as gates and the prompt see it. */
export async function sandboxExecTarget(context: Context, user: "session" | "typed"): Promise<ExecTarget> {
  const onMachine = machineExecTarget(context);
  const name = user === "typed" ? typedBackend(context).name : sandboxSettings(context).backend;
  const own = ownFolders(realPathOf(context.machine.homeDir), workdirOf(sandboxSettings(context).docker));
  const keepsPaths = findBackend(name)?.canMount === false;
  // Prefer the real path, since it also works outside the sandbox.
  const folderOf: ExecTarget["folderOf"] = ({ baseDir }) =>
    keepsPaths || fitsAtRealPath(baseDir, own) ? baseDir : folderInSandbox(baseDir);
  function fallBack(error: unknown): ExecTarget {
    if (!(error instanceof SkillmoatError)) throw error;
    // Let the listing continue. A command would be refused later, with the same fix.
    context.interaction.notice(`Programs were looked for on the host instead. ${error.message} ${error.hint}`);
    return { ...onMachine, folderOf };
  }
  try {
    const backend = requireBackend(name);
    let finds = await imageProgramFinder(context, backend, user);
    let fallback: ExecTarget | undefined;
    const found = new Map<string, boolean>();
    const binds = user === "session" ? "; sandbox.docker.binds can add a folder of the host's PATH" : "";
    return {
      environmentTarget: environmentTarget(context, "sandbox"),
      hasPlatform: backend.containers ? (platform): boolean => platform === "linux" : onMachine.hasPlatform,
      hasProgram(name, skill) {
        if (fallback !== undefined) return fallback.hasProgram(name, skill);
        try {
          // Created on first use, since it computes the sandbox's mounts, and most skills require no program.
          finds ??= shownProgramFinder(context, backend, user);
        } catch (error) {
          fallback = fallBack(error);
          return fallback.hasProgram(name, skill);
        }
        if (!found.has(name)) found.set(name, finds(name));
        return found.get(name) === true;
      },
      searched: () =>
        backend.containers
          ? `the ${name} sandbox's image`
          : `the ${name} sandbox, which has the system's programs and installed interpreters${binds}`,
      folderOf,
    };
  } catch (error) {
    return fallBack(error);
  }
}
