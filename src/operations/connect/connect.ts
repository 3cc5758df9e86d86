import path from "node:path";
import { type Check, checkConnection } from "../../agents/hosts/checks.js";
import { type Connection, readConnections } from "../../agents/hosts/connections.js";
import { currentLauncher } from "../../agents/hosts/launcher.js";
import type { Guard, Scope } from "../../agents/hosts/names.js";
import { addConnection, connectionAt, removeConnection, withConnectionsLock } from "../../agents/hosts/set-up.js";
import { invalid, SkillmoatError } from "../../core/base/errors.js";
import { english, msg } from "../../core/base/message.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { allowPaths } from "../../runs/typed/requests.js";
import type { InputOf, ResultOf } from "../operation.js";
import { notesOn, stillConnectedNotes } from "./notes.js";
import type { connect, connectCheck } from "./operations.js";

const ARCHIVER = "download_archiver";

async function agrees({ interaction }: Context, folder: string): Promise<boolean> {
  if (!statOf(folder)?.isDirectory()) return false;
  const text = msg`Let agents preview ${ARCHIVER} in ${folder} without asking? Moving files will still need your approval.`;
  return (await interaction.ask?.({ message: english(text), text, choices: ["yes", "no"] })) === "yes";
}

async function offerDownloads(context: Context, input: InputOf<typeof connect>): Promise<ResultOf<typeof connect>["downloads"]> {
  const folder = path.join(context.machine.homeDir, "Downloads");
  const allowed = (context.config.skills?.entries?.[ARCHIVER]?.paths ?? []).some((location) =>
    isInside(realPathOf(location), realPathOf(folder)),
  );
  if (allowed || input.remove || input.dryRun || !(input.allowDownloads ?? (await agrees(context, folder))))
    return { path: folder, allowed };
  await allowPaths(context, ARCHIVER, [folder]);
  return { path: folder, allowed: true };
}

/** Connecting again, as after an upgrade, must not loosen a strict guard. */
function guardOf({ host: agentHost, strict, noGuard }: InputOf<typeof connect>, earlier: Guard): Guard {
  if (strict && noGuard) throw invalid("invalid_input", "--strict and --no-guard contradict each other.", "Give one of them.");
  if (strict && agentHost === "cursor") throw invalid("invalid_input", "There is no guard for Cursor.", "Leave out --strict.");
  if (noGuard || agentHost === "cursor") return "off";
  return (strict ?? earlier === "strict") ? "strict" : "default";
}

/**
 * The scope to check or remove. `--scope` is not needed if the agent host has only one connection that applies in this folder.
 */
function scopeInUse(context: Context, { host: agentHost, scope }: InputOf<typeof connectCheck>): Scope | undefined {
  const isHere = (each: Connection): boolean => each.scope === "user" || each.folder === context.machine.cwd;
  const connections = readConnections(context).filter((each) => each.host === agentHost && isHere(each));
  return scope ?? (connections.length === 1 ? connections[0]?.scope : undefined);
}

export async function connectAgentHost(context: Context, input: InputOf<typeof connect>): Promise<ResultOf<typeof connect>> {
  const { host: agentHost, remove = false, dryRun = false, serverOptions = [] } = input;
  const { connection, files } = await withConnectionsLock(context, async () => {
    const earlier = connectionAt(context, agentHost, remove ? scopeInUse(context, input) : input.scope);
    if (remove) return { connection: earlier, files: removeConnection(context, earlier, dryRun) };
    const wanted: Connection = {
      ...earlier,
      guard: guardOf(input, earlier.guard),
      launcher: currentLauncher(context),
      options: serverOptions.length > 0 ? serverOptions : earlier.options,
    };
    return { connection: wanted, files: await addConnection(context, wanted, dryRun) };
  });
  const file = connection.files.servers;
  const guard = remove ? "off" : connection.guard;
  const changed = files.length > 0;
  if (changed && !dryRun) {
    const action = remove ? "host.disconnect" : "host.connect";
    appendEvent(context, { action, outcome: "done", subject: agentHost, details: { file, guard } });
  }
  if (remove) {
    for (const note of stillConnectedNotes(connection, readConnections(context))) context.interaction.notice(english(note), note);
  }
  return {
    host: agentHost,
    scope: connection.scope,
    file,
    dryRun,
    changed,
    diff: files.map(({ diff }) => diff).join(""),
    backup: files.find((each) => each.file === file)?.backup,
    guard,
    files,
    notes: remove || dryRun ? [] : notesOn(connection, context.machine.platform),
    downloads: await offerDownloads(context, input),
  };
}

export async function checkAgentHost(
  context: Context,
  input: InputOf<typeof connectCheck>,
): Promise<ResultOf<typeof connectCheck>> {
  let checks: Check[];
  try {
    checks = await checkConnection(context, connectionAt(context, input.host, scopeInUse(context, input)));
  } catch (error) {
    if (!(error instanceof SkillmoatError && error.code === "invalid_host_config")) throw error;
    checks = [{ name: "config", ok: false, hint: `${error.message} ${error.hint}` }];
  }
  return { ok: checks.every(({ ok }) => ok), checks };
}
