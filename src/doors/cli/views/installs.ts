import { dirname } from "node:path";
import { asMessage, joined, type MessageValue, msg, quantity } from "../../../core/base/message.js";
import type { skillsInstall, skillsUninstall } from "../../../operations/install/operations.js";
import type { ResultOf } from "../../../operations/operation.js";
import { type PackageSpecs, packageFlags } from "../../../skills/format/package-specs.js";
import { type PlannedPackage, ROLE_NOTES } from "../../../supply/environments/plan.js";
import type { Cli } from "../cli.js";
import type { Screen } from "../screen.js";
import { badge } from "./badge.js";
import { showSuggestion } from "./skills.js";

type InstallResult = ResultOf<typeof skillsInstall>["skills"][number];

const MAX_IN_FULL = 3;

function showInstallResult(installResult: InstallResult, screen: Screen): void {
  const {
    name,
    version,
    status,
    verdict,
    error,
    warnings = [],
    omitted = [],
    requirements = [],
    environment,
    setup,
  } = installResult;
  const scanned = verdict ? [" (", badge(verdict), ")"] : [];
  screen.line(badge(status), ` ${name}${version ? ` ${version}` : ""} ${screen.path(installResult.path)}`, ...scanned);
  if (error) {
    const { message, hint } = error.texts ?? error;
    screen.line("  ", message);
    screen.line("  ", hint);
    return;
  }
  if (status === "unchanged" && !verdict) for (const text of warnings) screen.line("  ", asMessage(text));
  for (const text of omitted) screen.line({ text: msg`  incomplete: `, style: "yellow" }, text);
  if (status === "installed" && requirements.length > 0)
    screen.line(msg`  See whether it is ready: `, screen.command("skills", "check"));
  if (environment === "missing") screen.line(msg`  Its packages are missing. Install them with ${setup}.`);
  else if (setup && status === "installed")
    screen.line(msg`  It mentions packages that it does not declare. If you need them: ${setup}`);
  if (installResult.suggestion && status === "installed") showSuggestion(installResult.suggestion, screen);
}

/** The summary for many skills at once. Only those that failed, or arrived with parts missing, are shown in full. */
function showSummary(skills: InstallResult[], screen: Screen): void {
  const having = (test: (installResult: InstallResult) => unknown): MessageValue[] => skills.filter(test).map(({ name }) => name);
  const needsLook = ({ error, omitted = [] }: InstallResult): boolean => error !== undefined || omitted.length > 0;
  for (const status of new Set(skills.map((each) => each.status))) {
    const names = having((each) => each.status === status && !needsLook(each));
    if (names.length > 0) screen.line(badge(status), msg` ${quantity(names.length, "skill")}: ${joined(names)}`);
  }
  for (const installResult of skills.filter(needsLook)) showInstallResult(installResult, screen);
  const folders = new Set(skills.filter(({ status }) => status === "installed").map(({ path }) => dirname(path)));
  if (folders.size > 0) screen.line(msg`They are in ${joined([...folders])}.`);
  const withPackages = having(({ setup, status }) => setup && status !== "unchanged");
  if (withPackages.length > 0) {
    screen.line(msg`These need or mention packages: ${joined(withPackages)}`);
    screen.line("  ", screen.command("skills", "deps", "NAME"));
  }
  const withHosts = having(({ suggestion, status }) => suggestion && status === "installed");
  if (withHosts.length > 0) {
    screen.line(msg`These mention keys or hosts, and have been given none: ${joined(withHosts)}`);
    screen.line("  ", screen.command("secrets", "set", "NAME", "--allow-host", "HOST"));
  }
}

export function showInstallResults({ skills }: ResultOf<typeof skillsInstall>, screen: Screen): void {
  if (skills.length === 0) screen.line(msg`No installed skill is recorded here.`);
  else if (skills.length > MAX_IN_FULL && screen.isTerminal) showSummary(skills, screen);
  else for (const installResult of skills) showInstallResult(installResult, screen);
}

export function showRemoved({ name, path }: ResultOf<typeof skillsUninstall>, screen: Screen, cli: Cli): void {
  screen.line(
    msg`Removed ${screen.path(path)}. To bring it back: `,
    screen.command("skills", "rollback", name, ...cli.globalWords),
  );
}

interface Shown {
  status: string;
  packages: PlannedPackage[];
  approvalId: string | null;
  error?: { message: string; hint: string } | undefined;
}

export function showEnvironment(name: string, { status, packages, approvalId, error }: Shown, screen: Screen): void {
  const count = packages.length > 0 ? msg`, ${quantity(packages.length, "package")}` : "";
  screen.line(badge(status), msg` the environment of ${name}${count}`);
  if (error) screen.paragraphs(msg`  ${asMessage(error.message)}\n  ${asMessage(error.hint)}`);
  else if (status === "skipped") screen.line(msg`  No skill loads from its folder.`);
  else if (status === "missing") screen.line(msg`  To build it: `, screen.command("skills", "deps", name, "--environment"));
  else if (status !== "unchanged")
    screen.table(
      packages.map((each) => [each.manager, each.name, each.version, each.role ? asMessage(ROLE_NOTES[each.role]) : ""]),
      { indent: 2, keepWhole: true },
    );
  if (status === "needs_approval")
    screen.line(msg`  Allow it, then run this again: `, screen.command("approvals", "resolve", `${approvalId}`, "allow-once"));
}

export function showSuggestedPackages(name: string, specs: PackageSpecs, screen: Screen): void {
  const flags = packageFlags(specs);
  if (flags.length > 0)
    screen.line(msg`It also mentions these. Add those that you need: `, screen.command("skills", "deps", name, ...flags));
}
