// Tells other processes of this state folder where the gateway listens.

import fs from "node:fs";
import * as v from "valibot";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { isRunning, processMark } from "../../core/base/process-mark.js";
import { readVersioned } from "../../core/base/versioned-json.js";
import type { Locations } from "../../core/config/locations.js";

const FORMAT = 1;
const MAX_BYTES = 64 * 1024;
const AddressFile = v.object({ version: v.literal(FORMAT), url: v.string(), holder: v.string() });

function readAddress({ gatewayFile }: Locations): { url: string; holder: string } | undefined {
  const saved = readVersioned(gatewayFile, MAX_BYTES, { version: FORMAT, schema: AddressFile });
  return saved !== undefined && "value" in saved ? saved.value : undefined;
}

export function runningGatewayUrl(locations: Locations): string | undefined {
  const address = readAddress(locations);
  return address && isRunning(address.holder) ? address.url : undefined;
}

export function announceGateway(locations: Locations, url: string): void {
  writeAtomically(locations.gatewayFile, `${JSON.stringify({ version: FORMAT, url, holder: processMark() })}\n`);
}

export function withdrawGateway(locations: Locations): void {
  if (readAddress(locations)?.holder === processMark()) fs.rmSync(locations.gatewayFile, { force: true });
}
