import { invalid } from "../../core/base/errors.js";
import { asMessage, msg } from "../../core/base/message.js";
import { parseSkill, type SkillFile, type SkillReading } from "../../skills/format/parse-skill.js";
import { type InstallSpec, isInstructionsFile, isManifestFile, type SkillDefinition } from "../../skills/format/skill.js";
import type { Bundle } from "../../skills/scan/bundle.js";

/** Reads a bundle's SKILL.md and manifest as the loader would. */
export function readDefinition(bundle: Bundle, folderName: string): SkillReading {
  const named = (test: (name: string) => boolean): SkillFile | undefined => {
    const file =
      bundle.files.find(({ path }) => path === "SKILL.md" && test(path)) ?? bundle.files.find(({ path }) => test(path));
    return file && { name: file.path, bytes: file.bytes };
  };
  return parseSkill({ folderName, instructions: named(isInstructionsFile), manifest: named(isManifestFile) });
}

/** The definition of a skill that would load once installed; otherwise the reason why not is thrown. */
export function requireDefinition(bundle: Bundle, folderName: string, maxFileBytes: number): SkillDefinition {
  const own = bundle.files.filter(({ path }) => isInstructionsFile(path) || isManifestFile(path));
  const large = own.find(({ bytes }) => bytes.length > maxFileBytes);
  const unread = bundle.unread?.[0];
  const fail = (reason: string, hint: string): never => {
    throw invalid("invalid_skill", msg`${folderName} would not load. ${asMessage(reason)}`, hint);
  };
  if (unread) fail(`${unread.path} can't be read, so it can't be scanned. ${unread.reason}`, "Remove that file from the skill.");
  if (own.length === 0) fail("It has no SKILL.md or manifest.yml that is a plain file.", "Name a skill's own folder.");
  if (own.filter(({ path }) => isManifestFile(path)).length > 1) fail("It has two manifests.", "Keep one.");
  if (large) fail(`${large.path} has more than ${maxFileBytes} bytes.`, "Raise skills.limits.maxSkillFileBytes.");
  const { definition, diagnostics } = readDefinition(bundle, folderName);
  const fault = diagnostics.find(({ severity }) => severity === "error");
  return definition ?? fail(fault?.message ?? "", fault?.hint ?? "");
}

export function specText(spec: InstallSpec): string {
  return `${spec.kind} ${spec.formula ?? spec.cask ?? spec.package ?? spec.module ?? spec.url}`;
}

/** What must be on the machine for the skill to be used. */
export function requirementsOf({ gates }: SkillDefinition): string[] {
  return [
    ...gates.bins.map((name) => `program ${name}`),
    ...(gates.anyBins.length > 0 ? [`one of ${gates.anyBins.join(", ")}`] : []),
    ...gates.env.map((name) => `variable ${name}`),
    ...gates.config.map((key) => `setting ${key}`),
    ...(gates.os.length > 0 ? [`system ${gates.os.join(" or ")}`] : []),
  ];
}

/** What the skill asks to be given or allowed, one phrase each, so that two versions can be compared. */
export function permissionsOf(definition: SkillDefinition, bundle: Bundle): string[] {
  const { gates, manifest, primaryEnv, install = [], commandTool, key, name, hosts } = definition;
  const asked = [
    ...[...gates.bins, ...gates.anyBins].map((program) => `run ${program}`),
    ...[...(primaryEnv ? [primaryEnv] : []), ...gates.env].map((variable) => `read ${variable}`),
    ...install.map((spec) => `install ${specText(spec)}`),
    key !== name && `use the settings of ${key}`,
    gates.always && "load without its requirements",
    commandTool !== undefined && `call the ${commandTool} tool directly`,
    manifest !== undefined && "run its own code",
    manifest?.permissions.network && hosts === undefined && "use the network",
    ...(hosts ?? []).map((host) => `connect to ${host}`),
    manifest?.effects === "self" && "change files itself",
    manifest?.destructive && "delete or overwrite files",
    bundle.files.some(({ executable, path }) => executable || /\.(?:sh|py|[cm]?[jt]s|ps1)$/i.test(path)) && "ship scripts",
  ];
  return [...new Set(asked.filter((item) => typeof item === "string"))];
}

/** The permissions of `after` that `before` did not ask for. */
export function newPermissions(before: Bundle | undefined, after: Bundle, folderName: string): string[] {
  const [old = [], now = []] = [before, after].map((bundle) => {
    const definition = bundle && readDefinition(bundle, folderName).definition;
    return bundle && definition ? permissionsOf(definition, bundle) : [];
  });
  return now.filter((permission) => !old.includes(permission));
}
