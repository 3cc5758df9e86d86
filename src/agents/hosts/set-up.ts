// Puts a connection into an agent host's files, keeps it current, and takes it out again.
import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { invalid } from "../../core/base/errors.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { agentHostFiles } from "./agent-hosts.js";
import { forgetOutdatedTrust } from "./codex-trust.js";
import { changedDocument, type Edit, planEdit, readConfig, saveEdit } from "./config-file.js";
import { type Connection, connectionsFile, isSameConnection, readConnections, recordConnection } from "./connections.js";
import type { Document, Part } from "./document.js";
import { isSame } from "./formats.js";
import { hiddenSkillsParts, skillsToHide } from "./hidden-skills.js";
import { hasOwnHook, hookParts } from "./hook-parts.js";
import { currentLauncher } from "./launcher.js";
import type { AgentHostName, Scope } from "./names.js";
import { pluginDir, pluginFiles, pluginParts } from "./plugin-parts.js";
import { serverParts, serverWords } from "./server-parts.js";

export interface FileChange {
  file: string;
  diff: string;
  /** A copy of the file as it was before skillmoat was added. */
  backup?: string | undefined;
}

/** The recorded connection of an agent host at a scope, or else the one that a plain `connect` would make. */
export function connectionAt(context: Context, agentHost: AgentHostName, wanted: Scope | undefined): Connection {
  const { config } = agentHostFiles(context, agentHost);
  const scope = wanted ?? (Object.keys(config)[0] as Scope);
  const files = config[scope];
  if (files === undefined)
    throw invalid("invalid_scope", `${agentHost} can't be connected at ${scope} scope.`, "Leave out --scope.");
  const recorded = readConnections(context).find((other) => isSameConnection(other, { host: agentHost, files }));
  const words = serverWords(readConfig(files.servers).document, agentHost);
  // Keep any options that the person added to the entry by hand.
  const typed = words?.slice(words.indexOf("mcp") + 1).filter((word) => word !== "--project");
  const options = typed ?? recorded?.options ?? [];
  const guard = agentHost === "cursor" ? "off" : "default";
  const fresh = {
    host: agentHost,
    scope,
    files,
    guard,
    folder: context.machine.cwd,
    launcher: currentLauncher(context),
  } as const;
  return { ...fresh, hidden: [], ...recorded, options };
}

/** Everything that belongs in the agent host's files for `connection`, including the skills that should be hidden now. */
export async function currentParts(context: Context, connection: Connection): Promise<{ parts: Part[]; current: Connection }> {
  const hidden = await skillsToHide(context, connection, readConfig(connection.files.settings).document);
  const current = { ...connection, hidden };
  return { parts: [...fixedParts(context, current), ...hiddenSkillsParts(current, connection.hidden)], current };
}

function fixedParts(context: Context, connection: Connection): Part[] {
  const server = serverParts(context, connection);
  if (connection.host === "cursor") return server;
  const hasPlugin = connection.host === "openclaw" || connection.host === "opencode";
  const guard = hasPlugin ? pluginParts(context, connection) : hookParts(context, connection);
  return [...server, ...guard];
}

/** Every file is planned before any is written, so one that can't be edited leaves them all as they were. */
function planEdits(connection: Connection, parts: Part[], isWanted: boolean): Edit[] {
  const changeOf = (file: string) => (document: Document) => {
    for (const part of parts) if (part.file === file) part.set(document, isWanted);
    if (connection.host !== "codex" || file !== connection.files.settings) return;
    const hooks = readConfig(connection.files.hooks);
    forgetOutdatedTrust(connection, hooks.document, changedDocument(hooks, changeOf(hooks.file)), document);
  };
  return [...new Set(parts.map(({ file }) => file))].flatMap((file) => planEdit(readConfig(file), changeOf(file)) ?? []);
}

