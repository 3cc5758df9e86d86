import path from "node:path";
import type { PathRule } from "./path-rules.js";
import { ruleMaker } from "./path-rules.js";

/** Where, in a project, agent hosts look for hooks, servers, plugins and skills. They run what these say, unconfined. */
const AGENT_FILES = [
  ...[".mcp.json", ".claude", ".claude-plugin", ".codex", ".gemini", ".cursor", ".agents", ".openclaw/extensions"],
  ...[".opencode", "opencode.json", "opencode.jsonc", ".vscode/mcp.json", ".github/hooks", ".github/skills"],
  ...[".windsurf", ".cline", ".clinerules/hooks", ".roo", ".kiro", ".continue", ".amazonq", ".qwen", ".trae", ".codebuddy"],
];
export const AGENT_SETTINGS = "an agent's hooks, servers and skills";

/** Hosts keep whole checkouts here, which are projects like any other. */
const CHECKOUTS = /\/\.(claude|codex|cursor)\/worktrees(?=\/)/g;

export function agentFileRules(folder: string): PathRule[] {
  const pathRule = ruleMaker();
  return AGENT_FILES.map((name) => pathRule(path.join(folder, name), "read-only", AGENT_SETTINGS));
}

/** Whether a path lies in such a file at any depth, since a host can be started in any subfolder. Some disks ignore case. */
export function isAgentFile(file: string): boolean {
  const folded = `${file.replaceAll(path.sep, "/").toLowerCase()}/`.replace(CHECKOUTS, "");
  return AGENT_FILES.some((name) => folded.includes(`/${name}/`));
}
