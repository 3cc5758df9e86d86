import { ownValue } from "../../core/base/records.js";
import { type Argument, literal } from "./analysis.js";
import { type OptionSyntax, readOptions } from "./options.js";

/** What a program that starts other programs would start. */
export interface Launch {
  commands: (readonly Argument[])[];
  variables?: { name: string; value: string }[];
  /** Whether the launcher does more than start the commands, and so needs an allowlist rule of its own. */
  acts?: boolean;
  /** Whether the commands start in an unknown folder. */
  elsewhere?: boolean;
  /** Why `commands` may not be what actually runs. */
  doubt?: string;
}

interface Prefix extends OptionSyntax {
  /** Operands before the command, such as the duration of `timeout`. */
  skip?: number;
  acts?: boolean;
}

const PREFIXES: Record<string, Prefix> = {
  nice: { flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", valued: "-n --adjustment" },
  nohup: {},
  setsid: { flags: "-c -f -w --ctty --fork --wait", acts: true },
  stdbuf: { valued: "-i -o -e --input --output --error" },
  time: { flags: "-p -v --portability --verbose", valued: "-f --format" },
  timeout: { flags: "-v --foreground --preserve-status --verbose", valued: "-k -s --kill-after --signal", skip: 1 },
  flock: { flags: "-e -n -o -s -x -F --exclusive --nonblock --shared", valued: "-w -E --timeout --wait", skip: 1, acts: true },
  ionice: { flags: "-t", valued: "-c -n --class --classdata" },
  taskset: { flags: "-c --cpu-list", skip: 1 },
  caffeinate: { flags: "-d -i -m -s -u", valued: "-t" },
  busybox: {},
  toybox: {},
  sudo: { flags: "-E -H -n -S --non-interactive", valued: "-g -u --group --user", acts: true },
  doas: { flags: "-n", valued: "-u", acts: true },
};

/** Programs that start other programs in ways that the analysis does not follow. */
const OPAQUE = new Set(
  "su runuser pkexec chroot nsenter unshare setpriv prlimit chrt watch parallel script strace ltrace gdb systemd-run at batch wsl runas forfiles conhost schtasks".split(
    " ",
  ),
);

const UNREADABLE: Launch = { commands: [], acts: true, doubt: "starts a program that can't be told from its arguments" };
const UNKNOWN_ARGUMENTS: Argument = { source: "…", value: undefined, splits: true };

export function isLauncher(name: string): boolean {
  return name === "env" || name === "xargs" || OPAQUE.has(name) || ownValue(PREFIXES, name) !== undefined;
}

/** Undefined if the program starts no other program with these arguments. */
export function launchOf(name: string, args: readonly Argument[]): Launch | undefined {
  if (name === "find") return findLaunch(args);
  if (!isLauncher(name) || (args.length === 1 && /^--(help|version)$/.test(args[0]?.value ?? ""))) return undefined;
  if (name === "env") return envLaunch(args);
  if (name === "xargs") return xargsLaunch(args);
  const prefix = ownValue(PREFIXES, name);
  const operands = prefix && readOptions(args, prefix)?.operands;
  if (!prefix || !operands || operands.slice(0, prefix.skip ?? 0).some((operand) => operand.value === undefined))
    return UNREADABLE;
  const command = operands.slice(prefix.skip ?? 0);
  if (command[0]?.value?.startsWith("-")) return UNREADABLE;
  return command.length === 0 ? undefined : { commands: [command], acts: prefix.acts ?? false };
}

function envLaunch(args: readonly Argument[]): Launch | undefined {
  const read = readOptions(args, { flags: "-i -0 --ignore-environment --null", valued: "-u -C --unset --chdir" });
  if (read === undefined || read.operands[0]?.value === "-") return UNREADABLE;
  const start = read.operands.findIndex(({ value }) => !value?.includes("="));
  if (start < 0) return undefined;
  const variables = read.operands.slice(0, start).map(({ value = "" }) => {
    const equals = value.indexOf("=");
    return { name: value.slice(0, equals), value: value.slice(equals + 1) };
  });
  const launch = { commands: [read.operands.slice(start)], variables };
  return read.options.length === 0 ? launch : { ...launch, elsewhere: true, doubt: "changes where the program is looked for" };
}

function xargsLaunch(args: readonly Argument[]): Launch {
  const read = readOptions(args, {
    flags: "-0 -r -t -x --null --no-run-if-empty --verbose --exit",
    valued: "-d -E -I -L -n -P -s --delimiter --max-args --max-procs --max-chars",
  });
  if (read === undefined) return UNREADABLE;
  const marks = read.options.flatMap((option) => (option.name === "-I" ? (option.value ?? []) : []));
  const command = read.operands.length > 0 ? read.operands : [literal("echo")];
  return { commands: [[...command.map((argument) => filledIn(argument, marks)), UNKNOWN_ARGUMENTS]] };
}

function findLaunch(args: readonly Argument[]): Launch | undefined {
  // An expansion could supply `-exec` itself.
  if (args.some((argument) => argument.value === undefined)) return UNREADABLE;
  const launch: Launch = { commands: [], acts: true };
  const found = foundFiles(args);
  for (let at = 0; at < args.length; at++) {
    const action = args[at]?.value ?? "";
    if (!/^-(exec|ok)(dir)?$/.test(action)) continue;
    const start = at + 1;
    const ends = (): boolean => args[at]?.value === ";" || (args[at]?.value === "+" && args[at - 1]?.value === "{}");
    while (at < args.length && !ends()) at++;
    const command = args.slice(start, at);
    // `-name -exec -exec …`: the first one is a test's operand, and the real action hides in what looks like its command.
    if (command.some(({ value = "" }) => /^-(exec|ok)(dir)?$/.test(value))) return UNREADABLE;
    launch.commands.push(command.map((argument) => (argument.value === "{}" ? found : filledIn(argument, ["{}"]))));
    launch.elsewhere ||= action.endsWith("dir");
  }
  return launch.commands.length > 0 ? launch : undefined;
}

/** What `{}` stands for: anything below the folders that are searched, unless links are followed. */
function foundFiles(args: readonly Argument[]): Argument {
  const values = args.map(({ value = "" }) => value);
  const end = values.findIndex((value) => /^[-(!]/.test(value));
  const leaves = values.some((value) => /^-(H|L|P|D|O\d|follow|files0-from)$/.test(value));
  const patterns = (end > 0 ? values.slice(0, end) : ["."]).map((folder) => `${folder}/**`);
  return { source: "{}", value: undefined, splits: true, pieces: leaves ? undefined : [{ patterns }] };
}

function filledIn(argument: Argument, marks: readonly string[]): Argument {
  return marks.some((mark) => argument.value?.includes(mark))
    ? { source: argument.source, value: undefined, splits: true }
    : argument;
}
