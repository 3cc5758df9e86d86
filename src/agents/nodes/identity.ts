import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { digestOf } from "../../core/base/digest.js";
import { invalid } from "../../core/base/errors.js";
import { newToken, tokenDigest } from "../../core/base/tokens.js";
import { readVersioned } from "../../core/base/versioned-json.js";
import type { Locations } from "../../core/config/locations.js";
import { NODE_TOKEN } from "./messages.js";
import { nodeIdOf } from "./pairing.js";

export interface NodeIdentity {
  id: string;
  token: string;
  /** Deletes the token, so that the next start asks to be paired anew. */
  forget(): void;
}

const FORMAT = 1;
const MAX_BYTES = 64 * 1024;
const NodeFile = v.object({ version: v.literal(FORMAT), token: v.pipe(v.string(), v.regex(NODE_TOKEN)) });

function savedToken(file: string): string | undefined {
  const saved = readVersioned(file, MAX_BYTES, { version: FORMAT, schema: NodeFile });
  if (saved === undefined) return undefined;
  if ("value" in saved) return saved.value.token;
  throw invalid(
    "invalid_node_file",
    `${file} is damaged, or from a newer skillmoat.`,
    "Upgrade, or delete it and pair the node again.",
  );
}

/** One token for each gateway, so that no gateway can pose as this node to another. */
export function nodeIdentity({ stateDir }: Locations, gateway: string, name: string | undefined): NodeIdentity {
  const file = path.join(stateDir, "node-tokens", `${digestOf([gateway, name]).slice(0, 16)}.json`);
  const saved = savedToken(file);
  const token = saved ?? newToken("smn");
  if (saved === undefined) writeAtomically(file, `${JSON.stringify({ version: FORMAT, gateway, name, token })}\n`);
  return { id: nodeIdOf(tokenDigest(token)), token, forget: () => fs.rmSync(file, { force: true }) };
}
