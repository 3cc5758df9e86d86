// The folders from which agent hosts load skills by themselves.
import fs from "node:fs";
import path from "node:path";
import { errnoOf, SkillmoatError } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { namesIn, realPathOf } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import { mapAt } from "../../core/config/key-path.js";
import type { AgentHostDirs } from "../../core/config/locations.js";
import type { Context } from "../../core/context/context.js";
import type { SkillRoot } from "../format/skill.js";

type Owner = keyof AgentHostDirs;

export interface AgentHostRoot extends SkillRoot {
  /** The name of the plugin that it belongs to. */
  plugin?: string;
}

/** Each agent host's folder in a project, in order of precedence. */
export const PROJECT_FOLDERS: Record<Owner, string> = {
  "claude-code": ".claude",
  codex: ".codex",
  gemini: ".gemini",
  opencode: ".opencode",
  cursor: ".cursor",
};
const OWNERS = Object.keys(PROJECT_FOLDERS) as Owner[];
const MAX_SETTINGS_BYTES = 4 * 1024 * 1024;

/** The agent hosts' skill folders: the workspace's first, then the user's, then those of plugins. They need not exist. */
export function agentHostRoots(context: Context): AgentHostRoot[] {
  const { workspaceDir, locations } = context;
  const personal = OWNERS.map(
    (owner): AgentHostRoot => ({
      dir: path.join(locations.agentHosts[owner], "skills"),
      source: `${owner}-personal`,
      links: "anywhere",
    }),
  );
  const project = OWNERS.map(
    (owner): AgentHostRoot => ({
      dir: path.join(workspaceDir, PROJECT_FOLDERS[owner], "skills"),
      source: `${owner}-project`,
      links: "trusted",
      // Installers keep one copy in the project, and link each agent host's folder to it.
      linksWithin: workspaceDir,
    }),
  );
  return [
    ...project.filter(({ dir }) => !personal.some((root) => root.dir === dir)),
    ...personal,
    ...claudePlugins(context),
    ...codexPlugins(locations.agentHosts.codex),
    ...geminiExtensions(locations.agentHosts.gemini),
  ];
}

function pluginRoot(owner: Owner, plugin: string, folder: string): AgentHostRoot {
  return { dir: path.join(folder, "skills"), source: `${owner}-plugin`, links: "trusted", linksWithin: folder, plugin };
}

/** An agent host that can't read its plugin records loads no plugins from them, so neither do we. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof SkillmoatError || errnoOf(error) !== undefined) return undefined;
    throw error;
  }
}

function textOf(file: string): string {
  return (fs.existsSync(file) && ifReadable(() => readTextIfPresent(file, MAX_SETTINGS_BYTES))) || "";
}

function mapIn(file: string, key: string): Record<string, unknown> {
  const reading = parseJson5(textOf(file) || "{}");
  return "value" in reading ? mapAt(reading.value, [key]) : {};
}

function visibleNamesIn(folder: string): string[] {
  const names = (fs.existsSync(folder) && namesIn(folder, "any error")) || [];
  return names.filter((name) => !name.startsWith("."));
}

function claudePlugins({ locations, workspaceDir }: Context): AgentHostRoot[] {
  const home = locations.agentHosts["claude-code"];
  const installed = Object.entries(mapIn(path.join(home, "plugins", "installed_plugins.json"), "plugins"));
  if (installed.length === 0) return [];
  const inProject = ["settings.json", "settings.local.json"].map((name) => path.join(workspaceDir, ".claude", name));
  const switches = [path.join(home, "settings.json"), ...inProject].map((file) => mapIn(file, "enabledPlugins"));
  const roots: AgentHostRoot[] = [];
  for (const [id, installs] of installed) {
    if (switches.findLast((each) => id in each)?.[id] === false) continue;
    for (const { installPath, projectPath } of [installs].flat().filter(isRecord)) {
      const isElsewhere = typeof projectPath === "string" && projectPath !== realPathOf(workspaceDir);
      if (typeof installPath !== "string" || isElsewhere) continue;
      roots.push(pluginRoot("claude-code", id.replace(/@[^@]*$/, ""), path.resolve(home, installPath)));
    }
  }
  return roots;
}

/** Codex unpacks each plugin into `plugins/cache/MARKETPLACE/NAME/VERSION`, and loads the latest version. */
function codexPlugins(home: string): AgentHostRoot[] {
  const cache = path.join(home, "plugins", "cache");
  const roots: AgentHostRoot[] = [];
  for (const marketplace of visibleNamesIn(cache)) {
    const config = textOf(path.join(home, "config.toml"));
    for (const name of visibleNamesIn(path.join(cache, marketplace))) {
      const table = config.split(`[plugins."${name}@${marketplace}"]`)[1]?.split(/^\s*\[/m)[0] ?? "";
      if (/^\s*enabled\s*=\s*false/m.test(table)) continue;
      const folder = path.join(cache, marketplace, name);
      const versions = visibleNamesIn(folder).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
      if (versions[0] !== undefined) roots.push(pluginRoot("codex", name, path.join(folder, versions[0])));
    }
  }
  return roots;
}

function geminiExtensions(home: string): AgentHostRoot[] {
  const folder = path.join(home, "extensions");
  return visibleNamesIn(folder).map((name) => pluginRoot("gemini", name, path.join(folder, name)));
}