/** The names of the plugin's files that are missing or differ. */
export function outdatedPluginFiles(context: Context, connection: Connection): string[] {
  const files = Object.entries(pluginFiles(context, connection));
  const isCurrent = (file: string, text: string): boolean => fs.existsSync(file) && fs.readFileSync(file, "utf8") === text;
  return files.flatMap(([name, text]) => (isCurrent(path.join(pluginDir(context, connection), name), text) ? [] : [name]));
}

export function withConnectionsLock<T>(context: Context, work: () => Promise<T>): Promise<T> {
  return withPathLocks(context.store, [connectionsFile(context)], work);
}

export async function addConnection(context: Context, connection: Connection, dryRun: boolean): Promise<FileChange[]> {
  const { parts, current } = await currentParts(context, connection);
  const edits = planEdits(current, parts, true);
  const changes: FileChange[] = edits.map(({ saved, diff }) => ({ file: saved.file, diff }));
  const folder = pluginDir(context, current);
  if (outdatedPluginFiles(context, current).length > 0) changes.push({ file: folder, diff: "" });
  if (dryRun) return changes;

  const isFirst = serverWords(readConfig(current.files.servers).document, current.host) === undefined;
  // Record the connection first, so that `--remove` and `doctor` can find it even if this process is killed halfway.
  recordConnection(context, current, true);
  for (const [name, text] of Object.entries(pluginFiles(context, current))) writeAtomically(path.join(folder, name), text);
  for (const [index, edit] of edits.entries()) {
    const isUntouched = isFirst && !hasOwnHook(edit.saved.text);
    Object.assign(changes[index] ?? {}, { backup: saveEdit(context, edit, isUntouched ? "first" : "later") });
  }
  return changes;
}

export function removeConnection(context: Context, connection: Connection, dryRun: boolean): FileChange[] {
  const parts = [...fixedParts(context, connection), ...hiddenSkillsParts(connection, connection.hidden)];
  const edits = planEdits(connection, parts, false);
  if (!dryRun) {
    for (const edit of edits) saveEdit(context, edit, "last");
    // Remove a project's `.claude` or `.gemini` folder if it is now empty.
    const folder = path.dirname(connection.files.settings);
    const isOwnFolder = path.dirname(folder) === connection.folder && connection.scope === "project";
    if (isOwnFolder && edits.length > 0 && statOf(folder, "link")?.isDirectory() && fs.readdirSync(folder).length === 0)
      fs.rmdirSync(folder);
    fs.rmSync(pluginDir(context, connection), { recursive: true, force: true });
    if (fs.existsSync(connectionsFile(context))) recordConnection(context, connection, false);
  }
  return edits.map(({ saved, diff }) => ({ file: saved.file, diff }));
}

/** Updates the hidden skills of every connection. With `agentHost`, only of its connections that apply in the current folder. */
export async function syncHiddenSkills(context: Context, agentHost?: AgentHostName): Promise<void> {
  const applies = (connection: Connection): boolean => {
    if (!fs.existsSync(connection.files.servers)) return false;
    const isHere = connection.scope === "user" || isInside(realPathOf(connection.folder), realPathOf(context.machine.cwd));
    return agentHost === undefined || (connection.host === agentHost && isHere);
  };
  if (!readConnections(context).some(applies)) return;
  await withConnectionsLock(context, async () => {
    // One broken config must not leave the other agent hosts offering a skill that is off.
    const errors: unknown[] = [];
    for (const connection of readConnections(context).filter(applies)) {
      await syncConnection(context, connection).catch((error: unknown) => errors.push(error));
    }
    if (errors.length > 0) throw errors[0];
  });
}

async function syncConnection(context: Context, connection: Connection): Promise<void> {
  const { parts, current } = await currentParts(context, connection);
  const switches = parts.filter(({ name }) => name === "hidden-skills");
  for (const edit of planEdits(current, switches, true)) saveEdit(context, edit, "later");
  if (!isSame(current.hidden, connection.hidden)) recordConnection(context, current, true);
}
