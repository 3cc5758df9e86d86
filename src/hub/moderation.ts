// Moderation: an owner deletes and restores versions, and the operator blocks and rescans them.
import { refusal } from "../core/base/errors.js";
import type { SkillRef } from "../supply/registry/clawhub.js";
import { commitChange, type HubSkill, type Release, readSkill } from "./records.js";
import { selectRelease, skillNotFound } from "./releases.js";
import { type HubStore, statement } from "./store/hub-store.js";

/** Deletes or restores a skill, or one version. It is a soft delete: the slug and the version number stay reserved. */
export async function setDeleted(
  store: HubStore,
  handle: string,
  skill: HubSkill,
  version: string | undefined,
  isDeleted: boolean,
): Promise<void> {
  const { slug, owner } = skill;
  if (owner !== handle) throw refusal("not_owner", `${slug} belongs to @${owner}.`, "Only its owner can delete or restore it.");
  const at = isDeleted ? Date.now() : null;
  const change =
    version === undefined
      ? statement("UPDATE hub_skills SET deleted_at = ? WHERE slug = ?", at, slug)
      : statement(
          "UPDATE hub_versions SET deleted_at = ? WHERE slug = ? AND version = ?",
          at,
          slug,
          selectRelease(skill, { version }).version,
        );
  await commitChange(store, [slug], change);
}

/** The version that the reference names, or all of the skill's versions if it names none. */
async function releasesOf(store: HubStore, { slug, owner, version }: SkillRef): Promise<Release[]> {
  const skill = await readSkill(store, slug);
  if (skill === undefined || (owner !== undefined && owner !== skill.owner)) throw skillNotFound();
  return version === undefined ? skill.releases : [selectRelease(skill, { version })];
}

/** Blocks versions, or lifts the operator's block if `reason` is undefined. Returns the updated versions. */
export async function setBlocked(store: HubStore, ref: SkillRef, reason: string | undefined): Promise<Release[]> {
  const block = reason === undefined ? null : JSON.stringify({ reason, at: Date.now() });
  const changes = (await releasesOf(store, ref)).map(({ slug, version }) =>
    statement("UPDATE hub_versions SET block = ? WHERE slug = ? AND version = ?", block, slug, version),
  );
  await commitChange(store, [ref.slug], ...changes);
  return releasesOf(store, ref);
}

/** Asks a running hub to scan these versions again, or all versions without `ref`. Returns how many. */
export async function requestRescan(store: HubStore, ref: SkillRef | undefined): Promise<number> {
  const versions = ref ? await releasesOf(store, ref) : await store.rows<Release>("SELECT slug, version FROM hub_versions");
  const sql = "UPDATE hub_versions SET rules_version = 0, layers_due_at = 0, layers_attempts = 0 WHERE slug = ? AND version = ?";
  await commitChange(store, [], ...versions.map(({ slug, version }) => statement(sql, slug, version)));
  return versions.length;
}
