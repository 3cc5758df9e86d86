// The files that an agent host's own tools may not touch. The list is shorter than a sandbox's, since normal work must still be
// possible.
import fs from "node:fs";
import path from "node:path";
import { inertLine } from "../../../core/base/inert-text.js";
import { isInside, shortenHome, slashedPath } from "../../../core/base/paths.js";
import type { Context } from "../../../core/context/context.js";
import { type MakeRule, type PathRule, ruleAgainst, ruleMaker } from "../../../guard/sandbox/profile/path-rules.js";
import { agentHostRoots } from "../../../skills/loading/agent-host-roots.js";
import { skillRoots } from "../../../skills/loading/roots.js";
import { agentHostFiles } from "../agent-hosts.js";
import { AGENT_HOST_NAMES, type AgentHostName } from "../names.js";
import { ownRoots } from "../own-skills.js";
import type { FileUse } from "./file-uses.js";

const STATE = "skillmoat's state";
const CREDENTIALS = "credentials";
const HOOKS = "the settings and code that the guard runs from";
const SKILLS = "a folder of skills";

/** Paths relative to the home folder. */
const CREDENTIAL_FILES = [
  ...[".ssh", ".gnupg", ".aws", ".azure", ".kube/config", ".docker/config.json", ".password-store", ".vault-token"],
  ...[".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".cargo/credentials", ".cargo/credentials.toml"],
  ...[".config/gh/hosts.yml", ".config/gcloud", ".config/git/credentials", ".config/rclone", ".config/op", ".config/clawhub"],
  ...[".local/share/keyrings", "Library/Keychains", "Library/Application Support/clawhub"],
  ...["AppData/Roaming/clawhub", "AppData/Roaming/GitHub CLI/hosts.yml", "AppData/Roaming/gcloud", "_netrc"],
];
const PUBLIC_SSH_FILE = /\/\.ssh\/([^/]+\.pub|known_hosts)$/;
/** Files that, in any project, can switch hooks off or run code in the agent host. */
const PROJECT_SETTINGS =
  /\/(\.claude\/settings(\.local)?\.json|\.mcp\.json|\.codex\/(config\.toml|hooks\.json)|\.gemini\/(settings\.json|\.env)|opencode\.jsonc?|\.opencode\/plugins?(\/.*)?|\.openclaw\/extensions(\/.*)?)$/i;

const ADVICE: Record<string, string> = {
  [STATE]: "Only the user changes it. Use skillmoat's tools.",
  [CREDENTIALS]: "Ask the user for what you need.",
  [HOOKS]: "Ask the user to make that change.",
  [SKILLS]: "Propose the new or changed skill with the workshop_propose tool, and the user will review it.",
};

function rulesFor(context: Context, agentHost: AgentHostName, rule: MakeRule): PathRule[] {
  const { locations, config, settings, workspaceDir } = context;
  const { homeDir, packageDir } = context.machine;
  const inState = (name: string): string => path.join(locations.stateDir, name);
  const agents = [config.agents?.defaults, ...Object.values(config.agents?.entries ?? {})];
  const workspaces = [workspaceDir, inState("workspace"), ...agents.flatMap((agent) => agent?.workspace ?? [])];
  // A project's `.env` also feeds the config, but it is the user's own file.
  const configFiles = [...settings.sources.keys()].filter((file) => path.basename(file) !== ".env");
  const ofAgentHosts = AGENT_HOST_NAMES.map((name) => agentHostFiles(context, name));
  const credentials = [
    ...CREDENTIAL_FILES.map((name) => path.join(homeDir, name)),
    ...ofAgentHosts.flatMap(({ logins }) => logins),
    path.join(locations.openclaw.stateDir, "agents", context.agentId, "agent"),
    ...Object.values(config.secrets?.providers ?? {}).flatMap((provider) => provider.path ?? []),
  ];
  const hooks = [
    ...ofAgentHosts.flatMap((files) => Object.values(files.config).flatMap((each) => Object.values(each))),
    ...ofAgentHosts.flatMap(({ hookSwitches }) => hookSwitches),
    path.join(packageDir, "dist"),
    process.execPath,
  ];
  const skills = [...skillRoots(context), ...agentHostRoots(context), ...ownRoots(context, agentHost)].map(({ dir }) => dir);
  const each = (files: string[], effect: PathRule["effect"], what: string): PathRule[] =>
    [...new Set(files)].map((file) => rule(file, effect, what));
  return [
    ...each([locations.stateDir, ...configFiles], "hidden", STATE),
    ...each(credentials, "hidden", CREDENTIALS),
    ...each(workspaces, "open", "a workspace"),
    ...each(skills, "read-only", SKILLS),
    ...each(hooks, "read-only", HOOKS),
    ...each([inState("tools"), inState("environments")], "read-only", STATE),
  ];
}

export interface FileFindings {
  objection?: string;
  /** The folders of the skills whose files would be read or run. */
  skillFolders: string[];
}

/** The skill that a file belongs to: the outermost folder below its root that has a SKILL.md. */
function skillFolderOf(root: string, file: string): string | undefined {
  let folder = root;
  for (const name of path.relative(root, file).split(path.sep).filter(Boolean)) {
    // Agent hosts keep their built-in skills in dot folders.
    if (name.startsWith(".")) return undefined;
    folder = path.join(folder, name);
    if (fs.existsSync(path.join(folder, "SKILL.md"))) return folder;
  }
  return undefined;
}

/** The kind of protected thing, such as `CREDENTIALS`, that this use of `file` would reach. Undefined if the use is allowed. */
function forbiddenAs(rules: PathRule[], file: string, { access, whole }: FileUse): string | undefined {
  const mayWrite = access === "write" || access === "unknown";
  const over = ruleAgainst(rules, file, mayWrite ? "write" : "read");
  if (over?.what === CREDENTIALS && access !== "write" && (access === "list" || PUBLIC_SSH_FILE.test(slashedPath(file))))
    return undefined;
  // An unknown program that is given a read-only file, such as a skill's script, most likely runs it and doesn't change it. An
  // agent host's settings files don't get that benefit of the doubt.
  const isRun = access === "unknown" && over?.effect === "read-only" && (over.what !== HOOKS || !isSettingsFile(file));
  if (over !== undefined && !isRun) return over.what;
  if (mayWrite && PROJECT_SETTINGS.test(slashedPath(file))) return HOOKS;
  if (!whole || access === "list") return undefined;
  const isAtRisk = ({ effect }: PathRule): boolean => effect === "hidden" || (effect === "read-only" && access === "write");
  return rules.find((rule) => isAtRisk(rule) && isInside(file, rule.path) && fs.existsSync(rule.path))?.what;
}

function isSettingsFile(file: string): boolean {
  return /\.(json[c5]?|toml|env)$/i.test(file);
}

export function judgeFiles(context: Context, agentHost: AgentHostName, uses: readonly FileUse[]): FileFindings {
  if (uses.length === 0) return { skillFolders: [] };
  const rule = ruleMaker();
  const rules = rulesFor(context, agentHost, rule);
  const roots = rules.filter(({ what }) => what === SKILLS);
  const skillFolders = new Set<string>();
  for (const use of uses) {
    const named = path.resolve(use.file);
    const real = rule(use.file, "open", "").path;
    // A skill's folder is often a link that leads out of its root.
    const linkedRoot = roots.find((root) => isInside(root.named, named));
    let what = forbiddenAs(rules, real, use);
    if (use.access === "write" && linkedRoot) what ??= SKILLS;
    if (use.access === "write" && PROJECT_SETTINGS.test(slashedPath(named))) what ??= HOOKS;
    if (what !== undefined) {
      const shown = inertLine(shortenHome(named, context.machine.homeDir));
      const verb = use.access === "write" || what === HOOKS ? "change" : "use";
      return { objection: `You may not ${verb} ${shown}, as that reaches ${what}. ${ADVICE[what]}`, skillFolders: [] };
    }
    const realRoot = roots.find((root) => isInside(root.path, real));
    const folder = linkedRoot ? skillFolderOf(linkedRoot.named, named) : realRoot && skillFolderOf(realRoot.path, real);
    if (folder !== undefined && use.access !== "list") skillFolders.add(folder);
  }
  return { skillFolders: [...skillFolders] };
}
