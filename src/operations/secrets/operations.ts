import * as v from "valibot";
import { MAX_SECRET_LENGTH } from "../../guard/secrets/stored.js";
import { defineOperation, described, flag, type Handler, ShortText } from "../operation.js";

const Name = described("A skill, for its key; or an id such as GITHUB_TOKEN, for a SecretRef with source store", ShortText);
// Each check has its own message, since the default ones quote the value.
const Value = v.pipe(
  v.string("must be text"),
  v.regex(/\S/, "must not be blank"),
  v.maxLength(MAX_SECRET_LENGTH, `must have at most ${MAX_SECRET_LENGTH} characters`),
  v.regex(/^[^\0]*$/, "must not hold a NUL character"),
);

export const secretsSet = defineOperation({
  id: "secrets.set",
  authority: "grant",
  summary: "Store a secret, read from a prompt or stdin",
  input: v.strictObject({ name: Name, value: Value }),
  output: v.object({ id: v.string(), skill: v.optional(v.string()), variable: v.optional(v.string()) }),
  load: async (checked): Promise<Handler> => checked((await import("./stored.js")).setSecret),
});

export const secretsList = defineOperation({
  id: "secrets.list",
  authority: "read",
  summary: "List stored secrets and skill grants, without values",
  input: v.strictObject({}),
  output: v.object({
    secrets: v.array(v.object({ id: v.string(), updatedAt: v.string(), usedBy: v.array(v.string()) })),
    grants: v.array(
      v.object({
        skill: v.string(),
        folder: v.string(),
        network: v.boolean(),
        variables: v.array(v.string()),
        grantedAt: v.string(),
      }),
    ),
  }),
  load: async (checked): Promise<Handler> => checked((await import("./stored.js")).listSecrets),
});

export const secretsUnset = defineOperation({
  id: "secrets.unset",
  authority: "grant",
  summary: "Delete a stored secret",
  input: v.strictObject({ name: Name }),
  output: v.object({ id: v.string(), removed: v.boolean() }),
  load: async (checked): Promise<Handler> => checked((await import("./stored.js")).unsetSecret),
});

export const skillsGrant = defineOperation({
  id: "skills.grant",
  authority: "grant",
  summary: "Let a skill have the network and its key inside the sandbox",
  input: v.strictObject({
    name: described("The skill", ShortText),
    hostOnly: flag("Only confirm that this copy may have the key and auto-allow on the host"),
    revoke: flag("Take the grant back"),
  }),
  output: v.object({
    name: v.string(),
    path: v.optional(v.string()),
    granted: v.boolean(),
    network: v.boolean(),
    variables: v.array(v.string()),
  }),
  load: async (checked): Promise<Handler> => checked((await import("./grant.js")).grantSkill),
});
