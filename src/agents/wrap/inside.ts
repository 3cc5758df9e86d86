// What a wrapped agent's sandbox holds of skillmoat's. The `mcp` and `hook` commands look here, and call out if it is there.

import fs from "node:fs";

export const WRAP_FOLDER = "/sandbox/wrap";
/** Only the sandbox's own network has it. Whoever connects there acts as the wrapped agent, so no token is needed. */
export const SERVICE_PORT = 61_081;

export function isWrapped(): boolean {
  return fs.existsSync(WRAP_FOLDER);
}
