// OpenClaw and OpenCode have no command hooks, so a small plugin calls `skillmoat hook` for them. On Windows, the other agent
// hosts' command hooks go through one too.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { sha256 } from "../../core/base/digest.js";
import { valueAt } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import type { Connection } from "./connections.js";
import { type Document, listAt, type Part, put, putWord } from "./document.js";
import { hookArguments } from "./launcher.js";

const POLICY = ["security", "installPolicy"];
const POLICY_TIMEOUT_MS = 60_000;

/** In the state folder, so that the plugin still loads, and blocks, when the package has gone. */
export function pluginDir({ locations }: Context, { host: agentHost, files }: Connection): string {
  return path.join(locations.stateDir, "host-plugins", `${agentHost}-${sha256(files.servers).slice(0, 8)}`);
}

/** The name of the folder below `plugins/` that holds this agent host's plugin, if it needs one. */
function pluginName(context: Context, { host: agentHost, guard }: Connection): string | undefined {
  if (agentHost === "openclaw") return agentHost;
  if (agentHost === "opencode") return guard === "off" ? undefined : agentHost;
  return agentHost !== "cursor" && context.machine.platform === "win32" ? "command-hook" : undefined;
}

/** The plugin's files by name. Empty for an agent host that needs no plugin. */
export function pluginFiles(context: Context, connection: Connection): Record<string, string> {
  const { guard, launcher } = connection;
  const plugin = pluginName(context, connection);
  if (plugin === undefined) return {};
  const source = path.join(context.machine.packageDir, "plugins");
  const call = { command: launcher.node, args: hookArguments(connection), env: launcher.env, guards: guard !== "off" };
  const files: Record<string, string> = {
    "hook.json": JSON.stringify(call),
    "call-hook.js": fs.readFileSync(path.join(source, "call-hook.js"), "utf8"),
  };
  for (const name of fs.readdirSync(path.join(source, plugin)))
    files[name] = fs.readFileSync(path.join(source, plugin, name), "utf8");
  return files;
}

/** Whether OpenClaw's install policy is a program of the person's own, which is left in place. */
export function hasOtherPolicy(document: Document): boolean {
  const args = listAt(document, [...POLICY, "exec", "args"]).join(" ");
  return valueAt(document, POLICY) !== undefined && !args.includes("cli.cjs hook openclaw");
}

function installPolicyPart(context: Context, connection: Connection): Part {
  const { guard, launcher, files } = connection;
  return {
    name: "install-policy",
    file: files.settings,
    set(document, isWanted): void {
      if (hasOtherPolicy(document)) return;
      const exec = {
        source: "exec",
        command: launcher.node,
        args: hookArguments(connection),
        env: launcher.env,
        passEnv: context.machine.platform === "win32" ? ["USERPROFILE", "PATH", "SystemRoot"] : ["HOME", "PATH"],
        timeoutMs: POLICY_TIMEOUT_MS,
        noOutputTimeoutMs: POLICY_TIMEOUT_MS,
      };
      put(document, POLICY, isWanted && guard !== "off" ? { enabled: true, targets: ["skill"], exec } : undefined);
    },
  };
}

export function pluginParts(context: Context, connection: Connection): Part[] {
  const { host: agentHost, guard, files } = connection;
  const folder = pluginDir(context, connection);
  if (agentHost === "opencode") {
    const address = pathToFileURL(path.join(folder, "index.js")).href;
    const set: Part["set"] = (document, isWanted) => putWord(document, ["plugin"], address, isWanted && guard !== "off");
    return [{ name: "guard", file: files.hooks, set }];
  }
  const set: Part["set"] = (document, isWanted) => {
    putWord(document, ["plugins", "load", "paths"], folder, isWanted);
    // OpenClaw lets a plugin add to the prompt only if it has `allowConversationAccess`.
    const entry = { enabled: true, hooks: { allowConversationAccess: true } };
    put(document, ["plugins", "entries", "skillmoat"], isWanted ? entry : undefined);
    if (listAt(document, ["plugins", "allow"]).length > 0) putWord(document, ["plugins", "allow"], "skillmoat", isWanted);
  };
  return [{ name: guard === "off" ? "skills" : "guard", file: files.hooks, set }, installPolicyPart(context, connection)];
}
