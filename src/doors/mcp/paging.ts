import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";

/** The page of a list that a cursor names. */
export function pageOf<Item>(
  all: readonly Item[],
  cursor: string | undefined,
  size: number,
): { items: Item[]; nextCursor?: string } {
  if (cursor !== undefined && !/^\d{1,9}$/.test(cursor))
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, "That cursor is not one of this server's.");
  const end = Number(cursor ?? 0) + size;
  const items = all.slice(end - size, end);
  return end < all.length ? { items, nextCursor: `${end}` } : { items };
}
