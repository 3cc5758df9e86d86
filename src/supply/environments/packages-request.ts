import { counted } from "../../core/base/counted.js";
import { digestOf } from "../../core/base/digest.js";
import { inertLine } from "../../core/base/inert-text.js";
import type { RequestKind } from "../../guard/approvals/answers.js";
import type { ApprovalRequest, RequestContent } from "../../guard/approvals/requests.js";
import type { Skill } from "../../skills/format/skill.js";
import type { Package } from "../../skills/loading/environments.js";
import { isSamePackage, type Plan, type PlannedPackage, packagesOf, ROLE_NOTES } from "./plan.js";

export interface PackagesDetails {
  skill: string;
  baseDir: string;
  packages: (PlannedPackage & { isNew: boolean })[];
}

export const PACKAGES_REQUEST: RequestKind<PackagesDetails> = { describe: describePackages };

export function packageText({ manager, name, version }: Package): string {
  return `${name}${manager === "pip" ? "==" : "@"}${version}`;
}

/** The digest covers every file's hash, so a yes installs these very files in this skill's folder. */
export function packagesRequest(
  { name, baseDir }: Skill,
  target: string,
  plan: Plan,
  installed: readonly Package[],
): RequestContent<PackagesDetails> {
  const packages = packagesOf(plan).map((each) => ({ ...each, isNew: !installed.some((other) => isSamePackage(each, other)) }));
  const added = packages.filter(({ isNew }) => isNew);
  return {
    kind: "packages",
    digest: digestOf([baseDir, target, packagesOf(plan), plan.python?.digest, plan.node?.tree]),
    summary: `${name} gets ${counted(added.length, "package")}: ${added.map(packageText).join(", ")}`,
    details: { skill: name, baseDir, packages },
  };
}

function describePackages({ agent, details }: ApprovalRequest<PackagesDetails>): string {
  const { skill, baseDir, packages } = details;
  const added = packages.filter(({ isNew }) => isNew);
  const kept = packages.filter(({ isNew }) => !isNew);
  const lines = [
    `Agent ${agent} wants ${counted(added.length, "package")} in the environment of ${skill} (${baseDir}).`,
    ...added.map((each) => `  ${each.manager}  ${packageText(each)}${each.role ? `  (${ROLE_NOTES[each.role]})` : ""}`),
    ...(kept.length > 0 ? [`  It keeps ${kept.map(packageText).join(", ")}.`] : []),
    "They will run in this skill's commands, with whatever files, key or network those are given.",
  ];
  return lines.map(inertLine).join("\n");
}
