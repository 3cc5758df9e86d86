import type { Context } from "../core/context/context.js";
import type { Catalog } from "./catalog.js";
import type { Lister } from "./listing.js";
import type { Search } from "./search.js";
import type { SigningKey } from "./signing-key.js";
import type { HubStore } from "./store/hub-store.js";

/** One running replica. */
export interface Hub {
  /** The operator's context from start-up. Its signal aborts when the hub stops. */
  context: Context;
  store: HubStore;
  key: SigningKey;
  isPrivate: boolean;
  /** The URL that clients use, if it differs from the one that requests arrive at, as behind a reverse proxy. */
  publicUrl: string | undefined;
  catalog(): Promise<Catalog>;
  search: Search;
  list: Lister;
  /** Download counts, by slug, that are not yet saved to the store. */
  downloads: Map<string, number>;
}
