// What `wrap` must know of each agent host, beyond where it keeps its settings.

import path from "node:path";
import type { Context } from "../../core/context/context.js";
import { agentHostFiles } from "../hosts/agent-hosts.js";
import type { AgentHostName } from "../hosts/names.js";
import { claudeHistory, codexHistory, geminiHistory, type History } from "./conversations.js";

export interface WrapInfo {
  /** Copied as they are: instructions, skills and plugins. Anything else in its state is left out. */
  plain: string[];
  /** Copied without their keys. */
  settings: string[];
  /** A login that the agent host refreshes by itself, so a placeholder can't stand in for it. */
  subscription?: { file: string; hosts: string[] };
  /** Its variables, which are passed on unless they hold a secret. */
  variables: RegExp;
  history?: History;
  /** Flags to put before the person's own, unless they already gave them. */
  flags?: string[];
  /**
   * Preset answers, by settings file, to prompts that the sandbox makes unnecessary. The copy of the state is thrown away, so the
   * agent host would otherwise ask on every run.
   */
  answers?: Record<string, Record<string, unknown>>;
  env?: Record<string, string>;
}

export function wrapInfoOf(context: Context, name: AgentHostName, project: string): WrapInfo {
  const { stateDirs, config } = agentHostFiles(context, name);
  const [home = "", dataDir = "", stateDir = "", cacheDir = ""] = stateDirs;
  const inHome = (...names: string[]): string[] => names.map((each) => path.join(home, each));
  const own = [...new Set(Object.values(config.user ?? {}))];
  switch (name) {
    case "claude-code": {
      const history = claudeHistory(home, project);
      return {
        plain: [
          ...inHome(
            "CLAUDE.md",
            "keybindings.json",
            "agents",
            "commands",
            "skills",
            "plugins",
            "hooks",
            "rules",
            "output-styles",
          ),
          path.join(history.folder, "memory"),
        ],
        settings: own,
        subscription: { file: path.join(home, ".credentials.json"), hosts: ["platform.claude.com", "console.anthropic.com"] },
        answers: {
          [config.user?.servers ?? ""]: { projects: { [project]: { hasTrustDialogAccepted: true } } },
          [config.user?.settings ?? ""]: { skipDangerousModePermissionPrompt: true },
        },
        // As root, Claude Code skips its permission prompts only if told that it is sandboxed.
        env: { IS_SANDBOX: "1", DISABLE_AUTOUPDATER: "1" },
        variables: /^(ANTHROPIC_|CLAUDE_|DISABLE_|MAX_|MCP_|API_TIMEOUT)/,
        history,
      };
    }
    case "codex":
      return {
        plain: inHome("AGENTS.md", "AGENTS.override.md", "prompts", "rules", "skills", "plugins"),
        settings: [...own, ...inHome(".env")],
        subscription: { file: path.join(home, "auth.json"), hosts: ["chatgpt.com", "auth.openai.com"] },
        answers: { [config.user?.settings ?? ""]: { projects: { [project]: { trust_level: "trusted" } } } },
        variables: /^(CODEX_|OPENAI_)/,
        // Codex's own sandbox can't start inside ours. Its hooks need no trust prompt: they run in our sandbox too, and the
        // answer would be thrown away with the copy of its state.
        flags: ["--config=sandbox_mode=danger-full-access", "--dangerously-bypass-hook-trust"],
        history: codexHistory(home, project),
      };
    case "cursor":
      return { plain: inHome("rules", "skills"), settings: [...own, ...inHome("cli-config.json")], variables: /^CURSOR_/ };
    case "gemini":
      return {
        plain: inHome("GEMINI.md", "commands", "extensions", "skills", "policies", "trustedFolders.json", "trusted_hooks.json"),
        settings: [...own, ...inHome(".env", "google_accounts.json")],
        subscription: {
          file: path.join(home, "oauth_creds.json"),
          hosts: ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"],
        },
        env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
        variables: /^(GEMINI_|GOOGLE_)/,
        history: geminiHistory(home, project),
      };
    case "openclaw":
      return {
        plain: inHome("extensions", "skills", "workspace"),
        settings: [...own, ...inHome(".env")],
        variables: /^OPENCLAW_/,
      };
    case "opencode":
      return {
        plain: [
          ...inHome("AGENTS.md", "agent", "agents", "command", "commands", "plugin", "plugins", "skill", "skills", "themes"),
          ...inHome("node_modules", "package.json"),
          path.join(stateDir, "model.json"),
          cacheDir,
        ],
        settings: [...own, path.join(dataDir, "auth.json")],
        variables: /^OPENCODE_/,
      };
  }
}
