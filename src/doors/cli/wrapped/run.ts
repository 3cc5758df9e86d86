// `skillmoat wrap`: `try` for a whole agent, with a review when it ends.

import fs from "node:fs";
import { agentOf } from "../../../agents/hosts/connections.js";
import { agentHostOfCommand, connectionIn, wrapRunner } from "../../../agents/wrap/wrap.js";
import { randomSuffix } from "../../../core/base/ids.js";
import { msg } from "../../../core/base/message.js";
import { realPathOf, resolveUserPath } from "../../../core/base/paths.js";
import { deferringSignals } from "../../../core/base/process-groups.js";
import { contextWith, type Interaction, notify } from "../../../core/context/context.js";
import { wrappedSessionKey } from "../../../core/context/wrapped-session.js";
import { tryOut } from "../../../operations/exec/operations.js";
import { tryOnDraft } from "../../../operations/exec/try.js";
import type { InputOf, ResultOf } from "../../../operations/operation.js";
import { runsApply, runsDiff, runsDiscard } from "../../../operations/runs/operations.js";
import type { DraftRunner } from "../../../runs/drafts/commands.js";
import { usageError } from "../arguments.js";
import type { Cli } from "../cli.js";
import type { Arguments } from "../command.js";
import { runWithStreams } from "../run-with-streams.js";
import { isTerminal } from "../stdio.js";
import { showApplied, showReview } from "../views/drafts.js";
import { callServer } from "./serve-calls.js";
import { forwardedTerminal } from "./terminal.js";

const CHOICES = ["apply", "diff", "discard", "later"];

/**
 * Asks for a line of text, not a single key. An agent can make the terminal send input by printing an escape sequence, but such
 * input never contains Enter.
 */
async function review(cli: Cli, id: string): Promise<void> {
  const screen = await cli.screen();
  const message = "What should become of these changes?";
  for (;;) {
    const answer = await cli.caller.interaction.ask?.({ message, choices: CHOICES });
    if (answer === "apply") return showApplied(await cli.invoke(runsApply, { id }), screen, cli);
    if (answer === "discard") {
      await cli.invoke(runsDiscard, { id });
      return screen.line(msg`Discarded ${id}. No real file was changed.`);
    }
    if (answer !== "diff") return;
    showReview(await cli.invoke(runsDiff, { id }), screen, cli);
  }
}

/** The agent id to run as. An agent host that was connected with `--agent` keeps that agent's rights. */
async function agentFor(cli: Cli, [command = ""]: readonly string[], folder: string): Promise<string> {
  const context = await cli.context();
  const name = agentHostOfCommand(command);
  const start = realPathOf(resolveUserPath(folder, cli.machine.homeDir, cli.machine.cwd));
  const connection = name && cli.caller.agent === undefined ? connectionIn(context, name, start) : undefined;
  return (connection && agentOf(connection)) ?? context.agentId;
}

/** Even if the window is closed or a stop signal comes, the conversation is saved and the copy of the agent's state removed. */
function survivingSignals(runner: DraftRunner): DraftRunner {
  return (context, request, runId) =>
    deferringSignals(async (interrupted) => {
      const signal = AbortSignal.any([interrupted, context.signal ?? interrupted]);
      const result = await runner(contextWith(context, { signal }), request, runId);
      if (interrupted.aborted) notify(context, msg`It was stopped. To review its draft: skillmoat runs diff ${runId}`);
      return result;
    });
}

export async function runWrapped(cli: Cli, { key, ...args }: Arguments): Promise<number> {
  const { argv = [], folder = [] } = args as { argv?: string[]; folder?: string[] };
  if (argv.length === 0)
    throw usageError("wrap needs the agent's command.", "Write it after --, as in `skillmoat wrap -- claude`.");
  const agent = await agentFor(cli, argv, folder[0] ?? ".");
  const session = wrappedSessionKey(agent, randomSuffix());
  const server = callServer(cli.runtime, { agent, session, workspace: cli.caller.workspace });
  const isInteractive = !cli.json && isTerminal("stdin") && isTerminal("stdout");
  const runner = wrapRunner({
    typedKeys: (key as string[] | undefined) ?? [],
    terminal: isInteractive ? forwardedTerminal() : undefined,
    serve: server.serve,
  });
  let tried: ResultOf<typeof tryOut> | undefined;

  async function wrap(input: InputOf<typeof tryOut>, given: Interaction, signal: AbortSignal): Promise<ResultOf<typeof tryOut>> {
    // No prompts, since the agent is using the terminal. And the agent never gets the person's real terminal as its stdin.
    const { ask: _ask, ...interaction } = { ...given, sharesStdin: given.sharesStdin && !fs.fstatSync(0).isCharacterDevice() };
    const context = await cli.runtime.context({ ...cli.caller, agent, session, interaction });
    tried = await tryOnDraft(contextWith(context, { signal }), { ...input, timeout: 0 }, survivingSignals(runner)).finally(
      server.drain,
    );
    return tried;
  }

  const exitCode = await runWithStreams(tryOut, cli, args, wrap);
  const draft = tried?.run === undefined ? tried?.draft : undefined;
  if (isInteractive && draft?.changes.length) await review(cli, draft.id);
  return exitCode;
}
