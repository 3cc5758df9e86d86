import { isSamePath } from "../../core/base/paths.js";
import type { Argument } from "./analysis.js";
import { baseName, type Invocation, type SystemView } from "./analysis.js";
import type { PolicyContext } from "./rules.js";

const PACKAGE_RUNNERS = /^(npx|npm|pnpm|pnpx|yarn|bun|bunx)$/;

/** With these flags, even a read-only command could act as someone else, or send a token or files elsewhere. */
const REDIRECTING_FLAG = /^--(agent|session|workspace|gateway|registry|upload|virustotal|review)(=|$)/;

/** The arguments with which an invocation runs skillmoat itself, if it does. */
function ownArguments(
  { name, args, program, script }: Invocation,
  ownFiles: readonly string[],
  systemView: SystemView,
): readonly Argument[] | undefined {
  const isOwn = (file: string | undefined): boolean =>
    file !== undefined &&
    (ownFiles.some((own) => isSamePath(own, file)) || /^skillmoat(@|$)/.test(baseName(file, systemView.platform)));
  if (isOwn(name) || isOwn(program?.realPath)) return args;
  if (isOwn(script?.realPath)) return script?.args;
  const viaRunner = PACKAGE_RUNNERS.test(baseName(name, systemView.platform)) ? args.findIndex(({ value }) => isOwn(value)) : -1;
  return viaRunner < 0 ? undefined : args.slice(viaRunner + 1);
}

/**
 * How an invocation uses skillmoat, if it does. The child would act as the operator, so a rule that admits `skillmoat` or `node`
 * would let a command approve its own requests.
 */
export async function useOfSkillmoat(
  invocation: Invocation,
  { ownFiles, onlyReads, systemView }: PolicyContext,
): Promise<"reads" | "doubtful" | "controls" | undefined> {
  const own = ownArguments(invocation, ownFiles, systemView);
  if (own === undefined) return undefined;
  if (own[0]?.value === "help") return "reads";
  const words = own.map(({ value }) => value ?? "?").filter((word) => word !== "--json");
  if (/^(|--help|-h|--version)$/.test(words.join("\n"))) return "reads";
  if (!(await onlyReads?.(words))) return "controls";
  return own.some(({ value }) => value === undefined || REDIRECTING_FLAG.test(value)) ? "doubtful" : "reads";
}
