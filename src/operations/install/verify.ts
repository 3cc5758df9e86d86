import { execTargetFor } from "../../agents/sessions/exec-target.js";
import { toSkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { loadSkills } from "../../skills/loading/load.js";
import { type Bundle, contentHash } from "../../skills/scan/bundle.js";
import { readFolderIfPresent } from "../../supply/bundle/read-folder.js";
import { skillCard } from "../../supply/install/card.js";
import { recoverChanges } from "../../supply/install/change-skill.js";
import { permissionsOf, readDefinition, requirementsOf } from "../../supply/install/describe-skill.js";
import { raisedVerdict } from "../../supply/install/extra-scans.js";
import { differencesFrom, fetchFromRegistry } from "../../supply/install/fetch-registry.js";
import { findInstalled, type Installed, type Integrity, integrityOf, NO_CHANGES } from "../../supply/install/installed.js";
import { type Origin, originText } from "../../supply/install/lockfile.js";
import { runAllScans } from "../../supply/install/review.js";
import { parseSkillRef, parseSkillsShRef, type SkillRef, versionRecord } from "../../supply/registry/clawhub.js";
import { openRegistry, type Registry } from "../../supply/registry/connection.js";
import { checkSignature, pinnedKey, SIGNATURE_FAULTS } from "../../supply/registry/pinned-keys.js";
import { type RegistryScan, registryScan, scanOfFault } from "../../supply/registry/registry-scan.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsVerify } from "./operations.js";

type Input = InputOf<typeof skillsVerify>;

interface Subject {
  bundle: Bundle | undefined;
  integrity: Integrity;
  source?: Origin | undefined;
  version?: string | null | undefined;
  registry?: RegistryScan | undefined;
  signatureFault?: string | undefined;
  /** Where a remote node's skill lies. */
  address?: string;
}

/** Why the files on disk fail the registry's signature check. Undefined if they pass, or if no key is pinned for the registry. */
async function signatureFaultOf(
  context: Context,
  registry: Registry,
  ref: SkillRef & { version: string },
  bundle: Bundle,
): Promise<string | undefined> {
  if (pinnedKey(context, registry.url) === undefined) return undefined;
  try {
    const { owner, signature } = await versionRecord(registry, ref);
    checkSignature(context, registry.url, { ...ref, owner: ref.owner ?? owner ?? "", digest: contentHash(bundle) }, signature);
    return undefined;
  } catch (error) {
    return toSkillmoatError(error).message;
  }
}

async function onDisk(context: Context, folder: string, installed: Installed | undefined, input: Input): Promise<Subject> {
  const bundle = readFolderIfPresent(folder);
  const subject = {
    bundle,
    integrity: integrityOf(installed ?? {}, bundle),
    source: installed?.source,
    version: installed?.version,
  };
  if (installed?.source.kind !== "registry" || installed.version === null) return subject;
  // The registry has no verdict on a skill that it only lists.
  if (parseSkillsShRef(installed.source.slug)) return subject;
  const registry = openRegistry(context, { flag: input.registry, recorded: installed.source.registry });
  const ref = { slug: installed.source.slug, owner: installed.source.owner, version: installed.version };
  const scan = await registryScan(registry, /^[\da-f]{40}$/.test(ref.version) ? { ...ref, version: undefined } : ref);
  // Another tool's lockfile has at most one digest for the whole skill. Use the registry's file list to find which files differ.
  const listed =
    bundle && !installed.entry && subject.integrity.status !== "intact" && scan.clawScan !== null
      ? (await versionRecord(registry, ref)).files
      : undefined;
  const changed = bundle && listed ? differencesFrom(listed, bundle) : undefined;
  const integrity: Integrity = changed
    ? { ...NO_CHANGES, changed, status: changed.length > 0 ? "modified" : "intact" }
    : subject.integrity;
  const isCheckable = bundle !== undefined && integrity.status === "intact" && scan.clawScan !== null;
  const signatureFault = isCheckable ? await signatureFaultOf(context, registry, ref, bundle) : undefined;
  return { ...subject, integrity, registry: scan, signatureFault };
}

/** A node sends only SKILL.md. Its skill has no known origin, so no registry is consulted. */
async function onNode(context: Context, name: string): Promise<Subject | undefined> {
  const execTarget = await execTargetFor(context);
  const skill = execTarget.withOwnSkills?.((await loadSkills(context)).skills).find((each) => each.name === name);
  if (skill?.remoteText === undefined) return undefined;
  return {
    bundle: { files: [{ path: "SKILL.md", bytes: Buffer.from(skill.remoteText), executable: false }] },
    integrity: { status: "untracked", ...NO_CHANGES },
    address: skill.baseDir,
  };
}

async function inRegistry(context: Context, input: Input): Promise<Subject> {
  const registry = openRegistry(context, { flag: input.registry });
  const ref = parseSkillRef(input.name);
  try {
    const fetched = await fetchFromRegistry(context, registry, ref);
    return {
      ...fetched,
      registry: fetched.registryScan,
      integrity: { status: fetched.warnings?.length ? "untracked" : "intact", ...NO_CHANGES },
    };
  } catch (thrown) {
    const error = toSkillmoatError(thrown);
    const scan = scanOfFault(registry, error);
    const isAltered = error.code === "hash_mismatch";
    const signatureFault = SIGNATURE_FAULTS.includes(error.code) ? error.message : undefined;
    if (scan.status === "unknown" && !isAltered && !signatureFault) throw error;
    return {
      bundle: undefined,
      registry: scan,
      signatureFault,
      integrity: { status: isAltered ? "modified" : "untracked", ...NO_CHANGES },
    };
  }
}

export async function verify(context: Context, input: Input): Promise<ResultOf<typeof skillsVerify>> {
  await recoverChanges(context);
  const { name } = input;
  const { installed, folder } = await findInstalled(context, name, input.global);
  const { bundle, integrity, source, registry, ...subject } = folder
    ? await onDisk(context, folder, installed, input)
    : ((await onNode(context, name)) ?? (await inRegistry(context, input)));
  const location = folder ?? subject.address;
  const { scans } = bundle ? await runAllScans(context, bundle, registry, input) : { scans: { local: undefined, registry } };
  const definition = bundle && readDefinition(bundle, name).definition;
  const files = [...integrity.changed, ...integrity.added, ...integrity.removed];
  const isWhole = integrity.status === "intact" || integrity.status === "untracked";
  const reasons = [
    !isWhole && `Its files are ${integrity.status}${files.length > 0 ? `: ${files.join(", ")}` : ""}.`,
    bundle !== undefined && definition === undefined && "It does not load as a skill.",
    subject.signatureFault,
    scans.local !== undefined && raisedVerdict(scans.local.verdict, scans) === "critical" && "Its scan is critical.",
    registry !== undefined &&
      registry.status !== "clean" &&
      (registry.status === "unreachable"
        ? "The registry is unreachable."
        : `The registry's status for it is ${registry.status}.${registry.summary ? ` ${registry.summary}` : ""}`),
  ].filter((reason) => typeof reason === "string");
  const version = subject.version ?? definition?.version ?? null;
  const hash = scans.local?.hash ?? null;
  const result = {
    ok: reasons.length === 0,
    name,
    path: location ?? null,
    version,
    hash,
    reasons,
    integrity: { ok: isWhole, ...integrity },
    scans,
  };
  if (!input.card) return result;
  const loadedName = subject.address === undefined ? installed?.entry?.name : name;
  const facts = {
    ...result,
    name: loadedName ?? definition?.name ?? name,
    description: definition?.description ?? "",
    publisher: source?.kind === "registry" ? (source.owner ?? null) : null,
    source: source ? originText(source) : (location ?? registry?.registry ?? ""),
    requirements: definition ? requirementsOf(definition) : [],
    permissions: definition && bundle ? permissionsOf(definition, bundle) : [],
  };
  return { ...result, card: skillCard(facts, [integrity.status, ...files].join(", ")) };
}
