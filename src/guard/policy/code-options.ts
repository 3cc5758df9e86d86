// Everyday tools that run code or a command which is given in their arguments.
import { ownValue } from "../../core/base/records.js";
import type { Argument } from "./analysis.js";
import type { OptionSyntax } from "./options.js";
import { readMixedOptions, readOptions } from "./options.js";

const SED: OptionSyntax = { flags: "-n -E -r -s -u -z --quiet --silent --regexp-extended --version", valued: "-e --expression" };
const SED_ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\[]|\\.)*/)`;
const SED_SUBSTITUTE = String.raw`s([/|#,@])(?:(?!\1)[^\\[]|\\.|\[(?:(?!\1)[^\]\\[])+\])*\1(?:(?!\1)[^\\]|\\.)*\1[gipI\d]*`;
const PLAIN_SED = new RegExp(`^(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)?!?(?:[pdq=]|${SED_SUBSTITUTE})$`);

function sedRunsCode(args: readonly Argument[]): boolean {
  const inPlace = ({ value }: Argument): boolean => value === "-i" || value === "--in-place";
  const read = readMixedOptions(
    args.filter((argument) => !inPlace(argument)),
    SED,
  );
  if (read === undefined) return true;
  const given = read.options.flatMap((option) => option.value ?? []);
  const scripts = given.length > 0 ? given : read.operands.slice(0, 1).map((operand) => operand.value ?? "e");
  return scripts.some((script) => script.split(/[;\n]/).some((part) => part.length > 500 || !PLAIN_SED.test(part.trim())));
}

function awkRunsCode(args: readonly Argument[]): boolean {
  const read = readOptions(args, { flags: "--version", valued: "-F -v" });
  return (
    read === undefined ||
    read.operands.slice(0, 1).some(({ value }) => value === undefined || /system|getline|[|@]|\\\n|>(?!=| ?\d)/.test(value))
  );
}

/** Each pattern also matches the option bundled with others, and abbreviated as far as the tool allows. */
const COMMAND_OPTIONS: Record<string, RegExp> = {
  make: /^(-[a-zA-Z]*(E|f-$|f\/(dev|proc)\/)|--ev|--(f|mak)[a-z]*=(-$|\/(dev|proc)\/)|-$|\/(dev|proc)\/)|^[^-].*=/s,
  tar: /^(--(to-c|checkpoint-|use|rs|rm|inf|new-)|-[a-zA-Z]*[IF])/,
  cpio: /^--rs/,
  rsync: /^(--rs|-[a-zA-Z0-9]*e)/,
  ssh: /(proxy|local|knownhosts)command|(pkcs11|securitykey)provider|xauthlocation/i,
  sort: /^--co/,
  split: /^--f/,
  install: /^--strip-/,
  diff3: /^--d/,
  sdiff: /^--d/,
  rg: /^--(pre|hostname-bin)(=|$)/,
  ag: /^--pag/,
  bat: /^--pager/,
  fd: /^(--exec|-[a-zA-Z0-9]*[xX])/,
  zip: /^(-[a-zA-Z0-9]*TT|--unz)/,
  man: /^(-[a-zA-Z]*[PHC]|--(pag|ht|con))/,
  wget: /^(--use-a|--exe|-[a-zA-Z]*e)/,
  vim: /^(\+|--cmd|-[a-zA-Z]*[cSsu])/,
  sqlite3: /(^|\n)\s*\.(sh|sy|lo|once|out|rea|imp|exc)|^--?(cmd|init)$|(load_extension|edit)\s*\(/i,
  gcc: /^(-wrapper|-fplugin|-specs|-B|@)/,
  go: /^--?(exec|toolexec|vettool)|extld/,
  cargo: /^--config/,
  npx: /^(-[a-z]*c|--call|--script-s|--node-o)/,
  npm: /^(-c|--call|--script-s|--node-o|--git=|--git$)/,
};
/** Options that read a config file, which can name a command, or that start a program of the caller's choice. */
const SSH_LETTERS = /^-[a-zA-Z0-9]*[FI]/;
const COPY_LETTERS = /^-[a-zA-Z0-9]*[SDb]/;
const OTHER_NAMES: Record<string, string> = {
  ...{ gtar: "tar", bsdtar: "tar", gmake: "make", gsort: "sort", gsplit: "split", fdfind: "fd", batcat: "bat" },
  ...{ scp: "ssh", sftp: "ssh", vi: "vim", nvim: "vim", ex: "vim", cc: "gcc", "g++": "gcc", clang: "gcc" },
};

const GIT_TRANSFER = /^(--(up|exe|rece|conf|te)|-[a-zA-Z]*[uc]|ext::)/;
/** By subcommand. Other subcommands run no code from their arguments. */
const GIT_OPTIONS: Record<string, RegExp> = {
  clone: GIT_TRANSFER,
  "ls-remote": GIT_TRANSFER,
  ...Object.fromEntries(
    ["fetch", "pull", "push", "archive", "fetch-pack", "send-pack", "remote"].map((name) => [name, /^(--(upl|exe|rece)|ext::)/]),
  ),
  init: /^--t/,
  rebase: /^(--ex|-[a-zA-Z]*x)/,
  grep: /^(--op|-[a-zA-Z]*O)/,
  difftool: /^(--ex|-[a-zA-Z]*x)/,
  bisect: /^(run|visualize|view)$/,
  submodule: /^(foreach$|ext::)/,
  config:
    /^(alias|filter|difftool|mergetool|pager|credential|include(if)?|protocol)\.|\.(pager|editor|fsmonitor|hookspath|\w*(command|cmd)|askpass|program|external|textconv|driver|uploadpack|receivepack|gitproxy|update)$|^(-e|--edit|edit)$/i,
  ...Object.fromEntries(
    ["filter-branch", "send-email", "instaweb", "daemon", "for-each-repo", "merge-index", "web--browse"].map((name) => [
      name,
      /^/,
    ]),
  ),
};

/** The arguments after git's global options. `-c` is not accepted by default, since it can set pagers, aliases and hooks. */
export function gitOperands(args: readonly Argument[], moreValued = ""): readonly Argument[] | undefined {
  const flags =
    "-p -P -v -h --paginate --no-pager --bare --version --help --no-optional-locks --literal-pathspecs --no-replace-objects";
  return readOptions(args, { flags, valued: `-C --git-dir --work-tree --namespace ${moreValued}` })?.operands;
}

/** Whether an argument that is built at run time could start with a dash, as a file's name can. */
function mayBeOption({ value, pieces = [], splits }: Argument): boolean {
  if (value !== undefined) return false;
  const [first] = pieces;
  const startsPlainly =
    first !== undefined && "patterns" in first && first.patterns.every((pattern) => /^[^-*?+@]/.test(pattern));
  return !startsPlainly || (splits && pieces.some((piece) => !("patterns" in piece)));
}

function hasOption(args: readonly Argument[], option: RegExp, takesOperandsAsCode: boolean): boolean {
  // No option follows `--`, unless the `--` is itself the value of the option before it.
  const end = args.findIndex(({ value }, at) => value === "--" && !/^-/.test(args[at - 1]?.value ?? (at === 0 ? "" : "-")));
  return args.some((argument, at) => {
    if (argument.value !== undefined) return option.test(argument.value);
    return takesOperandsAsCode || ((end < 0 || at < end) && mayBeOption(argument));
  });
}

function gitRunsCode(args: readonly Argument[]): boolean {
  const [subcommand, ...rest] = gitOperands(args) ?? [{ source: "", value: undefined, splits: true }];
  if (subcommand === undefined) return false;
  const name = subcommand.value;
  if (name === undefined) return true;
  const option = ownValue(GIT_OPTIONS, name);
  const onlyReads =
    name === "config" &&
    (/^(--get|--list|-l$|get$|list$)/.test(rest[0]?.value ?? "") || (rest.length === 1 && /^\w+\./.test(rest[0]?.value ?? "")));
  return option !== undefined && !onlyReads && hasOption(rest, option, ["config", "bisect", "submodule"].includes(name));
}

/** Whether a tool that is not a general interpreter is, or may be, handed code or a command in its arguments. */
export function carriesCode(name: string, args: readonly Argument[]): boolean {
  if (/^g?sed$/.test(name)) return sedRunsCode(args);
  if (/^[gmn]?awk$/.test(name)) return awkRunsCode(args);
  if (name === "git") return gitRunsCode(args);
  const tool = ownValue(OTHER_NAMES, name) ?? name;
  const option = ownValue(COMMAND_OPTIONS, tool);
  if (option === undefined) return false;
  const [first] = args;
  // Tar's first word is a bundle of options even without a dash.
  if (tool === "tar" && first !== undefined && /^[a-zA-Z]*[IF]/.test(first.value ?? "I")) return true;
  if (tool === "ssh" && hasOption(args, SSH_LETTERS, false)) return true;
  if (tool === "ssh" && name !== "ssh" && hasOption(args, COPY_LETTERS, false)) return true;
  return hasOption(args, option, tool === "make" || tool === "sqlite3");
}
