import { invalid } from "../../core/base/errors.js";
import { asMessage, msg } from "../../core/base/message.js";
import { parseSkill, type SkillFile, type SkillReading } from "../../skills/format/parse-skill.js";
import {
  type InstallSpec,
  isInstructionsFile,
  isManifestFile,
  isSkillFile,
  type SkillDefinition,
} from "../../skills/format/skill.js";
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

/** Reads a bundle's definition. Throws, with the reason, if the skill would not load once installed. */
export function requireDefinition(bundle: Bundle, folderName: string, maxFileBytes: number): SkillDefinition {
  const own = bundle.files.filter(({ path }) => isSkillFile(path));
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
  const required = gates.bins.map((name) => `program ${name}`);
  if (gates.anyBins.length > 0) required.push(`one of ${gates.anyBins.join(", ")}`);
  for (const name of gates.env) required.push(`variable ${name}`);
  for (const key of gates.config) required.push(`setting ${key}`);
  if (gates.os.length > 0) required.push(`system ${gates.os.join(" or ")}`);
  return required;
}

/** What the skill asks to be given or allowed, one phrase each, so that two versions can be compared. */
export function permissionsOf(definition: SkillDefinition, bundle: Bundle): string[] {
  const { gates, manifest, primaryEnv, install = [], commandTool, key, name, hosts } = definition;
  const asked = new Set<string>();
  for (const program of [...gates.bins, ...gates.anyBins]) asked.add(`run ${program}`);
  if (primaryEnv) asked.add(`read ${primaryEnv}`);
  for (const variable of gates.env) asked.add(`read ${variable}`);
  for (const spec of install) asked.add(`install ${specText(spec)}`);
  if (key !== name) asked.add(`use the settings of ${key}`);
  if (gates.always) asked.add("load without its requirements");
  if (commandTool !== undefined) asked.add(`call the ${commandTool} tool directly`);
  if (manifest !== undefined) asked.add("run its own code");
  if (manifest?.permissions.network && hosts === undefined) asked.add("use the network");
  for (const host of hosts ?? []) asked.add(`connect to ${host}`);
  if (manifest?.effects === "self") asked.add("change files itself");
  if (manifest?.destructive) asked.add("delete or overwrite files");
  if (bundle.files.some(({ executable, path }) => executable || /\.(?:sh|py|[cm]?[jt]s|ps1)$/i.test(path)))
    asked.add("ship scripts");
  return [...asked];
}

/** The permissions of `after` that `before` did not ask for. */
export function newPermissions(before: Bundle | undefined, after: Bundle, folderName: string): string[] {
  const askedBy = (bundle: Bundle): string[] => {
    const { definition } = readDefinition(bundle, folderName);
    return definition ? permissionsOf(definition, bundle) : [];
  };
  const old = before ? askedBy(before) : [];
  return askedBy(after).filter((permission) => !old.includes(permission));
}
