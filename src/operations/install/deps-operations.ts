import * as v from "valibot";
import type { Outcome } from "../../core/base/errors.js";
import { defineOperation, described, flag, ShortText } from "../operation.js";
import { allowCritical, EnvironmentStatus, Fault, Name, Names, OUTCOMES, Packages, Text, Verdict } from "./fields.js";

const Suggestions = v.object({ pip: Names, npm: Names });
const Specs = v.pipe(v.array(ShortText), v.maxLength(100));
const namedPackages = {
  pip: v.optional(described("Python packages to add, each NAME or NAME==VERSION", Specs)),
  npm: v.optional(described("Node packages to add, each NAME or NAME@VERSION", Specs)),
};

export const skillsDeps = defineOperation({
  id: "skills.deps",
  authority: "grant",
  summary: "Install the packages and programs that a skill needs, after an approval",
  input: v.strictObject({
    name: Name,
    id: v.optional(described("Run this install spec, whatever is missing", ShortText)),
    wait: v.optional(described("Seconds to wait for an approval", v.pipe(v.number(), v.minValue(0)))),
    allowCritical,
    dryRun: flag("Show the steps and run none"),
    ...namedPackages,
    yes: flag("Approve the packages unseen; an installer on the host still asks"),
    environment: flag("Only build its own environment, and run no installer on the host"),
    host: flag("Build for commands on the host, where the sandbox is a container"),
    reset: flag("Forget the packages named before and their locked versions"),
  }),
  output: v.object({
    name: v.string(),
    verdict: Verdict,
    status: v.picklist(["done", "planned", "failed", "denied", "needs_approval"]),
    approvalId: Text,
    steps: v.array(
      v.object({ step: v.string(), status: v.string(), exitCode: v.nullable(v.number()), reason: v.string(), approvalId: Text }),
    ),
    environment: v.object({
      /** A skill's environment status, plus the outcomes of a set-up that did not finish. */
      status: v.picklist([...EnvironmentStatus.options, "planned", "needs_approval", "denied", "failed"]),
      packages: Packages,
      approvalId: Text,
      suggestions: Suggestions,
      error: v.optional(Fault),
    }),
  }),
  outcome: ({ status }): Outcome => OUTCOMES[status],
});

export const skillsSetup = defineOperation({
  id: "skills.setup",
  authority: "act",
  openToAgents: true,
  summary: "Ask for the Python and Node packages that a skill needs",
  input: v.strictObject({ name: Name, ...namedPackages }),
  output: v.object({
    name: v.string(),
    status: v.picklist(["ready", "needs_approval", "denied"]),
    approvalId: Text,
    packages: Packages,
    suggestions: Suggestions,
    hint: v.string(),
  }),
  outcome: ({ status }): Outcome => OUTCOMES[status],
});
