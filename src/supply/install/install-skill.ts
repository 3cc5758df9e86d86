import path from "node:path";
import { refusal, type SkillmoatError, toSkillmoatError } from "../../core/base/errors.js";
import { asMessage, english, type Message, msg } from "../../core/base/message.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { type Context, notify } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { listAllowedHosts, revokeHost } from "../../guard/secrets/allowed-hosts.js";
import { listGrants, revokeGrant } from "../../guard/secrets/grants.js";
import { renamingOrigin } from "../../skills/format/origin.js";
import { ORIGIN_FILE } from "../../skills/format/skill.js";
import { contentHash, fileHashes } from "../../skills/scan/bundle.js";
import type { Verdict } from "../../skills/scan/rules.js";
import { changeSkill } from "./change-skill.js";
import { enforcePolicy } from "./install-policy.js";
import { type Installed, type Integrity, integrityOf } from "./installed.js";
import { type Origin, originText } from "./lockfile.js";
import { peerOriginFile } from "./peer-records.js";
import type { Review, Staged } from "./review.js";
import { reviewMessage } from "./review-text.js";

/** Each flag accepts one risk and implies no other. */
export interface Consent {
  yes?: boolean | undefined;
  allowCritical?: boolean | undefined;
  force?: boolean | undefined;
  acknowledgeInstallPolicyWarning?: boolean | undefined;
  dryRun?: boolean | undefined;
  /** Whether the review has already been shown to the user. */
  isShown?: boolean | undefined;
}

export interface InstallResult extends Partial<Review> {
  name: string;
  path: string;
  status: "installed" | "updated" | "unchanged" | "staged" | "blocked" | "failed";
  findings?: NonNullable<Review["scans"]["local"]>["findings"] | undefined;
  error?: ReturnType<SkillmoatError["withTexts"]>;
}

export function failedInstall(subject: Pick<InstallResult, "name" | "path">, thrown: unknown): InstallResult {
  const error = toSkillmoatError(thrown);
  return { ...subject, status: error.outcome === "refused" ? "blocked" : "failed", error: error.withTexts() };
}

export function refuseCritical(name: string, verdict: Verdict, { allowCritical }: Consent): void {
  if (verdict !== "critical" || allowCritical) return;
  throw refusal(
    "critical_findings",
    msg`${name} is blocked: its scan is critical.`,
    "Read the findings. Only if you are sure of them, add --allow-critical.",
  );
}

export function localEditsError(folder: string, { status, added, removed, changed }: Integrity): SkillmoatError {
  const files = [...changed, ...added, ...removed];
  const named = files.length > 0 ? ` (${files.slice(0, 10).join(", ")})` : "";
  const message =
    status === "untracked"
      ? msg`${folder} may have local edits: its installer recorded no hash${named}.`
      : msg`${folder} has local edits${named}.`;
  return refusal("local_edits", message, "Add --force to replace it. `skillmoat skills rollback` then brings your version back.");
}

function sourceIdentity(source: Origin): string {
  return source.kind === "registry"
    ? `${source.registry} ${source.slug}`
    : originText(source.kind === "git" ? { ...source, ref: undefined } : source);
}

export function isSameSource(known: Origin, next: Origin): boolean {
  const changesOwner =
    known.kind === "registry" && next.kind === "registry" && known.owner !== undefined && known.owner !== next.owner;
  return sourceIdentity(known) === sourceIdentity(next) && !changesOwner;
}

/** A grant belongs to the skill that it was given to, not to whatever takes its folder next. */
export function revokeGrantsOf(context: Context, folder: string): void {
  for (const grant of listGrants(context)) if (grant.folder === realPathOf(folder)) revokeGrant(context, grant.skill);
  for (const host of listAllowedHosts(context.store)) if (host.folder === realPathOf(folder)) revokeHost(context.store, host);
}

