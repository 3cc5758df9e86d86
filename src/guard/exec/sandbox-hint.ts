import { errnoOf } from "../../core/base/errors.js";
import type { Evidence } from "../sandbox/hints/evidence.js";
import { lockedFileHint, missingFileHint, repositoryHint } from "../sandbox/hints/files.js";
import { leftRunningHint, networkHint } from "../sandbox/hints/network.js";
import { browserHint, missingProgramHint, overlayHint, socketHint } from "../sandbox/hints/programs.js";
import { strandedOutputHint } from "../sandbox/hints/stranded-output.js";
import type { Prepared } from "./authorise.js";
import type { ExecResult } from "./request.js";

const SEARCHED_LENGTH = 4000;

/** A hint for when the sandbox made a command fail, or kept its output from reaching the person. */
export function sandboxHint({ profile, skill, argv }: Prepared, result: ExecResult): string | undefined {
  if (profile?.outside === undefined || result.exitCode === null) return undefined;
  const evidence: Evidence = {
    profile,
    outside: profile.outside,
    argv: argv.map((word) => word.slice(-SEARCHED_LENGTH)),
    exitCode: result.exitCode,
    output: [result.stderr, result.stdout].map((text) => text.slice(-SEARCHED_LENGTH)).join("\n"),
  };
  try {
    if (result.exitCode === 0) return leftRunningHint(evidence) ?? strandedOutputHint(evidence);
    // The most specific signs come first.
    return (
      browserHint(evidence) ??
      missingProgramHint(evidence) ??
      lockedFileHint(evidence) ??
      overlayHint(evidence) ??
      socketHint(evidence) ??
      repositoryHint(evidence) ??
      missingFileHint(evidence) ??
      networkHint(
        evidence,
        skill && {
          name: skill.name,
          granted: skill.access.granted,
          hasPlaceholder: Object.keys(skill.access.guardedKeys).length > 0,
        },
      )
    );
  } catch (error) {
    // The hints look up paths that the command chose. If a look-up fails, drop the hint and keep the result.
    if (errnoOf(error) === undefined) throw error;
    return undefined;
  }
}
