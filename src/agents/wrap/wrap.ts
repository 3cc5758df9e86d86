// Runs a whole agent on a draft.

import fs from "node:fs";
import path from "node:path";
import type { Duplex } from "node:stream";
import { invalid, messageOf, refusal } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { joined, msg } from "../../core/base/message.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import { removeTree } from "../../core/base/remove-tree.js";
import { type Context, notify } from "../../core/context/context.js";
import { withdrawRequest } from "../../guard/approvals/requests.js";
import { execute } from "../../guard/exec/execute.js";
import type { CommandRequest, ExecResult, Wrapping } from "../../guard/exec/request.js";
import { shareLayers } from "../../guard/sandbox/backends/shared-overlays.js";
import { isSystemPath } from "../../guard/sandbox/profile/machine-programs.js";
import type { DraftView } from "../../guard/sandbox/profile/profile.js";
import { backendMachine } from "../../guard/sandbox/profile/settings.js";
import type { DraftRunner } from "../../runs/drafts/commands.js";
import { draftFolder } from "../../runs/records/run-folders.js";
import { AGENT_HOSTS, agentHostFiles } from "../hosts/agent-hosts.js";
import { type Connection, readConnections } from "../hosts/connections.js";
import { currentLauncher } from "../hosts/launcher.js";
import { AGENT_HOST_NAMES, type AgentHostName } from "../hosts/names.js";
import { pluginDir, pluginFiles } from "../hosts/plugin-parts.js";
import { copyAgentHostState } from "./agent-host-state.js";
import { keepHistory } from "./history.js";
import { SERVICE_PORT, WRAP_FOLDER } from "./inside.js";
import { modelAccess } from "./model-access.js";
import { programsFor } from "./programs.js";
import { confinedToDraft, type WrappedSession, wrappedSessions } from "./sessions.js";
import { passedVariables } from "./settings-files.js";
import { StateCopy } from "./state-copy.js";
import { onOwnTerminal, sendSize, type Terminal } from "./terminal.js";
import { wrapInfoOf } from "./wrap-info.js";

const USUAL_VARIABLES =
  /^(TERM|TERM_PROGRAM(_VERSION)?|COLORTERM|NO_COLOR|LANG|LC_\w+|TZ|USER|LOGNAME|DO_NOT_TRACK|XDG_(CONFIG|DATA|STATE|CACHE)_HOME)$/;

export interface WrapOptions {
  /** The values of `--key`. */
  typedKeys: readonly string[];
  /** Undefined if the agent runs without a terminal. */
  terminal: Terminal | undefined;
  /** Serves a call of `skillmoat mcp` or `skillmoat hook` from inside. */
  serve(socket: Duplex): void;
}

export function agentHostOfCommand(command: string): AgentHostName | undefined {
  return AGENT_HOST_NAMES.find((name) => AGENT_HOSTS[name].command === path.basename(command));
}

/** The connection that the agent host would find in this folder. */
export function connectionIn(context: Context, name: AgentHostName, folder: string): Connection | undefined {
  return readConnections(context).find(
    (each) => each.host === name && (each.scope === "user" || realPathOf(each.folder) === folder),
  );
}

/**
 * The launchers that the sandbox needs: the current one, and any that connected this project. The project's hooks name the Node
 * and skillmoat of that time, which may differ from those running now.
 */
function launchersIn(context: Context, name: AgentHostName | undefined, folder: string): Connection["launcher"][] {
  const isOfProject = (each: Connection): boolean =>
    each.host === name && each.scope === "project" && isInside(realPathOf(each.folder), folder);
  const connected = readConnections(context).filter(isOfProject);
  return [currentLauncher(context), ...connected.map(({ launcher }) => launcher)];
}

function assertWrappable({ machine }: Context, { layers }: DraftView): void {
  const homeDir = realPathOf(machine.homeDir);
  if (layers.some(({ folder }) => isInside(folder, homeDir))) {
    throw invalid(
      "home_drafted",
      "A wrapped agent gets a throw-away home, so it can't work on your real one.",
      "Start it in a project, or name one with --folder.",
    );
  }
  if (isSystemPath(homeDir) || homeDir === "/" || homeDir === "/tmp") {
    throw refusal("unusable_home", `The sandbox can't show a home at ${homeDir}.`, "Set HOME to a folder of your own.");
  }
}

/** An agent host that is not connected gets connected inside the sandbox, which changes only the copy of its state. */
function withConnection(
  context: Context,
  name: AgentHostName,
  project: string,
  copy: StateCopy,
  argv: readonly string[],
): readonly string[] {
  const connection = connectionIn(context, name, project);
  const { node, cli } = currentLauncher(context);
  if (connection?.launcher.cli === cli && connection.launcher.node === node) {
    for (const [file, text] of Object.entries(pluginFiles(context, connection)))
      copy.write(path.join(pluginDir(context, connection), file), text);
    return argv;
  }
  const connect = [node, cli, "connect", name, "--scope", "user"];
  if (connection?.guard === "strict") connect.push("--strict");
  const script = `failure=$(${connect.map(shellQuote).join(" ")} </dev/null 2>&1) || { echo "$failure" >&2; exit 126; }; exec "$@"`;
  return ["/bin/sh", "-c", script, "wrap", ...argv];
}

