import type { Context } from "../../context/context.js";
import { hostPlace, type Place } from "../../skills/place.js";

/** Where this context's skills will run. */
export async function placeFor(context: Context): Promise<Place> {
  return hostPlace(context);
}
