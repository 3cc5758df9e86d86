import * as v from "valibot";
import { defineOperation, described, MessageSchema, ShortText } from "../operation.js";

const Permission = v.object({
  id: v.string(),
  kind: described("Such as rule, call, folder, host, grant, autoApply, trust or waiver", v.string()),
  agent: described("Null where it holds for every agent", v.nullable(v.string())),
  skill: described("Null where it is not tied to one skill", v.nullable(v.string())),
  summary: v.string(),
  message: described("The summary, for translation", MessageSchema),
  lastUsedAt: described("Null where no use is on record", v.nullable(v.string())),
});

export const permissionsList = defineOperation({
  id: "permissions.list",
  authority: "read",
  summary: "List what is allowed without asking",
  input: v.strictObject({}),
  output: v.object({ permissions: v.array(Permission) }),
});

export const permissionsRevoke = defineOperation({
  id: "permissions.revoke",
  authority: "grant",
  summary: "Take a permission back",
  input: v.strictObject({ id: described("The permission's id", ShortText) }),
  output: v.object({ revoked: Permission }),
});
