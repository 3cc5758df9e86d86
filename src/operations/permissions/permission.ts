import type { Message } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import type { KindName } from "../../guard/approvals/requests.js";

/** One standing permission. */
export interface Permission {
  /** From `permissionId`. The code that relies on the permission gives the same id to `notePermissionUse`. */
  id: string;
  kind: string;
  /** Null where it holds for every agent. */
  agent: string | null;
  skill: string | null;
  /** What it allows, as a sentence. */
  message: Message;
  /** The kind of request whose `allow-always` gives such a permission. */
  requestKind?: KindName;
  revoke(): unknown;
}

/** Lists the permissions that are kept in one place. */
export type PermissionSource = (context: Context) => Permission[] | Promise<Permission[]>;
