import type { Context } from "../core/context/context.js";
import type { Catalog } from "./catalog.js";
import type { Lister } from "./listing.js";
import type { Search } from "./search.js";
import type { SigningKey } from "./signing-key.js";
import type { HubStore } from "./store/hub-store.js";

/** One running replica. */
export interface Hub {
  /** The operator's, as at the start. Its signal says that the hub is stopping. */
  context: Context;
  store: HubStore;
  key: SigningKey;
  isPrivate: boolean;
  /** The address that clients use, where it is not the one that requests arrive at. */
  publicUrl: string | undefined;
  catalog(): Promise<Catalog>;
  search: Search;
  list: Lister;
  /** Downloads by slug that the store has not yet been told of. */
  downloads: Map<string, number>;
}
