// What to tell the caller after a command: what it was denied, and how to get that.

import { errnoOf } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import type { Evidence } from "../sandbox/hints/evidence.js";
import { lockedFileHint, missingFileHint, repositoryHint } from "../sandbox/hints/files.js";
import { leftRunningHint, networkHint } from "../sandbox/hints/network.js";
import { browserHint, missingProgramHint, overlayHint, socketHint } from "../sandbox/hints/programs.js";
import { strandedOutputHint } from "../sandbox/hints/stranded-output.js";
import type { Prepared } from "./authorise.js";
import type { ExecResult } from "./request.js";
import { hintOnPackages } from "./runtime.js";

const SEARCHED_LENGTH = 4000;
const NAME_THE_SKILL =
  "It runs a skill's file, but gets that skill's hosts and keys only if it names the skill (--skill, or `skill`).";

/** All the hints that apply, as one text. */
export async function hintsOn(context: Context, prepared: Prepared, result: ExecResult): Promise<string | null> {
  const hints: (string | undefined)[] = [];
  // An agent never sees notices, so after a failure the result says which keys or access were withheld.
  if (result.exitCode && context.principal.kind !== "operator") hints.push(...(prepared.skill?.access.notices ?? []));
  const attempt = { text: prepared.argv.join(" "), baseDir: prepared.skillFolder };
  // The package hint comes first: setting up an environment is safer than allowing the package index as a host.
  const onPackages = result.status === "ran" ? await hintOnPackages(context, attempt, result) : undefined;
  hints.push(onPackages);
  const isImplied = prepared.skill === undefined && prepared.skillFolder !== undefined;
  if (isImplied && result.blocked?.length) hints.push(NAME_THE_SKILL);
  if (result.hint !== null) hints.push(result.hint);
  else if (!onPackages) hints.push(sandboxHint(prepared, result));
  return hints.filter(Boolean).join(" ") || null;
}

/** A hint for when the sandbox made a command fail, or kept its output from reaching the person. */
function sandboxHint({ profile, skill, argv }: Prepared, result: ExecResult): string | undefined {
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
