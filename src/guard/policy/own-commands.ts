import { baseName, type Invocation, type Machine } from "./analysis.js";

const READS =
  /^(scan|doctor|help|skills? (list|info|check|prompt|read|match|lint|search|verify)|runs (list|show)|audit \w+|sandbox (explain|list)|approvals (list|check)|sessions (list|show))( |$)/;
const PACKAGE_RUNNERS = /^(npx|npm|pnpm|pnpx|yarn|bun|bunx)$/;

/**
 * Whether an invocation runs skillmoat itself for more than reading. The child would act as the operator, so a rule
 * that admits `skillmoat` or `node` would let a command approve its own requests.
 */
export function controlsSkillmoat(
  { name, args, program, script }: Invocation,
  ownFiles: readonly string[],
  machine: Machine,
): boolean {
  const isOwn = (file: string | undefined): boolean =>
    file !== undefined && (ownFiles.includes(file) || /^skillmoat(@|$)/.test(baseName(file, machine.platform)));
  const viaRunner = PACKAGE_RUNNERS.test(baseName(name, machine.platform)) ? args.findIndex(({ value }) => isOwn(value)) : -1;
  const direct = isOwn(name) || isOwn(program?.realPath) ? args : isOwn(script?.realPath) ? script?.args : undefined;
  const own = direct ?? (viaRunner < 0 ? undefined : args.slice(viaRunner + 1));
  if (own === undefined) return false;
  const words = own
    .map(({ value }) => (value === undefined || value.includes(" ") ? "?" : value))
    .filter((word) => word !== "--json");
  return !(READS.test(words.join(" ")) || /^(|--help|-h|--version)$/.test(words.join(" ")));
}
