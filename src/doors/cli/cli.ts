import type { Catalog } from "../../core/base/message.js";
import { OPERATOR } from "../../core/base/principal.js";
import type { Machine } from "../../core/config/machine.js";
import { type Context, contextWith, type Interaction } from "../../core/context/context.js";
import { type Caller, contextWarnings, type Runtime } from "../../core/context/runtime.js";
import { invoke } from "../../operations/invoke.js";
import { openRuntime } from "../../operations/open-runtime.js";
import type { Operation, RequestOf, ResultOf } from "../../operations/operation.js";
import type { FlagValue } from "./arguments.js";
import { terminalInteraction } from "./interaction.js";
import type { Screen } from "./screen.js";
import { isTerminal } from "./stdio.js";

/** What a command works with. */
export interface Cli {
  machine: Machine;
  runtime: Runtime;
  /** The operator, with the global options. */
  caller: Caller;
  json: boolean;
  /** The URL of the gateway that `invoke` sends operations to. Undefined if they run in this process. */
  gateway: string | undefined;
  /** The global options as arguments, to append to commands that are suggested to the person. */
  globalWords: string[];
  /** Builds a context, and shows the config's warnings the first time. */
  context(interaction?: Interaction): Promise<Context>;
  invoke<O extends Operation>(
    operation: O,
    input: RequestOf<O>,
    interaction?: Interaction,
    signal?: AbortSignal,
  ): Promise<ResultOf<O>>;
  printJson(value: unknown): void;
  /** Loaded on demand, since `--json` never needs it. */
  screen(stream?: "stdout" | "stderr"): Promise<Screen>;
}

/**
 * How the person starts skillmoat. A checkout's start script sets SKILLMOAT_LAUNCHER to itself, so that suggested commands can be
 * pasted.
 */
export function launcherOf(machine: Machine): string {
  return machine.env.SKILLMOAT_LAUNCHER ?? "skillmoat";
}

/** Whether a person is there to read the screen and press a key. */
export function canAsk({ json, caller }: Cli): boolean {
  return !json && caller.interaction.ask !== undefined && isTerminal("stdout");
}

export function openCli(machine: Machine, flags: Record<string, FlagValue>, catalog: Catalog = {}): Cli {
  const option = (key: string): string | undefined => (typeof flags[key] === "string" ? flags[key] : undefined);
  const runtime = openRuntime(machine);
  const caller: Caller = {
    principal: OPERATOR,
    agent: option("agent"),
    session: option("session"),
    workspace: option("workspace"),
    interaction: terminalInteraction(machine, catalog, launcherOf(machine)),
  };
  const gateway = option("gateway");
  let hasWarned = false;

  async function context(interaction: Interaction = caller.interaction): Promise<Context> {
    const built = await runtime.context({ ...caller, interaction });
    if (!hasWarned) for (const warning of contextWarnings(built)) interaction.notice(warning);
    hasWarned = true;
    return built;
  }

  return {
    machine,
    runtime,
    caller,
    json: flags.json === true,
    gateway,
    globalWords: ["gateway", "agent", "session", "workspace"].flatMap((key) =>
      option(key) ? [`--${key}`, `${option(key)}`] : [],
    ),
    context,
    async invoke(operation, input, interaction = caller.interaction, signal = undefined) {
      if (gateway === undefined) return invoke(contextWith(await context(interaction), { signal }), operation, input);
      const { callGateway } = await import("../gateway/client.js");
      return callGateway(gateway, machine, { ...caller, interaction, signal }, operation, input);
    },
    printJson: (value) => process.stdout.write(`${JSON.stringify(value)}\n`),
    screen: async (stream) => (await import("./screen.js")).openScreen(machine, launcherOf(machine), stream, catalog),
  };
}
