import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import { inertLine } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { DEFAULT_MAX_FILE_BYTES } from "../../skills/format/skill.js";
import { loadSkills } from "../../skills/loading/load.js";
import { type Bundle, contentHash, isInstallerRecord } from "../../skills/scan/bundle.js";
import type { Verdict } from "../../skills/scan/rules.js";
import { scanBundle } from "../../skills/scan/scan.js";
import { lintSkill } from "../../supply/authoring/lint.js";
import { namedFolder } from "../../supply/authoring/named-folder.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import { requireDefinition } from "../../supply/install/describe-skill.js";
import { findingLines } from "../../supply/install/report.js";
import { openRegistry, PUBLIC_REGISTRY } from "../../supply/registry/connection.js";
import { fingerprint, publishedFiles } from "../../supply/registry/fingerprint.js";
import { resolveFingerprint, sendVersion, whoami } from "../../supply/registry/publish.js";
import { checkPublishedSizes, checkSlug, checkVersion, isVersion, nextVersion } from "../../supply/registry/publishing-rules.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsPublish } from "./operations.js";

type Input = InputOf<typeof skillsPublish>;

/**
 * The files that ClawHub's own client would send, and the paths left out. A dot folder or node_modules is listed once, not file
 * by file.
 */
function selectFiles(folder: string): { bundle: Bundle; leftOut: string[] } {
  const { files, links = [], unread = [] } = readFolder(folder);
  // An unreadable file stops the publish, unless it would have been left out anyway. Empty stand-ins show which is the case.
  const placeholders = unread.map((entry) => ({ ...entry, bytes: Buffer.alloc(0), executable: false }));
  const kept = new Set(
    publishedFiles([...files, ...placeholders])
      .map((file) => file.path)
      .filter((file) => !isInstallerRecord(file)),
  );
  const isKept = (entry: { path: string }): boolean => kept.has(entry.path);
  const others = [...files, ...links, ...unread].filter((entry) => !isKept(entry));
  return {
    bundle: { files: files.filter(isKept), unread: unread.filter(isKept) },
    leftOut: [...new Set(others.map((entry) => entry.path.replace(/(?<=(?:^|\/)(?:node_modules|\.[^/]+)\/).*/s, "")))].sort(),
  };
}

function lintOrRefuse({ interaction }: Context, bundle: Bundle, folderName: string, maxFileBytes: number): void {
  const findings = lintSkill(bundle, folderName, { strict: false, maxFileBytes, similarSkillOf: () => undefined });
  for (const { severity, file, line, message, fix } of findings)
    interaction.notice(inertLine(`${severity}: ${file}:${line}: ${message} ${fix}`));
  const error = findings.find(({ severity }) => severity === "error");
  if (error)
    throw refusal("lint_failed", `${folderName} was not published. ${error.file}:${error.line}: ${error.message}`, error.fix);
}

/** Waivers don't count here: they are this machine's, and the registry scans without them. */
function scanOrRefuse({ interaction }: Context, bundle: Bundle, { allowSecrets }: Input): Verdict {
  const scan = scanBundle(bundle);
  for (const line of findingLines({ local: { ...scan, hash: contentHash(bundle) } })) interaction.notice(line);
  const critical = scan.findings.find(({ severity }) => severity === "critical");
  if (critical) {
    const message = `The scan is critical (${critical.rule} in ${critical.file}:${critical.line}), so nothing was published.`;
    throw refusal("scan_critical", message, "Remove what it found, then publish again.");
  }
  const secret = scan.findings.find(({ rule, severity }) => rule === "embedded-secret" && severity !== "info");
  if (secret && !allowSecrets) {
    const message = `${secret.file}:${secret.line} holds what looks like a real key, and a published version is never erased.`;
    throw refusal("embedded_secret", message, "Remove it. If it is no secret, add --allow-secrets.");
  }
  return scan.verdict;
}

export async function publishSkill(context: Context, input: Input): Promise<ResultOf<typeof skillsPublish>> {
  const folder = namedFolder(context, input.dir, (await loadSkills(context)).skills);
  const { bundle, leftOut } = selectFiles(folder);
  const folderName = path.basename(folder);
  const maxFileBytes = context.config.skills?.limits?.maxSkillFileBytes ?? DEFAULT_MAX_FILE_BYTES;
  checkPublishedSizes(bundle.files.map((file) => ({ path: file.path, size: file.bytes.length })));
  const definition = requireDefinition(bundle, folderName, maxFileBytes);
  lintOrRefuse(context, bundle, folderName, maxFileBytes);
  const verdict = scanOrRefuse(context, bundle, input);

  const slug =
    input.slug ?? (/^[ -~]+$/.test(definition.name) ? definition.name : folderName).toLowerCase().replace(/[\s_.]+/g, "-");
  checkSlug(slug);
  if (input.version !== undefined) checkVersion(input.version);
  const ownVersion = definition.version !== undefined && isVersion(definition.version) ? definition.version : undefined;
  const registry = openRegistry(context, { flag: input.registry });
  if (registry.url === PUBLIC_REGISTRY && !input.acceptLicense) {
    const hint = "Name your own hub with --registry, or agree with --accept-license.";
    throw invalid("license_not_accepted", "The public ClawHub shows a skill to everyone, under the MIT-0 licence.", hint);
  }

  const owner = await whoami(registry);
  const { match, highest } = await resolveFingerprint(registry, slug, owner, fingerprint(bundle.files));
  const files = bundle.files.map((file) => file.path).sort();
  const facts = { registry: registry.url, owner, slug, hash: contentHash(bundle), verdict, files, leftOut, pageUrl: null };
  if (match !== undefined && input.version === undefined) return { status: "unchanged", version: match, ...facts };
  const version = input.version ?? ownVersion ?? nextVersion(highest);
  if (input.dryRun) return { status: "checked", version, ...facts };

  const about = { displayName: definition.name, changelog: input.changelog ?? "", tags: input.tag ?? ["latest"] };
  const { publicationStatus, pageUrl } = await sendVersion(
    registry,
    { slug, ownerHandle: owner, version, ...about },
    bundle.files,
  );
  const details = { registry: registry.url, hash: facts.hash };
  appendEvent(context, {
    action: "skills.publish",
    outcome: "done",
    skill: definition.name,
    subject: `${slug}@${version}`,
    details,
  });
  return { status: publicationStatus === "pending" ? "pending" : "published", version, ...facts, pageUrl: pageUrl ?? null };
}
