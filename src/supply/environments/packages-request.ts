import { counted } from "../../core/base/amounts.js";
import { digestOf } from "../../core/base/digest.js";
import { asMessage, inertLines, type Message, type MessageValue, msg, quantity } from "../../core/base/message.js";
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

/** The digest covers every file's hash, so an approval installs exactly these files, for this skill's folder only. */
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

function describePackages({ agent, details }: ApprovalRequest<PackagesDetails>): Message {
  const { skill, baseDir, packages } = details;
  const added = packages.filter(({ isNew }) => isNew);
  const kept = packages.filter(({ isNew }) => !isNew);
  const noteOn = ({ role }: PlannedPackage): MessageValue => (role ? msg`  (${asMessage(ROLE_NOTES[role])})` : "");
  const lines = [
    msg`Agent ${agent} wants ${quantity(added.length, "package")} in the environment of ${skill} (${baseDir}).`,
    ...added.map((each) => msg`  ${each.manager}  ${packageText(each)}${noteOn(each)}`),
  ];
  if (kept.length > 0) lines.push(msg`  It keeps ${kept.map(packageText).join(", ")}.`);
  lines.push(msg`They will run in this skill's commands, with whatever files, key or network those are given.`);
  return inertLines(lines);
}
