import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { hostPermissionId } from "../../guard/network/command-network.js";
import { listAllowedHosts, revokeHost } from "../../guard/secrets/allowed-hosts.js";
import type { Permission } from "./permission.js";

export function allowedHosts({ store }: Context): Permission[] {
  return listAllowedHosts(store).map((allowed) => {
    const { agent, skill, host } = allowed;
    return {
      id: hostPermissionId(allowed),
      kind: "host",
      agent: agent || null,
      skill: skill || null,
      message: skill ? msg`Let ${skill} connect to ${host}` : msg`Let commands that name no skill connect to ${host}`,
      revoke: () => revokeHost(store, allowed),
    };
  });
}
