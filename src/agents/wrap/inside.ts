// Skillmoat's own files in a wrapped agent's sandbox. If `mcp` and `hook` find them, they forward the call to the wrapper.

import fs from "node:fs";

export const WRAP_FOLDER = "/sandbox/wrap";
/**
 * This port exists only in the sandbox's own network. Whoever connects to it acts as the wrapped agent, so no token is needed.
 */
export const SERVICE_PORT = 61_081;

export function isWrapped(): boolean {
  return fs.existsSync(WRAP_FOLDER);
}