/** `skillmoat` on the agent's PATH, for a server or hook that was set up by hand. */
function writeLauncher(context: Context, folder: string): void {
  const { node, cli } = currentLauncher(context);
  fs.mkdirSync(path.join(folder, "bin"), { recursive: true });
  fs.writeFileSync(path.join(folder, "bin/skillmoat"), `#!/bin/sh\nexec ${shellQuote(node)} ${shellQuote(cli)} "$@"\n`, {
    mode: 0o755,
  });
}

async function runAgent(
  context: Context,
  request: CommandRequest & { draft: DraftView },
  root: string,
  options: WrapOptions,
): Promise<ExecResult> {
  const { argv: typed = [], draft } = request;
  const { terminal, typedKeys } = options;
  const name = agentHostOfCommand(typed[0] ?? "");
  const wrapInfo = name && wrapInfoOf(context, name, draft.start);
  const copy = new StateCopy(context, path.join(root, "state"), name ? agentHostFiles(context, name).stateDirs : []);
  const access =
    name && wrapInfo
      ? await copyAgentHostState(context, name, wrapInfo, copy, draft.start, typedKeys)
      : await modelAccess(context, [], context.machine.env, typedKeys);
  const flags = wrapInfo?.flags?.filter((flag) => !typed.includes(flag)) ?? [];
  const programs = programsFor(context, typed.toSpliced(1, 0, ...flags), launchersIn(context, name, draft.start), draft);
  const argv = name ? withConnection(context, name, draft.start, copy, programs.argv) : programs.argv;
  const folder = path.join(root, "own");
  writeLauncher(context, folder);
  const shell = ["/bin/bash", "/bin/sh"].find((file) => fs.existsSync(file)) ?? "";

  const attached = terminal?.attach(() => sendSize(folder, terminal));
  const wrapping: Wrapping = {
    argv: terminal ? onOwnTerminal(argv, terminal, shell) : argv,
    env: { ...passedVariables(context.machine.env, USUAL_VARIABLES), SHELL: shell, ...access.env },
    mounts: [
      ...copy.mounts([path.join(context.locations.stateDir, "host-plugins")]),
      ...programs.mounts,
      { source: folder, target: WRAP_FOLDER, access: "rw", kind: "folder", role: "private" },
    ],
    programDirs: [`${WRAP_FOLDER}/bin`],
    configuredHosts: access.configuredHosts,
    keys: access.keys,
    service: { port: SERVICE_PORT, accept: options.serve },
    streams: attached && { stdin: { stream: attached.keys }, onOutput: (_stream, chunk) => attached.show(chunk) },
  };
  const allowHosts = [...(request.allowHosts ?? []), ...access.typedHosts];
  // No memory limit, since JavaScript engines reserve more than a command is allowed. Always bubblewrap, since the agent needs
  // this machine's own programs.
  const confined = confinedToDraft(context, { backend: "bubblewrap", docker: { memory: 0 } });
  const result = await execute(confined, { ...request, allowHosts, wrapping }).finally(() => terminal?.detach());
  try {
    const isKept = wrapInfo?.history !== undefined && keepHistory(context, copy, wrapInfo.history);
    // The agent host has printed its own resume command, with the flags that turn its prompts off. That command is unsafe without
    // `wrap`.
    if (isKept && terminal)
      notify(context, msg`To resume this conversation in the sandbox, put \`skillmoat wrap --\` before the agent's command.`);
  } catch (error) {
    // Don't throw: the draft matters more than the conversation, and must still be reviewed.
    notify(context, msg`The conversation could not be kept: ${messageOf(error)}`);
  }
  return terminal ? withRequestsClosed(context, result) : result;
}

/** Agent hosts also contact their vendors for news and updates. If the person left those requests unanswered, they are closed. */
function withRequestsClosed(context: Context, result: ExecResult): ExecResult {
  const asked = result.blocked?.filter(({ approvalId }) => approvalId !== null) ?? [];
  if (asked.length === 0) return result;
  for (const { approvalId } of asked) withdrawRequest(context.store, approvalId ?? "");
  notify(context, msg`Blocked its connections to ${joined(asked.map(({ host }) => host))}. --allow-host HOST admits a host.`);
  const refused = result.blocked?.filter((each) => !asked.includes(each)) ?? [];
  return { ...result, blocked: refused, hint: refused.map(({ reason }) => reason).join(" ") || null };
}

/** For `tryCommand`. While the agent runs, the commands that it asks skillmoat for work on the same draft. */
export function wrapRunner(options: WrapOptions): DraftRunner {
  return async (context, request, runId) => {
    assertWrappable(context, request.draft);
    const root = path.join(realPathOf(draftFolder(context, runId)), "wrap");
    const shared = await shareLayers(request.draft.layers, backendMachine(context));
    const draft = { ...request.draft, layers: shared.layers };
    const ending = new AbortController();
    const session: WrappedSession = { draft, commands: new Set(), ended: ending.signal };
    wrappedSessions(context).set(context.sessionKey, session);
    try {
      return await runAgent(context, { ...request, draft }, root, options);
    } finally {
      session.draft = undefined;
      ending.abort();
      await Promise.allSettled(session.commands);
      shared.close();
      removeTree(root);
    }
  };
}
