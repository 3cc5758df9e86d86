import { joined, msg } from "../../core/base/message.js";
import { ownValue } from "../../core/base/records.js";
import type { Settings } from "../../core/config/settings.js";
import type { Context } from "../../core/context/context.js";
import { editConfig } from "../../core/context/edit-config.js";
import { permissionId } from "../../guard/audit/permission-use.js";
import { listGrants } from "../../guard/secrets/grants.js";
import { listWaivers, removeAllWaivers } from "../../supply/install/waivers.js";
import { grantSkill } from "../secrets/grant.js";
import type { Permission } from "./permission.js";

// Revoking overrides the setting instead of removing it, since OpenClaw's config may hold it too.

export function skillPaths(context: Context): Permission[] {
  return Object.entries(context.config.skills?.entries ?? {}).flatMap(([key, { paths = [] }]) =>
    paths.map((folder) => ({
      id: permissionId("skill path", key, folder),
      kind: "folder",
      agent: null,
      skill: key,
      message: msg`Let ${key} read ${folder}`,
      requestKind: "path",
      revoke: () =>
        editConfig(context, ["skills", "entries", key, "paths"], ({ config }: Settings) =>
          (ownValue(config.skills?.entries, key)?.paths ?? []).filter((other) => other !== folder),
        ),
    })),
  );
}

export function autoApplies(context: Context): Permission[] {
  const entries = Object.entries(context.config.skills?.entries ?? {}).filter(([, entry]) => entry.autoApply === true);
  return entries.map(([key]) => ({
    id: permissionId("autoApply", key),
    kind: "autoApply",
    agent: null,
    skill: key,
    message: msg`Apply the plans of ${key}, unless they are destructive`,
    revoke: () => editConfig(context, ["skills", "entries", key, "autoApply"], false),
  }));
}

export function skillGrants(context: Context): Permission[] {
  return listGrants(context).map(({ skill, network, variables }) => {
    const given = network ? [msg`the whole network`, ...variables] : variables;
    return {
      id: permissionId("grant", skill),
      kind: "grant",
      agent: null,
      skill,
      message: msg`Give ${skill} ${given.length > 0 ? joined(given) : msg`its configured variables`} in the sandbox`,
      revoke: () => grantSkill(context, { name: skill, revoke: true }),
    };
  });
}

export function waivers(context: Context): Permission[] {
  return listWaivers(context).map(({ hash, skill, reason }) => ({
    id: permissionId("waiver", hash),
    kind: "waiver",
    agent: null,
    skill,
    message: msg`Accept the scan findings of ${skill ?? hash}: ${reason}`,
    revoke: () => removeAllWaivers(context, hash),
  }));
}
