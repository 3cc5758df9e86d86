import { ownValue } from "../../core/base/records.js";
import type { Argument } from "./analysis.js";
import { isLauncher } from "./launchers.js";
import { type OptionSyntax, readOptions } from "./options.js";

export type Dialect = "bash" | "posix" | "foreign";

const SHELLS: Record<string, Dialect> = {
  bash: "bash",
  rbash: "bash",
  sh: "posix",
  dash: "posix",
  ash: "posix",
  ...Object.fromEntries("zsh ksh mksh yash fish csh tcsh nu elvish xonsh".split(" ").map((name) => [name, "foreign" as const])),
};

interface Interpreter extends OptionSyntax {
  /** Options that make the interpreter run a named module or only print a report, so that it needs no script. */
  complete?: RegExp;
  /** Subcommands that take code. Such an interpreter's other subcommands are ordinary arguments. */
  evaluates?: RegExp;
}

const NODE: Interpreter = {
  flags: "--no-warnings --no-deprecation --enable-source-maps --trace-warnings --experimental-strip-types --check -c",
  complete: /^--(test|run)$/,
};
const PYTHON: Interpreter = { flags: "-b -B -E -I -O -P -q -s -S -u", complete: /^-m/ };

/** Options are listed only where they take no code. An unlisted one, such as `-c`, `-e` or `--import`, counts as inline code. */
const INTERPRETERS: Record<string, Interpreter> = {
  python: PYTHON,
  pypy: PYTHON,
  py: PYTHON,
  pyw: PYTHON,
  pythonw: PYTHON,
  node: NODE,
  nodejs: NODE,
  tsx: NODE,
  "ts-node": NODE,
  bun: { evaluates: /^(exec|repl|x)$/ },
  deno: { evaluates: /^(eval|repl)$/ },
  perl: { flags: "-w -W -T" },
  ruby: { flags: "-w" },
  php: { flags: "-f -l" },
  ...Object.fromEntries(
    "lua luajit osascript rscript r julia tclsh expect groovy guile elixir pwsh powershell cmd wscript cscript mshta rundll"
      .split(" ")
      .map((name) => [name, {}]),
  ),
};

/** `python3.12` and `python` are the same kind of program. */
function family(name: string): string {
  let end = name.length;
  while (end > 0 && "0123456789.-".includes(name.charAt(end - 1))) end--;
  return name.slice(0, end).toLowerCase();
}

export function shellDialect(name: string): Dialect | undefined {
  return ownValue(SHELLS, family(name));
}

export function isInterpreter(name: string): boolean {
  return ownValue(INTERPRETERS, family(name)) !== undefined;
}

const CODE_RUNNERS = /^([gmn]?awk|g?sed|g?make|find|npx|bunx|pnpx|uvx|uv|pipx|npm|pnpm|yarn|java|go|dotnet)$/;

/** Whether trusting this name would mean trusting whatever code it is handed. */
export function runsOtherCode(name: string): boolean {
  return shellDialect(name) !== undefined || isInterpreter(name) || isLauncher(name) || CODE_RUNNERS.test(name);
}

/** What an interpreter is asked to run: a script with its arguments, code that is not in a file, or neither. */
export function interpreterInput(name: string, args: readonly Argument[]): readonly Argument[] | "inline" | undefined {
  const interpreter = ownValue(INTERPRETERS, family(name)) ?? {};
  if (args.length === 1 && /^(--version|--help|-V|-h)$/.test(args[0]?.value ?? "")) return undefined;
  if (args.length === 1 && args[0]?.value === "-v" && interpreter !== PYTHON) return undefined;
  const end = args.findIndex((argument) => interpreter.complete?.test(argument.value ?? ""));
  const leading = readOptions(end < 0 ? args : args.slice(0, end), interpreter);
  if (leading === undefined) return "inline";
  if (end >= 0 && leading.operands.length === 0) return takesCodeAsModule(args.slice(end), interpreter) ? "inline" : undefined;
  const operands = args.slice((end < 0 ? args.length : end) - leading.operands.length);
  const script = operands[0]?.value;
  if (script === undefined || isStream(script) || name === "cmd" || name === "powershell") return "inline";
  if (interpreter.evaluates === undefined) return operands;
  const takesCode = ({ value }: Argument): boolean =>
    value === undefined || isStream(value) || /^(-[ep]|--eval|--print)/.test(value);
  if (interpreter.evaluates.test(script) || operands.some(takesCode)) return "inline";
  return script === "run" ? operands.slice(1) : operands;
}

function takesCodeAsModule(args: readonly Argument[], interpreter: Interpreter): boolean {
  if (interpreter !== PYTHON) return args.slice(1).some(({ value }) => value === undefined || value.startsWith("-"));
  const module = args[0]?.value?.slice(2) || args[1]?.value;
  return module === undefined || /^(timeit|code|pdb|asyncio|runpy|cProfile|profile|trace)$/.test(module);
}

/** A script "file" that is really standard input, a descriptor or a URL. */
export function isStream(operand: string): boolean {
  return operand === "-" || /^(\/+(dev|proc)\/|(data|https?):)/.test(operand);
}
