// How an agent host starts this copy of skillmoat.
import path from "node:path";
import { findProgram } from "../../core/base/find-program.js";
import { resolveUserPath } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { Connection } from "./connections.js";

/**
 * The variables that decide which state, skills and git configs skillmoat finds. They are recorded, since agent hosts pass few
 * variables on to a server.
 */
const LOCATION_VARIABLES = [
  ...["SKILLMOAT_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"],
  ...["OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR", "OPENCLAW_BUNDLED_SKILLS_DIR"],
  ...["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"],
];

const TIMEOUT_FOLDERS = "/usr/bin:/bin:/opt/homebrew/bin:/usr/local/bin";

/** Full paths, since an agent host that was started from a desktop does not have the shell's PATH. */
export function currentLauncher({ machine }: Context): Connection["launcher"] {
  const env: Record<string, string> = {};
  for (const name of LOCATION_VARIABLES) {
    const value = machine.env[name]?.trim();
    if (value) env[name] = resolveUserPath(value, machine.homeDir, machine.cwd);
  }
  if (machine.env.OPENCLAW_PROFILE) env.OPENCLAW_PROFILE = machine.env.OPENCLAW_PROFILE;
  return {
    node: stableNodePath(process.execPath),
    cli: path.join(machine.packageDir, "dist", "cli.cjs"),
    timeout: machine.platform === "win32" ? undefined : findProgram("timeout", { PATH: TIMEOUT_FOLDERS }),
    env,
  };
}

/** Homebrew removes a version's folder at an upgrade, but keeps its link under `opt`. */
export function stableNodePath(node: string): string {
  return node.replace(/\/Cellar\/(node(?:@\d+)?)\/[^/]+\/bin\/node$/, "/opt/$1/bin/node");
}

/** The arguments with which Node runs `skillmoat hook`. */
export function hookArguments({ host: agentHost, guard, launcher, options }: Connection): string[] {
  const words = [launcher.cli, "hook", agentHost];
  if (guard === "strict") words.push("--strict");
  return [...words, ...options];
}