async function assertInstallable(
  context: Context,
  { review, current }: Staged,
  known: Installed | undefined,
  consent: Consent,
): Promise<void> {
  const { name, path: folder, verdict } = review;
  refuseCritical(name, verdict, consent);
  if (current !== undefined && contentHash(current) !== review.hash && !consent.force) {
    if (known === undefined || !isSameSource(known.source, review.source)) {
      const holder = known ? msg`the skill from ${originText(known.source)}` : msg`a skill that no installer put there`;
      throw refusal(
        "already_exists",
        msg`${folder} already holds ${holder}.`,
        "Choose another name with --as, or replace it with --force.",
      );
    }
    const integrity = integrityOf(known, current);
    if (integrity.status !== "intact") throw localEditsError(folder, integrity);
  }
  await enforcePolicy(context, name, review.policy, consent.acknowledgeInstallPolicyWarning === true);
  if (!consent.isShown) warnOfVerdict(context, review);
  if (!consent.yes && !(await confirmed(context, msg`Install ${name}?`))) {
    throw refusal("declined", msg`${name} was not installed.`, "Run the command again to be asked anew.");
  }
}

export function warnOfVerdict(context: Context, { name, verdict }: Review): void {
  if (verdict !== "clean")
    notify(context, msg`warning: ${name} is ${asMessage(verdict)}. Read the findings before an agent uses it.`);
}

/** Asks for a yes or no. Having nobody to ask counts as yes. */
export async function confirmed({ interaction }: Context, text: Message): Promise<boolean> {
  return (
    interaction.ask === undefined || (await interaction.ask({ message: english(text), text, choices: ["yes", "no"] })) === "yes"
  );
}

/** Whether the same content is already installed, from the same source. */
export function isUnchanged({ review, current, rename }: Staged, known: Installed | undefined, consent: Consent): boolean {
  const { hash, version, source, verdict } = review;
  const isRecorded = known?.entry?.hash === hash && known.version === version && originText(known.source) === originText(source);
  if (!isRecorded || known.entry?.name !== rename || integrityOf(known, current).status !== "intact") return false;
  return verdict !== "critical" || consent.allowCritical === true;
}

/** Shows the review, applies every check, and swaps the skill in. `known` is what an installer recorded for its folder. */
export async function installSkill(
  context: Context,
  staged: Staged,
  known: Installed | undefined,
  consent: Consent,
  action: string,
): Promise<InstallResult> {
  const { review, bundle, workDir, current, rename } = staged;
  const { name, source, version, hash, verdict } = review;
  const shown = { ...review, findings: review.scans.local?.findings };
  const currentHash = current ? contentHash(current) : null;
  const subject = originText(source);
  if (isUnchanged(staged, known, consent)) return { ...shown, status: "unchanged" };
  if (!consent.isShown) notify(context, reviewMessage(review));
  if (consent.dryRun) return { ...shown, status: "staged" };
  const event = { action: `skills.${action}`, subject, skill: name };
  try {
    await assertInstallable(context, staged, known, consent);
  } catch (error) {
    const installResult = failedInstall(shown, error);
    appendEvent(context, { ...event, outcome: "refused", details: { hash, verdict, reason: installResult.error?.code } });
    return installResult;
  }
  // Write clawhub's origin file only if the folder has the slug's name, or the other tools would take it for a different skill.
  const matchesRegistryName = source.kind === "registry" && path.basename(name) === source.slug && version !== null;
  const files = [...bundle.files];
  if (matchesRegistryName) files.push(peerOriginFile(source, version, bundle.files));
  if (rename !== undefined) files.push({ path: ORIGIN_FILE, bytes: Buffer.from(renamingOrigin(rename)), executable: false });
  const lock = { workDir, key: name, entry: { source, name: rename, version, hash, files: fileHashes(bundle) } };
  if (known === undefined || !isSameSource(known.source, source)) revokeGrantsOf(context, review.path);
  // If the folder already has this content, start from it, to keep what the hash doesn't cover, such as `.git`.
  const base = currentHash === hash && statOf(review.path, "link")?.isDirectory() ? review.path : undefined;
  await changeSkill(context, {
    name,
    folder: review.path,
    base,
    bundle: base ? { files } : { ...bundle, files },
    expectHash: currentHash,
    reason: action,
    lock,
  });
  appendEvent(context, {
    ...event,
    outcome: "done",
    details: { hash, verdict, version, folder: review.path, forced: consent.force === true },
  });
  return { ...shown, status: current ? "updated" : "installed" };
}
