import path from "node:path";
import type { Context } from "../../../core/context/context.js";
import { skillRoots } from "../../../skills/loading/roots.js";
import { type PathRule, ruleMaker } from "./path-rules.js";
import { clusterChoice } from "./settings.js";

export const SKILL_ROOT = "a skill root";

/** Below the home folder. */
const CREDENTIALS = [
  ...[".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config", ".cargo", ".npm", ".password-store"],
  ...[".netrc", ".npmrc", ".pypirc", ".git-credentials", ".local/share/keyrings", "Library/Keychains"],
  ...[".claude", ".claude.json", ".codex", ".gemini", ".cursor"],
];
const START_UP_FILES = [
  ...[".profile", ".bashrc", ".bash_profile", ".bash_login", ".zshrc", ".zshenv", ".zprofile", ".zlogin"],
  ...[".bash_aliases", ".bash_logout", ".bash_completion", ".bashrc.d", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".login"],
  ...[".xprofile", ".xinitrc", ".xsession", ".xsessionrc", ".pam_environment", ".tmux.conf", ".screenrc", ".gdbinit"],
  ...[".vimrc", ".gvimrc", ".vim", ".emacs", ".emacs.el", ".emacs.d"],
  ...[".gitconfig", ".local/bin", ".local/lib", ".local/share/systemd", "Library/LaunchAgents", "Library/Python"],
];

/**
 * The paths that no sandbox may see (state and credentials) or change (start-up files, and skill roots even if they don't exist
 * yet). No plan may touch them either. Check a path against these rules with `ruleAgainst`.
 */
export function protectedPaths(context: Context): PathRule[] {
  const { locations, config, settings, machine } = context;
  const { openclaw } = locations;
  const pathRule = ruleMaker();
  const inHome = (name: string): string => path.join(machine.homeDir, name);
  const agents = [config.agents?.defaults, ...Object.values(config.agents?.entries ?? {})];
  const workspaces = [context.workspaceDir, ...[locations, openclaw].map(({ stateDir }) => path.join(stateDir, "workspace"))];
  const configFiles = [...settings.sources].flatMap(([file, text]) => (text === undefined ? [] : [file]));
  const secretFiles = Object.values(config.secrets?.providers ?? {}).flatMap((provider) => provider.path ?? []);
  const kubeconfigs = agents.flatMap((agent) => agent?.sandbox?.kubernetes?.kubeconfig ?? []);
  const ownAccount = machine.env.KUBERNETES_SERVICE_HOST ? ["/var/run/secrets"] : [];
  const listedConfigs = machine.env.KUBECONFIG ? clusterChoice(context).kubeconfigFiles : [];
  const clusterFiles = [...kubeconfigs, ...listedConfigs, ...ownAccount];
  return [
    pathRule(locations.stateDir, "hidden", "skillmoat's state", true),
    pathRule(openclaw.stateDir, "hidden", "OpenClaw's state", true),
    pathRule(openclaw.configFile, "hidden", "OpenClaw's config"),
    // A project's `.env` is one of the user's own files, but it also feeds the config.
    ...configFiles.map((file) => pathRule(file, path.basename(file) === ".env" ? "read-only" : "hidden", "skillmoat's config")),
    ...secretFiles.map((file) => pathRule(file, "hidden", "a file of secrets")),
    ...clusterFiles.map((file) => pathRule(file, "hidden", "a cluster's credentials")),
    ...CREDENTIALS.map((name) => pathRule(inHome(name), "hidden", `the credentials in ~/${name}`)),
    ...START_UP_FILES.map((name) => pathRule(inHome(name), "read-only", `the start-up files in ~/${name}`)),
    ...[...new Set([...workspaces, ...agents.flatMap((agent) => agent?.workspace ?? [])])].map((folder) =>
      pathRule(folder, "open", "a workspace"),
    ),
    ...skillRoots(context).map((root) => pathRule(root.dir, "read-only", SKILL_ROOT, true)),
  ];
}
