import { ownValue } from "../../core/base/records.js";
import { type Invocation, isBareName } from "./analysis.js";
import { runsOtherCode } from "./interpreters.js";
import { type OptionSyntax, readMixedOptions } from "./options.js";

export const DEFAULT_SAFE_BINS = ["cut", "uniq", "head", "tail", "tr", "wc"];

/** An entry of `tools.exec.safeBinProfiles`. */
export interface SafeBinProfile {
  minPositional?: number | undefined;
  maxPositional?: number | undefined;
  allowedValueFlags?: readonly string[] | undefined;
  deniedFlags?: readonly string[] | undefined;
}

export interface SafeBins {
  names: readonly string[];
  profiles: Readonly<Record<string, SafeBinProfile>>;
}

type Profile = OptionSyntax & SafeBinProfile;

const DIGITS = "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9";
const HEAD: Profile = {
  flags: `${DIGITS} -q -v -z --quiet --silent --verbose --zero-terminated`,
  valued: "-n -c --lines --bytes",
};

/** Only options that keep a filter reading its standard input are listed. With any other option, the call is not safe. */
const PROFILES: Record<string, Profile> = {
  head: HEAD,
  tail: HEAD,
  cut: {
    flags: "-n -s -z --complement --only-delimited --zero-terminated",
    valued: "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter",
  },
  uniq: {
    flags: "-c -d -D -i -u -z --count --repeated --ignore-case --unique --zero-terminated",
    valued: "-f -s -w --skip-fields --skip-chars --check-chars",
  },
  tr: { flags: "-c -C -d -s -t --complement --delete --squeeze-repeats --truncate-set1", minPositional: 1, maxPositional: 2 },
  wc: { flags: "-c -l -L -m -w --bytes --chars --lines --max-line-length --words" },
  grep: {
    flags: "-a -c -E -F -G -h -i -n -o -P -q -s -v -w -x --count --extended-regexp --fixed-strings --ignore-case --invert-match",
    valued: "-e -m -A -B -C --regexp --max-count --after-context --before-context --context",
  },
  sort: {
    flags: "-b -d -f -g -h -M -n -r -s -u -V -z --numeric-sort --reverse --unique --ignore-case --stable",
    valued: "-k -t --key --field-separator",
  },
};

/** Why a name in `safeBins` has no effect, if so. */
export function safeBinProblem(name: string, { profiles }: SafeBins): string | undefined {
  if (name === "jq" || runsOtherCode(name)) return "it can run code or read files, so it is never a safe bin";
  return (ownValue(PROFILES, name) ?? ownValue(profiles, name)) ? undefined : "it has no entry in tools.exec.safeBinProfiles";
}

/** Whether an invocation is a system filter that can only read its standard input. */
export function isSafeBinCall({ name, args, program }: Invocation, safeBins: SafeBins): boolean {
  if (!isBareName(name) || !program?.system || !safeBins.names.includes(name) || safeBinProblem(name, safeBins)) return false;
  const custom = ownValue(safeBins.profiles, name);
  const profile: Profile = { ...ownValue(PROFILES, name), ...custom };
  const valued = custom?.allowedValueFlags?.join(" ") ?? profile.valued ?? "";
  const read = readMixedOptions(args, { flags: profile.flags ?? "", valued });
  if (read === undefined || read.options.some((option) => profile.deniedFlags?.includes(option.name))) return false;
  const operands = read.operands.filter((operand) => operand.value !== "-" || name === "tr");
  if (operands.length < (profile.minPositional ?? 0) || operands.length > (profile.maxPositional ?? 0)) return false;
  // What a custom program does with a word is unknown, so nothing that looks like a path is let through.
  const words = custom ? [...operands, ...read.options].map((item) => item.value ?? "") : [];
  return operands.every((operand) => operand.value !== undefined) && !words.some((word) => /[\\/]|^[~.]/.test(word));
}
