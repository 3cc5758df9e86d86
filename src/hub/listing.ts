import * as v from "valibot";
import { invalid } from "../core/base/errors.js";
import { parseJson5 } from "../core/base/json5.js";
import { ownValue } from "../core/base/records.js";
import type { Catalog, Listed } from "./catalog.js";

export interface PageRequest {
  sort?: string | undefined;
  cursor?: string | undefined;
  limit: number;
  accepts?(item: Listed): boolean;
}

export type Lister = (catalog: Catalog, request: PageRequest) => { items: Listed[]; nextCursor: string | null };

type SortKey = [rank: number, slug: string];

type Order = { item: Listed; sortKey: SortKey }[];

const byDownloads = ({ skill }: Listed): number => skill.downloads;

/** The sort orders, highest rank first. The hub has no stars, so every popularity order uses the download count. */
const RANKS: Record<string, (item: Listed) => number> = {
  updated: ({ latest }) => latest.createdAt,
  createdAt: ({ skill }) => skill.createdAt,
  newest: ({ skill }) => skill.createdAt,
  name: () => 0,
  downloads: byDownloads,
  recommended: byDownloads,
  stars: byDownloads,
  trending: byDownloads,
};

const Cursor = v.tuple([v.string(), v.number(), v.string()]);

function compareSortKeys([rank, slug]: SortKey, [otherRank, otherSlug]: SortKey): number {
  return otherRank - rank || Number(slug > otherSlug) - Number(slug < otherSlug);
}

function readCursor(cursor: string, sort: string): SortKey {
  const json = parseJson5(Buffer.from(cursor, "base64url").toString("utf8"));
  const parsed = v.safeParse(Cursor, "value" in json ? json.value : undefined);
  if (parsed.success && parsed.output[0] === sort) return [parsed.output[1], parsed.output[2]];
  throw invalid("invalid_cursor", "This cursor is not one that the listing gave.", "Start again from the first page.");
}

/** A cursor names the last skill shown, not an offset, so a publish between two pages never repeats or skips another skill. */
export function createLister(): Lister {
  const orders = new WeakMap<Catalog, Map<string, Order>>();
  return (catalog, { sort = "updated", cursor, limit, accepts = () => true }) => {
    const rankOf = ownValue(RANKS, sort);
    if (rankOf === undefined)
      throw invalid("invalid_sort", "There is no such order.", `Sort by: ${Object.keys(RANKS).join(", ")}.`);
    const known = orders.get(catalog) ?? new Map<string, Order>();
    const order =
      known.get(sort) ??
      catalog.listed
        .map((item) => ({ item, sortKey: [rankOf(item), item.skill.slug] as SortKey }))
        .sort((a, b) => compareSortKeys(a.sortKey, b.sortKey));
    orders.set(catalog, known.set(sort, order));
    const after = cursor ? readCursor(cursor, sort) : undefined;
    const rest = order.filter(
      ({ item, sortKey }) => (after === undefined || compareSortKeys(sortKey, after) > 0) && accepts(item),
    );
    const last = rest.length > limit ? rest[limit - 1] : undefined;
    return {
      items: rest.slice(0, limit).map(({ item }) => item),
      nextCursor: last ? Buffer.from(JSON.stringify([sort, ...last.sortKey])).toString("base64url") : null,
    };
  };
}
