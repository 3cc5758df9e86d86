import type { AgentHostDirs } from "../../core/config/locations.js";
import type { Fields } from "./fields.js";

/** What must hold for a skill to be usable. */
export interface Gates {
  bins: readonly string[];
  anyBins: readonly string[];
  env: readonly string[];
  config: readonly string[];
  os: readonly string[];
  /** Skips every gate but `os`. */
  always: boolean;
  /** Why the gates could not be read in full. Such a skill is listed but never usable. */
  unreadable?: string;
}

export const NO_GATES: Gates = { bins: [], anyBins: [], env: [], config: [], os: [], always: false };

export interface InstallSpec {
  kind: "brew" | "node" | "uv" | "go" | "download";
  id?: string;
  label?: string;
  bins: string[];
  os: string[];
  formula?: string;
  cask?: string;
  package?: string;
  module?: string;
  url?: string;
  sha256?: string;
  archive?: string;
  extract?: boolean;
  stripComponents?: number;
  targetDir?: string;
}

/** What a skill's own files say, independent of where it is installed. */
export interface SkillDefinition {
  name: string;
  description: string;
  /** Claude Code's `when_to_use`, which a model is shown after the description. */
  whenToUse?: string;
  /** The name in the skill's own files. Set only if it was installed under a different name. */
  ownName?: string;
  /** Its key under `skills.entries`. */
  key: string;
  gates: Gates;
  userInvocable: boolean;
  modelInvocable: boolean;
  version?: string;
  emoji?: string;
  homepage?: string;
  primaryEnv?: string;
  /** The network hosts that the skill declares. If set, it asks for these hosts only, not for the whole network. */
  hosts?: string[];
  install?: InstallSpec[];
  /** Whether its folder holds more than instructions, and so may declare packages. */
  mayHoldCode?: boolean;
  /** The tool that its slash command goes straight to, without the model. */
  commandTool?: string;
  /** Present for a typed skill. */
  manifest?: Manifest;
  /** The names of SKILL.md and the manifest as they are spelt on disk. At least one is set. */
  instructionsFile?: string;
  manifestFile?: string;
}

export type SkillSource =
  | "openclaw-workspace"
  | "agents-skills-project"
  | "agents-skills-personal"
  | "skillmoat-managed"
  | "openclaw-managed"
  | "openclaw-workshop"
  | "skillmoat-bundled"
  | "openclaw-bundled"
  | "openclaw-extra"
  | `${keyof AgentHostDirs}-${"project" | "personal" | "plugin"}`
  | "remote-node";

export interface Skill extends SkillDefinition {
  source: SkillSource;
  /** The precedence of its root; 0 is the highest. */
  rank: number;
  bundled: boolean;
  /** The skill's folder as it was discovered, before links are resolved. */
  path: string;
  /** Its folder with links resolved. */
  baseDir: string;
  /** The real path of its SKILL.md, or else of its manifest. */
  filePath: string;
  /** The folders of same-named skills that it overrides. */
  shadows: string[];
  /** Stays the same while its SKILL.md and manifest are unchanged. Absent if a change could go unnoticed. */
  stamp?: Stamp;
  /** The SKILL.md of a skill on a remote node. Such a skill's paths are `node://` addresses. */
  remoteText?: string;
}

/** Something wrong with a skill. After an `error` the skill did not load. */
export interface Diagnostic {
  severity: "error" | "warning";
  code: string;
  message: string;
  hint: string;
  /** The file in the skill's folder, and the line, where they are known. */
  file?: string;
  line?: number;
}

export interface Problem extends Diagnostic {
  /** The folder as found, before links are resolved. */
  path: string;
}

export interface Manifest {
  inputs: Fields;
  outputs: Fields;
  /** A file of the skill, or a command line. Absent means the default file. */
  entry?: string | string[];
  /** `plan`: the skill proposes and skillmoat applies. `self`: it makes its own changes. */
  effects: "plan" | "self";
  /** Whether it uses the network at all. The definition's `hosts` can narrow that. */
  permissions: { network: boolean };
  destructive: boolean;
  timeoutSeconds: number;
}

