import * as v from "valibot";
import { defineOperation, described, flag, ShortText, Strings } from "../operation.js";

const text = (help: string): v.OptionalSchema<v.GenericSchema<string>, undefined> => v.optional(described(help, ShortText));

const database = text("The hub's PostgreSQL URL, if it has one (or set SKILLMOAT_HUB_DATABASE)");
const registry = text("The registry's address");
const Skill = described("SLUG@VERSION, or SLUG for every version that it has now", ShortText);
const Standing = v.object({ slug: v.string(), versions: v.array(v.object({ version: v.string(), status: v.string() })) });

export const hubTokenCreate = defineOperation({
  id: "hub.token.create",
  authority: "grant",
  summary: "Make a token with which a user reads from the hub and publishes to it",
  input: v.strictObject({ user: described("The user's handle", ShortText), label: text("What the token is for"), database }),
  output: v.object({ id: v.string(), user: v.string(), token: v.string() }),
});

export const hubTokenList = defineOperation({
  id: "hub.token.list",
  authority: "read",
  summary: "List the hub's tokens, without their values",
  input: v.strictObject({ database }),
  output: v.object({
    tokens: v.array(
      v.object({ id: v.string(), user: v.string(), label: v.string(), createdAt: v.string(), revokedAt: v.nullable(v.string()) }),
    ),
  }),
});

export const hubTokenRevoke = defineOperation({
  id: "hub.token.revoke",
  authority: "grant",
  summary: "Revoke one of the hub's tokens, or all of a user's",
  input: v.strictObject({ id: described("A token's id, or a user's handle", ShortText), database }),
  output: v.object({ revoked: Strings }),
});

export const hubBlock = defineOperation({
  id: "hub.block",
  authority: "grant",
  summary: "Stop serving a version, and tell those who verify it",
  input: v.strictObject({ skill: Skill, reason: text("Why; everyone who asks for the version sees it"), database }),
  output: Standing,
});

export const hubUnblock = defineOperation({
  id: "hub.unblock",
  authority: "grant",
  summary: "Lift the operator's block of a version",
  input: v.strictObject({ skill: Skill, database }),
  output: Standing,
});

export const hubRescan = defineOperation({
  id: "hub.rescan",
  authority: "grant",
  summary: "Have the hub put a skill, or every skill, through all its scans again",
  input: v.strictObject({ skill: v.optional(Skill), database }),
  output: v.object({ queued: v.number() }),
});

export const skillsPublish = defineOperation({
  id: "skills.publish",
  authority: "grant",
  summary: "Lint and scan a skill, then publish it to a registry",
  input: v.strictObject({
    dir: described("The skill's folder", ShortText),
    slug: text("Its name in the registry (default: its own name)"),
    version: text("The new version (default: its own, else the next patch)"),
    changelog: text("What changed"),
    tag: v.optional(described("A tag for the version (default: latest)", v.array(ShortText))),
    registry,
    allowSecrets: flag("Publish although a file holds what looks like a real key"),
    acceptLicense: flag("Agree that the public ClawHub shows it to everyone, under MIT-0"),
    dryRun: flag("Check it and show what would be sent"),
  }),
  output: v.object({
    status: v.picklist(["published", "pending", "unchanged", "checked"]),
    registry: v.string(),
    owner: v.string(),
    slug: v.string(),
    version: v.string(),
    hash: v.string(),
    verdict: v.string(),
    files: Strings,
    leftOut: Strings,
    pageUrl: v.nullable(v.string()),
  }),
});

export const skillsPinKey = defineOperation({
  id: "skills.pin-key",
  authority: "grant",
  summary: "Show, set or forget the signing key that a registry must use",
  input: v.strictObject({
    key: v.optional(
      described(
        "The key, as `hub serve` prints it",
        v.pipe(v.string(), v.regex(/^ed25519:[\da-f]{64}$/, "must be ed25519: and 64 hex digits")),
      ),
    ),
    forget: flag("Forget the pinned key; the next one seen is pinned"),
    registry,
  }),
  output: v.object({ registry: v.string(), key: v.nullable(v.string()) }),
});
