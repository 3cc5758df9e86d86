import { type HubSkill, type Release, skillsChangedSince } from "./records.js";
import { isServed, latestOf } from "./releases.js";
import type { HubStore } from "./store/hub-store.js";

/** A skill that search and listings show: one with a version to install. */
export interface Listed {
  skill: HubSkill;
  latest: Release;
}

/** A snapshot of all skills at one revision of the store. Each change creates a new object, so it can serve as a cache key. */
export interface Catalog {
  skills: ReadonlyMap<string, HubSkill>;
  listed: readonly Listed[];
}

/**
 * Returns a function that gives the current catalog. Each call checks the store's revision and reloads only the skills that
 * changed, so a publish or a block on one replica takes effect at the next request on every other.
 */
export function catalogReader(store: HubStore): () => Promise<Catalog> {
  const skills = new Map<string, HubSkill>();
  const listed = new Map<string, Listed>();
  let catalog: Catalog = { skills, listed: [] };
  let known = 0;
  let loading: Promise<void> | undefined;

  async function load(revision: number): Promise<void> {
    for (const skill of await skillsChangedSince(store, known)) {
      const latest = latestOf(skill);
      skills.set(skill.slug, skill);
      if (latest && isServed(latest)) listed.set(skill.slug, { skill, latest });
      else listed.delete(skill.slug);
    }
    catalog = { skills: new Map(skills), listed: [...listed.values()] };
    known = revision;
  }

  return async () => {
    const revision = (await store.rows<{ revision: number }>("SELECT revision FROM hub_state"))[0]?.revision ?? 0;
    while (known < revision) {
      loading ??= load(revision).finally(() => {
        loading = undefined;
      });
      await loading;
    }
    return catalog;
  };
}
