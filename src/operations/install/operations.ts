import * as v from "valibot";
import type { Outcome } from "../../core/base/errors.js";
import { AccessSuggestion } from "../exec/fields.js";
import { defineOperation, described, flag, ShortText } from "../operation.js";
import { allowCritical, EnvironmentStatus, Fault, Name, Names, OUTCOMES, Packages, Text, Verdict } from "./fields.js";

export { skillsDeps, skillsSetup } from "./deps-operations.js";

const extraScanOptions = {
  virustotal: flag("Also look it up on VirusTotal, by hash"),
  upload: flag("Upload what VirusTotal has never seen; others can then read it"),
  review: flag("Also have the configured model review it"),
};
const registry = v.optional(described("The registry's address", ShortText));
const global = flag("Use the managed skills folder, not the workspace's");
const expectHash = v.optional(described("Install only content with this hash", ShortText));
const consent = {
  yes: flag("Don't ask; this never accepts a critical scan or overwrites edits"),
  allowCritical,
  force: flag("Replace local edits or another skill; the old folder is kept for rollback"),
  acknowledgeInstallPolicyWarning: flag("Go on despite a warning of security.installPolicy"),
  dryRun: flag("Show the review and change nothing"),
};

const Finding = v.object({
  rule: v.string(),
  severity: v.picklist(["info", "suspicious", "critical"]),
  file: v.string(),
  line: v.number(),
  evidence: v.string(),
  message: v.string(),
  waived: v.optional(v.boolean()),
});
const ExtraScanResult = { status: v.string(), detail: v.string() };
const extraScans = {
  virusTotal: v.optional(v.array(v.object({ file: v.string(), sha256: v.string(), ...ExtraScanResult }))),
  model: v.optional(v.object(ExtraScanResult)),
};
const Scans = v.object({
  local: v.optional(v.object({ verdict: Verdict, findings: v.array(Finding), hash: v.string(), rulesVersion: v.number() })),
  registry: v.optional(
    v.object({ registry: v.string(), status: v.string(), clawScan: Text, virusTotal: Text, summary: Text, checkedAt: Text }),
  ),
  ...extraScans,
});
const fileChanges = { added: Names, removed: Names, changed: Names };

const InstallResult = v.object({
  name: v.string(),
  path: v.string(),
  status: v.picklist(["installed", "updated", "unchanged", "staged", "blocked", "failed"]),
  error: v.optional(Fault),
  ...v.partial(
    v.object({
      /** The name that it loads under, which may differ from its folder's. */
      skillName: v.string(),
      verdict: Verdict,
      description: v.string(),
      source: v.record(v.string(), v.optional(v.string())),
      version: Text,
      hash: v.string(),
      findings: v.array(Finding),
      scans: Scans,
      requirements: Names,
      permissions: Names,
      warnings: Names,
      /** The parts of the skill that exist at its source but were not fetched. */
      omitted: Names,
      environment: EnvironmentStatus,
      /** The call that would set up the packages that it declares or mentions. */
      setup: v.string(),
      /** The keys and hosts that its files mention. */
      suggestion: AccessSuggestion,
      policy: v.object({ decision: v.string(), reason: v.string(), findings: Names }),
      changes: v.object({ ...fileChanges, diff: v.string(), newPermissions: Names }),
    }),
  ).entries,
});

/** Every skill's result. The top level repeats the first failure, or the first result if none failed. */
const InstallResults = v.object({ ...v.partial(InstallResult).entries, skills: v.array(InstallResult) });

function outcomeOfLandings({ skills }: v.InferOutput<typeof InstallResults>): Outcome {
  if (skills.some(({ status, verdict }) => status === "blocked" || (status === "staged" && verdict === "critical")))
    return "refused";
  return skills.some(({ status }) => status === "failed") ? "failed" : "done";
}

export const scan = defineOperation({
  id: "scan",
  authority: "read",
  summary: "Scan every skill under some folders or in some archives",
  input: v.strictObject({
    paths: described("Folders, archives or files", v.pipe(v.array(ShortText), v.minLength(1))),
    ...extraScanOptions,
  }),
  output: v.object({
    rulesVersion: v.number(),
    skills: v.array(
      v.object({
        path: v.string(),
        name: v.string(),
        verdict: Verdict,
        hash: v.string(),
        findings: v.array(Finding),
        ...extraScans,
      }),
    ),
  }),
  outcome: ({ skills }): Outcome => (skills.some(({ verdict }) => verdict === "critical") ? "refused" : "done"),
});

export const skillsWaive = defineOperation({
  id: "skills.waive",
  authority: "grant",
  summary: "Accept a skill's findings, for exactly its present content",
  input: v.strictObject({
    skill: described("A skill's name, folder or archive", ShortText),
    reason: v.optional(described("Why they are harmless", ShortText)),
    rule: v.optional(described("Only the findings of this rule", ShortText)),
    revoke: flag("Take the waiver back"),
  }),
  output: v.object({ name: v.string(), hash: v.string(), verdict: Verdict, findings: v.array(Finding) }),
});

