// Finds what has gone stale in a connection. It changes nothing.
import fs from "node:fs";
import path from "node:path";
import { SkillmoatError } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { isInside } from "../../core/base/paths.js";
import { mapAt, valueAt } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import { AGENT_HOSTS, agentHostFiles } from "./agent-hosts.js";
import { areHooksTrusted } from "./codex-trust.js";
import { planEdit, readConfig } from "./config-file.js";
import type { Connection } from "./connections.js";
import type { Part } from "./document.js";
import type { AgentHostName } from "./names.js";
import { currentParts, outdatedPluginFiles } from "./set-up.js";

export interface Check {
  name: string;
  ok: boolean;
  /** What is wrong and how to mend it. Empty where all is well. */
  hint: string;
}

const PART_NAMES: Record<Part["name"], string> = {
  server: "The server's entry",
  permissions: "The permission for skillmoat's tools",
  guard: "The guard",
  skills: "The hook that lists skills",
  "install-policy": "The install policy",
  "hidden-skills": "The list of skills that are switched off",
};

/** Settings that make an agent host ignore the server or the hooks, each with the value that does so. */
const OFF_SWITCHES: Record<AgentHostName, [key: string, value: boolean][]> = {
  "claude-code": [["disableAllHooks", true]],
  codex: [
    ["features.hooks", false],
    ["features.codex_hooks", false],
    ["mcp_servers.skillmoat.enabled", false],
  ],
  cursor: [],
  gemini: [["hooksConfig.enabled", false]],
  openclaw: [
    ["plugins.enabled", false],
    ["mcp.servers.skillmoat.enabled", false],
  ],
  opencode: [["mcp.skillmoat.enabled", false]],
};

/** The command that makes the connection again as it was. */
export function connectCommand(context: Context, { host: agentHost, scope, guard, folder }: Connection): string {
  const words = ["skillmoat connect", agentHost];
  if (scope !== Object.keys(agentHostFiles(context, agentHost).config)[0]) words.push("--scope", scope);
  if (guard === "off" && agentHost !== "cursor") words.push("--no-guard");
  if (scope === "project" && folder !== context.machine.cwd) words.unshift("cd", shellQuote(folder), "&&");
  return words.join(" ");
}

function switchedOff(context: Context, { host: agentHost, files, scope, folder }: Connection): string | undefined {
  const projectDir = scope === "project" ? folder : context.machine.cwd;
  const settingsFiles = Object.values(agentHostFiles(context, agentHost, projectDir).config).map(({ settings }) => settings);
  if (agentHost === "claude-code") settingsFiles.push(path.join(projectDir, ".claude", "settings.json"));
  for (const file of new Set([files.settings, ...settingsFiles])) {
    const { document } = readConfig(file);
    const found = OFF_SWITCHES[agentHost].find(([key, value]) => valueAt(document, key.split(".")) === value);
    if (found)
      return `${found[0]} is ${found[1]} in ${file}, so ${AGENT_HOSTS[agentHost].title} skips skillmoat. Remove that setting.`;
  }
  return undefined;
}

function untrustedByCodex(connection: Connection): string | undefined {
  const { hooks, settings } = connection.files;
  if (areHooksTrusted(connection, readConfig(hooks).document, readConfig(settings).document)) return undefined;
  return "Codex skips skillmoat's hooks until you trust them. Start `codex`, and trust them when it asks or under /hooks.";
}

function untrustedByGemini({ machine, locations }: Context, { files }: Connection): string | undefined {
  const isOff = valueAt(readConfig(files.settings).document, ["security", "folderTrust", "enabled"]) === false;
  if (isOff || machine.env.GEMINI_CLI_TRUST_WORKSPACE === "true") return undefined;
  const rules = mapAt(readConfig(path.join(locations.agentHosts.gemini, "trustedFolders.json")).document, []);
  const refused = Object.keys(rules).filter((folder) => rules[folder] === "DO_NOT_TRUST" && isInside(folder, machine.cwd));
  return (
    refused[0] &&
    `Gemini has no server and no guard in ${refused[0]}, which you told it not to trust. Change that under /permissions.`
  );
}

export async function checkConnection(context: Context, connection: Connection): Promise<Check[]> {
  const checks: Check[] = [];
  const again = `Run \`${connectCommand(context, connection)}\`.`;
  async function check(name: string, findProblem: () => Promise<string | undefined> | string | undefined): Promise<void> {
    let hint: string | undefined;
    try {
      hint = await findProblem();
    } catch (error) {
      if (!(error instanceof SkillmoatError)) throw error;
      hint = `${error.message} ${error.hint}`;
    }
    checks.push({ name, ok: hint === undefined, hint: hint ?? "" });
  }

  await check("program", () => {
    const { node, cli, timeout } = connection.launcher;
    const gone = [node, cli, timeout].find((file) => file !== undefined && !fs.existsSync(file));
    return gone && `${gone} is gone. ${again}`;
  });
  let parts: Part[] = [];
  await check("config", async () => {
    parts = (await currentParts(context, connection)).parts;
    return switchedOff(context, connection);
  });
  for (const part of parts) {
    await check(part.name, () => {
      const edit = planEdit(readConfig(part.file), (document) => part.set(document, true));
      return edit && `${PART_NAMES[part.name]} in ${part.file} is missing or out of date. ${again}`;
    });
  }
  if (connection.host === "codex") await check("trust", () => untrustedByCodex(connection));
  if (connection.host === "gemini") await check("trust", () => untrustedByGemini(context, connection));
  const needsPlugin = connection.host === "openclaw" || connection.host === "opencode";
  if (needsPlugin || context.machine.platform === "win32") {
    const [outdated] = outdatedPluginFiles(context, connection);
    await check("plugin", () => outdated && `The plugin's ${outdated} is missing or out of date. ${again}`);
  }
  // With the guard off, a passing guard check only means that no hook was left behind, so it is not shown.
  return checks.filter(({ name, ok }) => !(ok && name === "guard" && connection.guard === "off"));
}
