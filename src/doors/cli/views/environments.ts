import { asMessage, msg, quantity } from "../../../core/base/message.js";
import type { PackageSpecs } from "../../../skills/format/package-specs.js";
import type { PlannedPackage } from "../../../supply/environments/plan.js";
import { ROLE_NOTES } from "../../../supply/environments/plan.js";
import type { Screen } from "../screen.js";
import { badge } from "./badge.js";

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

export function showSuggestions(name: string, { pip, npm }: PackageSpecs, screen: Screen): void {
  const flags = [...pip.flatMap((spec) => ["--pip", spec]), ...npm.flatMap((spec) => ["--npm", spec])];
  if (flags.length > 0)
    screen.line(msg`It also mentions these. Add those that you need: `, screen.command("skills", "deps", name, ...flags));
}
