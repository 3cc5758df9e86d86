import type { SkillmoatError } from "../base/errors.js";
import type { Env } from "../base/find-program.js";
import { english, type Text } from "../base/message.js";
import type { Principal } from "../base/principal.js";
import type { Locations } from "../config/locations.js";
import type { Machine } from "../config/machine.js";
import type { AgentConfig, Config } from "../config/schema.js";
import type { Settings } from "../config/settings.js";
import type { Store } from "../store/store.js";

export interface Question {
  /** May contain untrusted text, so the code that shows it must escape control characters. */
  message: string;
  /** `message` in translatable form, for a front door that translates. */
  text?: Text;
  /** The answers to pick from. Without them the answer is free text. */
  choices?: readonly string[];
  /** The answer must not be shown as it is typed. */
  secret?: boolean;
}

export interface PickQuestion {
  text: Text;
  /** A hint that is a plain string is user text, and is not translated. */
  options: { value: string; label?: string; hint?: Text }[];
}

/** How an operation reaches the person behind a front door while it runs. */
export interface Interaction {
  /** Something the person should know that is not part of the result. */
  notice(message: string, text?: Text): void;
  progress?(label: string, done: number, total: number): void;
  /** Present only if a person, never an agent, can answer. It returns undefined for no answer, which counts as a refusal. */
  ask?(question: Question): Promise<string | undefined>;
  /** Like `ask`, but the person may select any number of the options. */
  pick?(question: PickQuestion): Promise<string[] | undefined>;
  /** Present if a child's output should be streamed. If it returns a promise, the child is paused until that settles. */
  output?(stream: "stdout" | "stderr", chunk: Uint8Array): unknown;
  /** How many bytes of stdout and of stderr a command's result keeps. Set it if the default is too much to deliver. */
  keptOutputBytes?: number;
  /** True where a command may read this process's own standard input. */
  sharesStdin?: boolean;
}

/** A swap of a skill's folder that could be neither finished nor abandoned. */
export interface UnfinishedChange {
  folder: string;
  error: SkillmoatError;
}

/** What lower layers need from higher ones. `openRuntime` supplies it. */
export interface Hooks {
  /** Finishes any swap of a skill's folder that a kill cut off. Every load of skills calls it. */
  finishSkillChanges(context: Context): Promise<UnfinishedChange[]>;
  /** Whether `skillmoat` with these arguments is a read-only command. */
  onlyReads(words: readonly string[]): Promise<boolean>;
}

/** Everything that one call of an operation works with. The front door builds it; request input can't change it. */
export interface Context {
  readonly principal: Principal;
  readonly machine: Machine;
  readonly locations: Locations;
  readonly settings: Settings;
  /** Short for `settings.config`. */
  readonly config: Config;
  /** Short for `settings.env`. */
  readonly env: Env;
  readonly agentId: string;
  /** The agent's own entry, without `agents.defaults`. */
  readonly agent: AgentConfig;
  readonly sessionKey: string;
  readonly isMainSession: boolean;
  readonly workspaceDir: string;
  /**
   * The agent's own workspace, if a trusted project is used instead. Its skills still load, with lower precedence than the
   * project's.
   */
  readonly agentWorkspaceDir: string | undefined;
  /** Where the caller's relative paths start. Unknown for an operator who calls over the network without naming it. */
  readonly callerDir: string | undefined;
  readonly interaction: Interaction;
  readonly signal: AbortSignal | undefined;
  readonly hooks: Hooks | undefined;
  /** A getter that opens the database on first use. Spreading a context would trigger it, so derive one with `contextWith`. */
  readonly store: Store;
  /**
   * Calls `create` once per runtime and `key`, and returns that value from then on. If the value has `close`, closing the runtime
   * calls it.
   */
  shared<T>(key: string, create: () => T): T;
}

/** A notice that the front door may translate. */
export function notify({ interaction }: Context, text: Text): void {
  interaction.notice(english(text), text);
}

export function contextWith(context: Context, changes: Partial<Context>): Context {
  return Object.create(context, Object.getOwnPropertyDescriptors(changes)) as Context;
}
