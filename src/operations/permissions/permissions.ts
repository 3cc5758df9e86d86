import { invalid } from "../../core/base/errors.js";
import { english, msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { withdrawLastingAnswers } from "../../guard/approvals/requests.js";
import { appendEvent } from "../../guard/audit/events.js";
import { forgetPermissionUse, lastUseOf } from "../../guard/audit/permission-use.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import type { InputOf, ResultOf } from "../operation.js";
import { draftFolders, trustedFolders } from "./folders.js";
import { allowedHosts } from "./hosts.js";
import type { permissionsList, permissionsRevoke } from "./operations.js";
import type { Permission, PermissionSource } from "./permission.js";
import { allowlistRules } from "./rules.js";
import { autoApplies, skillGrants, skillPaths, waivers } from "./skills.js";

/** In the order that they are listed. */
const SOURCES: PermissionSource[] = [
  allowlistRules,
  draftFolders,
  skillPaths,
  skillGrants,
  allowedHosts,
  autoApplies,
  trustedFolders,
  waivers,
];

type Listed = ResultOf<typeof permissionsList>["permissions"][number];

async function allPermissions(context: Context): Promise<Permission[]> {
  const found = await Promise.all(SOURCES.map((source) => source(context)));
  // Deduplicate by id, since a hand-written file can list a permission twice.
  return [...new Map(found.flat().map((permission) => [permission.id, permission])).values()];
}

function listed(context: Context, { id, kind, agent, skill, message }: Permission): Listed {
  return { id, kind, agent, skill, summary: english(message), message, lastUsedAt: lastUseOf(context, id) };
}

export async function listPermissions(context: Context): Promise<ResultOf<typeof permissionsList>> {
  const permissions = (await allPermissions(context)).map((permission) => listed(context, permission));
  return redactorFor(context).value({ permissions });
}

export async function revokePermission(
  context: Context,
  { id }: InputOf<typeof permissionsRevoke>,
): Promise<ResultOf<typeof permissionsRevoke>> {
  const permission = (await allPermissions(context)).find((candidate) => candidate.id === id);
  if (permission === undefined) {
    throw invalid(
      "permission_not_found",
      msg`There is no permission ${id}.`,
      "`skillmoat permissions list` shows those that stand.",
    );
  }
  const revoked = redactorFor(context).value(listed(context, permission));
  const { kind, agent, skill, requestKind } = permission;
  if (requestKind !== undefined) withdrawLastingAnswers(context.store, requestKind, agent);
  await permission.revoke();
  forgetPermissionUse(context, id);
  appendEvent(context, {
    action: "permission.revoke",
    outcome: "done",
    subject: revoked.summary,
    skill: skill ?? undefined,
    details: { id, kind, agent },
  });
  return { revoked };
}