export interface SkillRoot {
  /** It need not exist. */
  dir: string;
  source: SkillSource;
  /** Where a folder link may lead when it leaves the root: anywhere, into `skills.load.allowSymlinkTargets`, or nowhere. */
  links: "anywhere" | "trusted" | "nowhere";
  /** One more folder that links may lead into. */
  linksWithin?: string;
}

/** An unquoted value with the indented lines that continue it. */
const PLAIN_VALUE = /^(description|when[_-]to[_-]use)[ \t]*[:：]\s*([^\s"'|>#].*(?:\n[ \t]+[^\s#].*)*)/gim;

export function errorOf(code: string, message: string, hint: string): Diagnostic {
  return { severity: "error", code, message, hint };
}

export function warningOf(code: string, message: string, hint: string): Diagnostic {
  return { severity: "warning", code, message, hint };
}

export function isInstructionsFile(name: string): boolean {
  return name.toLowerCase() === "skill.md";
}

export function isManifestFile(name: string): boolean {
  return /^manifest\.ya?ml$/i.test(name);
}

/** Whether a file of this name makes its folder a skill. */
export function isSkillFile(name: string): boolean {
  return isInstructionsFile(name) || isManifestFile(name);
}

/**
 * Files that may hold a skill's keys: `.env` files, and anything in `.git`. Skillmoat's readers of skill files don't give them to
 * an agent.
 */
export function isPrivateFile(relativePath: string): boolean {
  return /(^|[\\/])(\.env(\.(?!example|sample|template)[^\\/]*)?$|\.git[\\/])/i.test(relativePath);
}

export const DEFAULT_MAX_FILE_BYTES = 256_000;

/** Where Codex keeps a skill's invocation policy. */
export const CODEX_FILE = "agents/openai.yaml";

/** The text from which a model decides whether to use the skill. */
export function descriptionForModel({ description, whenToUse }: Pick<SkillDefinition, "description" | "whenToUse">): string {
  return whenToUse === undefined ? description : `${description} - ${whenToUse}`;
}

/** Claude Code calls a plugin's skill `plugin:skill`, and so do the skills that refer to it. */
export function withoutPlugin(name: string): string {
  return name.replace(/^[\w.-]+:(?=.)/, "");
}

/** The file in which OpenClaw's installer records a skill's registry slug, and skillmoat records the name given with `--as`. */
export const ORIGIN_FILE = ".openclaw/source-origin.json";

export type TypedSkill = Skill & { manifest: Manifest };

export function isTyped(skill: Skill): skill is TypedSkill {
  return skill.manifest !== undefined;
}

/** True only if `a` and `b` are known to be the same files, unchanged. */
export function isSameRevision(a: Pick<Skill, "filePath" | "stamp">, b: Pick<Skill, "filePath" | "stamp"> | undefined): boolean {
  return a.filePath === b?.filePath && isSameStamp(a.stamp, b.stamp);
}

/** Warns if YAML took the end of a description for a comment. `kept` is all the prose that was read from `yaml`. */
export function reportCutDescription(yaml: string, kept: string, diagnostics: Diagnostic[]): void {
  if (!yaml.includes("#")) return;
  for (const [, key, written = ""] of yaml.matchAll(PLAIN_VALUE)) {
    const comment = /[ \t](#.*)/.exec(written)?.[1]?.trim();
    if (comment === undefined || kept.includes(comment)) continue;
    const message = `" #" starts a YAML comment, so the ${key} ends before "${comment.slice(0, 40)}".`;
    diagnostics.push(warningOf("description_cut", message, `Put the ${key} in double quotes.`));
  }
}

/** The times, inodes and sizes of some files. Comparing two stamps detects a change to any of the files. */
export type Stamp = readonly number[];

/** A missing stamp never matches, not even another missing one. */
export function isSameStamp(a: Stamp | undefined, b: Stamp | undefined): boolean {
  if (a === undefined || a.length !== b?.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}
