import path from "node:path";
import type { PathRule } from "./path-rules.js";
import { ruleMaker } from "./path-rules.js";

/**
 * Where agent hosts look in a project for hooks, servers, plugins and skills. They run whatever these files name, unsandboxed.
 */
const AGENT_FILES = [
  ...[".mcp.json", ".claude", ".claude-plugin", ".codex", ".gemini", ".cursor", ".agents", ".openclaw/extensions"],
  ...[".opencode", "opencode.json", "opencode.jsonc", ".vscode/mcp.json", ".github/hooks", ".github/skills"],
  ...[".windsurf", ".cline", ".clinerules/hooks", ".roo", ".kiro", ".continue", ".amazonq", ".qwen", ".trae", ".codebuddy"],
  ...[".copilot", ".codeium", ".kilocode", ".factory", ".junie", ".augment"],
];
export const AGENT_SETTINGS = "an agent's hooks, servers and skills";

/** Agent hosts keep whole checkouts here, which are projects like any other. */
const CHECKOUTS = /\/\.(claude|codex|cursor)\/worktrees(?=\/)/g;

/**
 * An empty folder with one of these names means nothing to its agent host or to git, so it can be a placeholder. Files can't have
 * placeholders, and reserving every agent host's folder would clutter the workspace.
 */
const RESERVED = [".claude", ".codex", ".gemini", ".cursor"];

export function agentFileRules(folder: string, whenMissing: "reserve" | "ignore" = "ignore"): PathRule[] {
  const pathRule = ruleMaker();
  return AGENT_FILES.map((name) =>
    pathRule(path.join(folder, name), "read-only", AGENT_SETTINGS, whenMissing === "reserve" && RESERVED.includes(name)),
  );
}

const escaped = (name: string): string => name.replaceAll(".", "\\.");
const IN_AGENT_FILE = new RegExp(`/(${AGENT_FILES.map(escaped).join("|")})(/|$)`, "i");
const LEADS_TO_AGENT_FILE = new RegExp(`/(${AGENT_FILES.map((name) => escaped(name.split("/")[0] ?? name)).join("|")})$`, "i");

/**
 * Catches agent hosts that are not listed above, since new ones keep appearing and give their settings similar names. Checkouts,
 * workspaces and CI jobs below a dot folder don't count as settings.
 */
const SETTINGS_IN_DOT_FOLDER =
  /\/\.(?!(git|worktrees)\/)[^/]+\/((?!(workspace[^/]*|workflows)\/)[^/]+\/)?([^/]*[._-])?(mcp([._-]?(config|settings|servers))?|hooks)(\.local)?\.(json[c5]?|toml|ya?ml)$/i;

/**
 * The project folder that an agent file belongs to, if this path is or is inside one. The folder can be at any depth, since an
 * agent host can be started in any subfolder. Letter case is ignored, as it is on some disks.
 */
export function agentFileOwner(file: string, isLink: boolean): string | undefined {
  const named = file.replaceAll(path.sep, "/").replace(CHECKOUTS, (checkouts) => "/".padEnd(checkouts.length, "_"));
  const match =
    IN_AGENT_FILE.exec(named) ?? SETTINGS_IN_DOT_FOLDER.exec(named) ?? (isLink ? LEADS_TO_AGENT_FILE.exec(named) : null);
  return match ? file.slice(0, match.index) : undefined;
}

export function isAgentFile(file: string, isLink: boolean): boolean {
  return agentFileOwner(file, isLink) !== undefined;
}
