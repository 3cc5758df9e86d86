import * as v from "valibot";
import { MAX_SECRET_LENGTH } from "../../guard/secrets/stored.js";
import { HostList } from "../exec/fields.js";
import { defineOperation, described, flag, ShortText, Strings } from "../operation.js";

const Name = described("A skill, for its key; or an id such as GITHUB_TOKEN, for a SecretRef with source store", ShortText);
// Each check has its own message, because the default messages would quote the secret.
const Value = v.pipe(
  v.string("must be text"),
  v.regex(/\S/, "must not be blank"),
  v.maxLength(MAX_SECRET_LENGTH, `must have at most ${MAX_SECRET_LENGTH} characters`),
  v.regex(/^[^\0]*$/, "must not hold a NUL character"),
);

const Variable = v.optional(described("The variable that gets the key (default: the skill's primaryEnv)", ShortText));

export const secretsSet = defineOperation({
  id: "secrets.set",
  authority: "grant",
  summary: "Store a secret, read from a prompt or stdin",
  input: v.strictObject({
    name: Name,
    value: Value,
    env: Variable,
    allowHost: v.optional(described("Grant this host, and send the key only there; repeat it for more", HostList)),
    reveal: flag("Hand the skill the key itself despite hosts, for clients that sign requests"),
    header: v.optional(described("Put the key only in this header", ShortText)),
    parameter: v.optional(described("Put the key only in this query parameter", ShortText)),
  }),
  output: v.object({
    id: v.string(),
    skill: v.optional(v.string()),
    variable: v.optional(v.string()),
    hosts: v.optional(described("The hosts that the key is for", Strings)),
    placeholder: v.optional(described("Whether a sandbox gets a placeholder in its place", v.boolean())),
  }),
});

export const secretsList = defineOperation({
  id: "secrets.list",
  authority: "read",
  summary: "List stored secrets and skill grants, without values",
  input: v.strictObject({}),
  output: v.object({
    secrets: v.array(v.object({ id: v.string(), updatedAt: v.string(), usedBy: Strings })),
    grants: v.array(
      v.object({
        skill: v.string(),
        folder: v.string(),
        network: v.boolean(),
        variables: Strings,
        grantedAt: v.string(),
      }),
    ),
    hosts: v.array(
      v.object({
        host: v.string(),
        agent: v.nullable(v.string()),
        skill: v.nullable(v.string()),
        folder: v.nullable(v.string()),
        grantedAt: v.string(),
      }),
    ),
    keys: v.array(
      v.object({
        skill: described("Its key under skills.entries", v.string()),
        variable: v.string(),
        hosts: Strings,
        placeholder: v.boolean(),
      }),
    ),
  }),
});

export const secretsUnset = defineOperation({
  id: "secrets.unset",
  authority: "grant",
  summary: "Delete a stored secret",
  input: v.strictObject({ name: Name, env: Variable }),
  output: v.object({ id: v.string(), removed: v.boolean() }),
});

export const skillsGrant = defineOperation({
  id: "skills.grant",
  authority: "grant",
  summary: "Let a skill have the network and its key inside the sandbox",
  input: v.strictObject({
    name: described("The skill", ShortText),
    allowHost: v.optional(described("Grant this host, in place of the whole network; repeat it for more", HostList)),
    hostOnly: flag("Only confirm that this copy may have the key and auto-allow on the host"),
    revoke: flag("Take the grant back"),
  }),
  output: v.object({
    name: v.string(),
    path: v.optional(v.string()),
    granted: v.boolean(),
    network: described("Whether it has the whole network", v.boolean()),
    hosts: Strings,
    variables: Strings,
  }),
});
