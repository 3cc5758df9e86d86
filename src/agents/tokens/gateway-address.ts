// Tells other processes of this state folder where the gateway listens.
import fs from "node:fs";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { parseJson5 } from "../../core/base/json5.js";
import { isRunning, processMark } from "../../core/base/process-mark.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import type { Locations } from "../../core/config/locations.js";

const FORMAT = 1;
const MAX_BYTES = 64 * 1024;

function readAddress({ gatewayFile }: Locations): { url: string; holder: string } | undefined {
  const reading = parseJson5(readTextIfPresent(gatewayFile, MAX_BYTES) ?? "{}");
  if ("fault" in reading || !isRecord(reading.value)) return undefined;
  const { version, url, holder } = reading.value;
  return version === FORMAT && typeof url === "string" && typeof holder === "string" ? { url, holder } : undefined;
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
