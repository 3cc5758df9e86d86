// The public library API. Every export must keep working in later releases, so export nothing that can't be kept stable.

import { OPERATOR } from "../core/base/principal.js";
import { currentMachine } from "../core/config/machine.js";
import { type Caller, contextWarnings } from "../core/context/runtime.js";
import { invoke } from "../operations/invoke.js";
import { openRuntime } from "../operations/open-runtime.js";
import type { Operation, RequestOf, ResultOf } from "../operations/operation.js";
import * as runs from "../operations/runs/operations.js";
import * as skills from "../operations/skills/operations.js";

export { SkillmoatError } from "../core/base/errors.js";

export interface SkillmoatOptions {
  workspace?: string;
  /** Whose allowlist and settings apply. Default: "main". */
  agent?: string;
  session?: string;
  /** Stands in for `process.env`, which names the state folder with `SKILLMOAT_HOME`. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Gets what the commands print on stderr, such as that a skill ran without a sandbox. Default: `console.error`. */
  onNotice?(message: string): void;
}

export type SkillList = ResultOf<typeof skills.skillsList>;
export type SkillInfo = ResultOf<typeof skills.skillsInfo>;
export type RunResult = ResultOf<typeof runs.run>;
export type UndoResult = ResultOf<typeof runs.runsUndo>;
export type RunOptions = Omit<RequestOf<typeof runs.run>, "name" | "inputs">;
export type ApplyOptions = Omit<RequestOf<typeof runs.runsApply>, "id">;

/** Each method returns what its command prints with `--json`, and throws a `SkillmoatError` where that prints `{error}`. */
export interface Skillmoat {
  skills: {
    list(options?: { eligible?: boolean }): Promise<SkillList>;
    info(name: string): Promise<SkillInfo>;
    check(): Promise<ResultOf<typeof skills.skillsCheck>>;
    prompt(): Promise<ResultOf<typeof skills.skillsPrompt>>;
    read(name: string, file?: string): Promise<ResultOf<typeof skills.skillsRead>>;
  };
  run(name: string, inputs?: Record<string, unknown>, options?: RunOptions): Promise<RunResult>;
  apply(runId: string, options?: ApplyOptions): Promise<RunResult>;
  undo(runId?: string): Promise<UndoResult>;
  runs: {
    list(options?: RequestOf<typeof runs.runsList>): Promise<ResultOf<typeof runs.runsList>>;
    show(runId: string): Promise<ResultOf<typeof runs.runsShow>>;
  };
  /** Puts the variables of every usable skill, or of the named ones, into `process.env` until `work` settles. */
  withSkillEnv<T>(work: () => T | Promise<T>): Promise<T>;
  withSkillEnv<T>(skills: string | readonly string[], work: () => T | Promise<T>): Promise<T>;
  /** Any operation of the catalog by its id, such as "approvals.list". */
  invoke(id: string, input?: Record<string, unknown>): Promise<unknown>;
  close(): Promise<void>;
}

/** Opens skillmoat as the operator. */
export async function openSkillmoat(options: SkillmoatOptions = {}): Promise<Skillmoat> {
  const { workspace, agent, session, onNotice = console.error } = options;
  const runtime = openRuntime(currentMachine(options.env, options.cwd));
  // Pass on only the first argument. The second is the notice's translatable form, which `console.error` would print too.
  const interaction = { notice: (message: string): void => onNotice(message) };
  const caller: Caller = { principal: OPERATOR, workspace, agent, session, interaction };
  for (const warning of contextWarnings(await runtime.context(caller))) onNotice(warning);

  async function call<O extends Operation>(operation: O, input: RequestOf<O> | undefined): Promise<ResultOf<O>> {
    // The round trip drops unset fields and shares nothing with the caches.
    return JSON.parse(JSON.stringify(await invoke(await runtime.context(caller), operation, input))) as ResultOf<O>;
  }

  return {
    skills: {
      list: (filter) => call(skills.skillsList, filter),
      info: (name) => call(skills.skillsInfo, { name }),
      check: () => call(skills.skillsCheck, {}),
      prompt: () => call(skills.skillsPrompt, {}),
      read: (name, file) => call(skills.skillsRead, { name, file }),
    },
    run: (name, inputs, runOptions) => call(runs.run, { ...runOptions, name, inputs }),
    apply: (id, applyOptions) => call(runs.runsApply, { ...applyOptions, id }),
    undo: (id) => call(runs.runsUndo, { id }),
    runs: { list: (filter) => call(runs.runsList, filter), show: (id) => call(runs.runsShow, { id }) },
    async withSkillEnv<T>(...args: [() => T | Promise<T>] | [string | readonly string[], () => T | Promise<T>]): Promise<T> {
      const names = args.length === 1 ? undefined : [args[0]].flat();
      const work = args.length === 1 ? args[0] : args[1];
      const { withSkillEnv } = await import("../operations/secrets/with-skill-env.js");
      return withSkillEnv(await runtime.context(caller), names, work);
    },
    invoke: async (id, input) => call((await import("../operations/catalog.js")).requireOperation(id), input),
    close: () => runtime.close(),
  };
}