export const skillsSearch = defineOperation({
  id: "skills.search",
  authority: "read",
  summary: "Search the registry, or list its newest skills",
  input: v.strictObject({
    query: v.optional(described("What to look for", v.pipe(v.string(), v.maxLength(1000)))),
    limit: v.optional(
      described("The most results (default: 20)", v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(2000))),
      20,
    ),
    registry,
  }),
  output: v.object({
    registry: v.string(),
    results: v.array(
      v.object({ slug: v.string(), ref: v.string(), displayName: v.string(), summary: v.string(), version: Text }),
    ),
  }),
});

const installTarget = {
  source: described("SLUG, @OWNER/SLUG, SLUG@VERSION, ./FOLDER, FILE.zip, git:URL#REF or a repository's page", ShortText),
  global,
  as: v.optional(described("The name to install it under", ShortText)),
  skill: v.optional(described("One of the source's skills, or a plugin's group of them; repeat it for more", v.array(ShortText))),
  all: flag("Every skill that the source holds"),
  registry,
  ...extraScanOptions,
};

export const skillsStage = defineOperation({
  id: "skills.stage",
  authority: "read",
  summary: "Fetch and scan a skill, and report what installing it would bring",
  input: v.strictObject(installTarget),
  output: InstallResults,
});

export const skillsInstall = defineOperation({
  id: "skills.install",
  authority: "grant",
  summary: "Scan a skill and install it",
  input: v.strictObject({
    ...installTarget,
    ...consent,
    expectHash,
  }),
  output: InstallResults,
  outcome: outcomeOfLandings,
});

export const skillsUpdate = defineOperation({
  id: "skills.update",
  authority: "grant",
  summary: "Show what changed in a skill's source, and install it",
  input: v.strictObject({
    name: v.optional(Name),
    all: flag("Every installed skill"),
    expectHash,
    global,
    registry,
    ...extraScanOptions,
    ...consent,
  }),
  output: InstallResults,
  outcome: outcomeOfLandings,
});

export const skillsInstalled = defineOperation({
  id: "skills.installed",
  authority: "read",
  summary: "List the skills that an installer put in place, with their sources",
  input: v.strictObject({ global }),
  output: v.object({
    skills: v.array(
      v.object({
        name: v.string(),
        path: v.string(),
        source: described("Its repository, registry entry or folder", v.string()),
        version: Text,
      }),
    ),
  }),
});

export const skillsOutdated = defineOperation({
  id: "skills.outdated",
  authority: "read",
  summary: "List the installed skills whose source has something newer",
  input: v.strictObject({ global, registry }),
  output: v.object({
    skills: v.array(
      v.object({
        name: v.string(),
        installed: described("A version or, where that did not change, a commit or a hash", v.string()),
        latest: v.string(),
        path: v.string(),
        pinned: v.boolean(),
      }),
    ),
    checked: described("How many skills are installed", v.number()),
    errors: described("The skills whose source could not be asked", v.array(v.object({ name: v.string(), error: Fault }))),
  }),
  outcome: ({ errors }): Outcome => (errors.length > 0 ? "failed" : "done"),
});

export const skillsSync = defineOperation({
  id: "skills.sync",
  authority: "grant",
  summary: "Install exactly what the lockfile pins",
  input: v.strictObject({ global, registry, ...extraScanOptions, ...consent }),
  output: v.object({
    ...InstallResults.entries,
    environments: v.array(
      v.object({
        name: v.string(),
        /** `skipped`: no skill loads from that folder. */
        status: v.picklist(["ready", "unchanged", "planned", "skipped", "needs_approval", "denied", "failed"]),
        packages: Packages,
        approvalId: Text,
        error: v.optional(Fault),
      }),
    ),
  }),
  outcome(result): Outcome {
    const ofSkills = outcomeOfLandings(result);
    const worst = (["denied", "failed", "needs_approval"] as const).find((status) =>
      result.environments.some((each) => each.status === status),
    );
    return ofSkills === "done" ? OUTCOMES[worst ?? "done"] : ofSkills;
  },
});

const yes = flag("Accepted for scripts; nothing is asked");

export const skillsUninstall = defineOperation({
  id: "skills.uninstall",
  authority: "grant",
  summary: "Remove an installed skill, keeping it for rollback",
  input: v.strictObject({ name: Name, global, yes }),
  output: v.object({ name: v.string(), path: v.string() }),
});

export const skillsRollback = defineOperation({
  id: "skills.rollback",
  authority: "grant",
  summary: "Undo a skill's last update, removal or applied proposal",
  input: v.strictObject({ name: Name, global, allowCritical, yes }),
  output: v.object({ name: v.string(), path: v.string(), undone: v.string(), version: Text, hash: Text }),
});

export const skillsVerify = defineOperation({
  id: "skills.verify",
  authority: "read",
  summary: "Check a skill's files, scan it afresh and ask its registry",
  input: v.strictObject({
    name: described("An installed skill, or a registry's slug", ShortText),
    card: flag("Give the Skill Card"),
    global,
    registry,
    ...extraScanOptions,
  }),
  output: v.object({
    ok: v.boolean(),
    name: v.string(),
    path: Text,
    version: Text,
    hash: Text,
    reasons: Names,
    integrity: v.object({ ok: v.boolean(), status: v.picklist(["intact", "modified", "missing", "untracked"]), ...fileChanges }),
    scans: Scans,
    card: v.optional(v.string()),
  }),
  outcome: ({ ok }): Outcome => (ok ? "done" : "refused"),
});
