import type { Outcome } from "../../core/base/errors.js";
import { msg, type Text } from "../../core/base/message.js";
import { outcomeOf } from "../../operations/invoke.js";
import type { Authority, Operation, RequestOf, ResultOf } from "../../operations/operation.js";
import { type Flag, flagName, GLOBAL_FLAGS, type ParsedArguments, parseArguments, usageError } from "./arguments.js";
import type { Cli } from "./cli.js";
import type { Screen } from "./screen.js";

export const EXIT_CODES: Record<Outcome, number> = { done: 0, failed: 1, invalid: 2, refused: 3, pending: 4 };

export interface Parameter extends Flag {
  required: boolean;
}

/** Positionals and flags, by key. */
export type Arguments = Record<string, unknown>;

export interface Command {
  /** The words that name it, such as "skills list". */
  name: string;
  summary: string;
  /** The authority of its operation, if it has one. */
  authority?: Authority;
  /** An example command line, without the leading `skillmoat`. */
  example: string;
  /** If the last positional has the type `list`, it takes all the remaining words. */
  positionals: Parameter[];
  flags: Flag[];
  /** Set if the command reads a secret. A stray argument may be that secret, so errors never quote it. */
  readsSecret?: true;
  /**
   * Set if the command does all its work through `cli.invoke`, or connects to the gateway itself. Other commands refuse
   * `--gateway`.
   */
  takesGateway?: true;
  /** For a command whose flags depend on its first argument: returns the command that parses the words and runs instead. */
  specialise?(cli: Cli, firstArgument: string): Promise<Command>;
  /** Whether extra words after the value of `--allow-host` are more hosts. `parsed` is how the line reads if they are not. */
  listsHosts?(parsed: ParsedArguments): boolean;
  /** Whether it acts as if `--json` were given. */
  printsJson?(): boolean;
  /** Returns the exit code. */
  run(cli: Cli, args: Arguments): Promise<number>;
}

export interface CommandSpec<O extends Operation> {
  /** Default: the words of the operation's id, as `skills list` for `skills.list`. */
  name?: string;
  example: string;
  /** Input fields given by position. Every other field becomes a flag, unless it is `hidden`. */
  positionals?: (keyof RequestOf<O> & string)[];
  hidden?: (keyof RequestOf<O> & string)[];
  /** Flags that are not input fields. `prepare` must read and remove them. */
  extraFlags?: Flag[];
  /** Turns what was typed into the operation's input, for example by reading a file. */
  prepare?(args: Arguments, cli: Cli): Arguments | Promise<Arguments>;
  render(result: ResultOf<O>, screen: Screen, call: { input: RequestOf<O>; cli: Cli }): void | Promise<void>;
}

interface FieldSchema {
  type: string;
  wrapped?: FieldSchema;
  options?: unknown[];
  pipe?: readonly { type: string; description?: string }[];
}

function parameterOf(key: string, schema: FieldSchema): Parameter {
  const inner = schema.wrapped ?? schema;
  const steps = [...(schema.pipe ?? []), ...(inner.pipe ?? [])];
  let type: Parameter["type"] = "string";
  if (inner.type === "boolean" || inner.type === "number") type = inner.type;
  if (inner.type === "array") type = "list";
  const choices = inner.type === "picklist" ? { choices: (inner.options ?? []).map(String) } : {};
  const help = steps.find((step) => step.description)?.description ?? "";
  return { key, type, help, required: schema.wrapped === undefined, ...choices };
}

/** The usual command: flags from the operation's schema, its result as JSON or rendered, its outcome as the exit code. */
export function operationCommand<O extends Operation>(operation: O, spec: CommandSpec<O>): Command {
  const { positionals = [], hidden = [], extraFlags = [] } = spec;
  const fields = Object.entries(operation.input.entries).map(([key, schema]) => parameterOf(key, schema));
  const notFlags: string[] = [...positionals, ...hidden, ...extraFlags.map(({ key }) => key)];
  return {
    name: spec.name ?? operation.id.replaceAll(".", " "),
    summary: operation.summary,
    authority: operation.authority,
    example: spec.example,
    takesGateway: true,
    positionals: positionals.flatMap((key) => fields.filter((field) => field.key === key)),
    flags: [...fields.filter(({ key }) => !notFlags.includes(key)), ...extraFlags],
    async run(cli, args): Promise<number> {
      const input = (spec.prepare ? await spec.prepare(args, cli) : args) as RequestOf<O>;
      const absent = fields.find(({ key, required }) => required && (input as Arguments)[key] === undefined);
      if (absent) throw usageError(msg`--${flagName(absent.key)} is required.`, msg`For example: skillmoat ${spec.example}`);
      const result = await cli.invoke(operation, input);
      if (cli.json) cli.printJson(result);
      else await spec.render(result, await cli.screen(), { input, cli });
      return EXIT_CODES[outcomeOf(operation, result)];
    },
  };
}

export function placeholderOf({ key }: Flag): string {
  return flagName(key).replaceAll("-", "_").toUpperCase();
}

export function parseFor(command: Command, words: readonly string[], helpHint: Text): ParsedArguments {
  const known = [...GLOBAL_FLAGS, ...command.flags];
  const parsed = parseArguments(words, known, helpHint);
  if (!command.listsHosts?.(parsed)) return parsed;
  const withHostList = known.map((flag) => ({ ...flag, variadic: flag.key === "allowHost" }));
  return parseArguments(words, withHostList, helpHint);
}

export function bindPositionals(command: Command, { operands, afterDashes }: ParsedArguments): Arguments {
  const hint = msg`For example: skillmoat ${command.example}`;
  const args: Arguments = {};
  const queue = [...operands, ...afterDashes];
  for (const parameter of command.positionals) {
    if (queue.length > 0) args[parameter.key] = parameter.type === "list" ? queue.splice(0) : queue.shift();
    else if (parameter.required) throw usageError(msg`${command.name} needs ${placeholderOf(parameter)}.`, hint);
  }
  if (queue.length > 0 && command.readsSecret) {
    throw usageError(
      msg`${command.name} takes no secret as an argument, which shell history would keep.`,
      "Type it at the prompt, or pipe it in.",
    );
  }
  if (queue.length > 0)
    throw usageError(msg`${command.name} did not expect "${queue[0]}".`, msg`Quote a value that has spaces. ${hint}`);
  return args;
}
