// Starts the relay in a container, with this machine's Node where the image has none.

import fs from "node:fs";
import path from "node:path";
import { PassThrough } from "node:stream";
import { keptFile } from "../../profile/kept-files.js";
import type { BackendMachine, Egress, Mount } from "../../profile/profile.js";
import { RESOLV_CONF, refuseIfNeeded } from "../proxy-settings.js";
import { type Relay, relayArguments, serveRelay } from "../relay.js";
import { type EngineClient, errorTextOf } from "./engine.js";

const RELAY_FOLDER = "/.skillmoat-relay";
const START_TIMEOUT_MS = 60_000;
const FIX = "Use an image that has Node, or set agents.defaults.sandbox.backend to another back end.";

/** This process's own Node and the libraries that it runs on, which work in an image of any distribution. */
function ownNodeFiles(): string[] {
  if (process.platform !== "linux") return [];
  const mapped = fs.readFileSync("/proc/self/maps", "utf8").match(/(?<= )\/\S*\.so(\.[\d.]+)?$/gm) ?? [];
  return [process.execPath, ...[...new Set(mapped)].sort()];
}

/** The loader finds a library by its major version, such as libstdc++.so.6 for libstdc++.so.6.0.30. */
function nameInside(file: string): string {
  if (file === process.execPath) return "node";
  const name = path.basename(file);
  return name.startsWith("ld-") ? "loader" : name.replace(/(\.so\.\d+)\..*$/, "$1");
}

/** What a container needs for its relay. */
export function relayMounts(machine: BackendMachine): Mount[] {
  const mountOf = (source: string, target: string): Mount => ({ source, target, access: "ro", kind: "file", role: "tools" });
  const node = ownNodeFiles().map((file) => mountOf(file, `${RELAY_FOLDER}/${nameInside(file)}`));
  return [...node, mountOf(keptFile(machine, RESOLV_CONF), "/etc/resolv.conf")];
}

/** Runs this machine's Node if it works in the container, and otherwise the image's own. */
const START_NODE = `own="${RELAY_FOLDER}/loader --library-path ${RELAY_FOLDER} ${RELAY_FOLDER}/node"
unset NODE_OPTIONS; if $own -v >/dev/null 2>&1; then exec $own "$@"; else exec node "$@"; fi`;

/** If the relay does not start, this throws for a command with allowed hosts, and returns undefined for any other. */
export async function startRelay(client: EngineClient, container: string, egress: Egress): Promise<Relay | undefined> {
  const toRelay = new PassThrough();
  const fromRelay = new PassThrough();
  const served = serveRelay(fromRelay, toRelay, egress);
  const stop = new AbortController();
  const node = ["/bin/sh", "-c", START_NODE, "sh", ...relayArguments(egress)];
  const ended = client.call(["exec", "--interactive", container, ...node], {
    stdin: { stream: toRelay },
    timeoutMs: 0,
    maxOutputBytes: 4096,
    onOutput: (stream, chunk) => stream === "stdout" && !fromRelay.destroyed && fromRelay.write(chunk),
    signal: stop.signal,
  });
  const deadline = setTimeout(() => stop.abort(), START_TIMEOUT_MS);
  const started = await Promise.race([served.ready, ended]).finally(() => clearTimeout(deadline));
  const close = async (): Promise<void> => {
    // The relay exits when its input closes. If the command has suspended it, give up and let it end with the container.
    const patience = setTimeout(() => stop.abort(), 2000);
    toRelay.end();
    await ended.finally(() => clearTimeout(patience));
    served.close();
  };
  if (typeof started === "number") return { port: started, close };
  await close();
  return refuseIfNeeded(egress, client.engine, `its relay did not start (${errorTextOf(started)})`, FIX);
}
