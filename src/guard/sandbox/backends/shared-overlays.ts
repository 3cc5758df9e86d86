import fs from "node:fs";
import { runChild } from "../../../core/base/child-process.js";
import { findMachineProgram } from "../profile/machine-programs.js";
import { type BackendMachine, type DraftLayer, unavailable } from "../profile/profile.js";
import { findBubblewrap } from "./bubblewrap.js";
import { AS_NAMESPACE_ROOT, type HeldNamespaces, holdNamespaces } from "./held-namespaces.js";

const START_TIMEOUT_MS = 30_000;
const REPORT_AND_WAIT = 'process.on("message", () => {}).send(process.pid)';

const viewOf = ({ workDir }: DraftLayer): string => `${workDir}-view`;

/** Mounts a draft's overlays in namespaces of their own, so that sandboxes can work on it at the same time. */
export async function shareLayers(
  layers: readonly DraftLayer[],
  machine: BackendMachine,
): Promise<{ layers: DraftLayer[]; close(): void }> {
  const overlays = layers.filter(({ method }) => method === "overlay");
  if (overlays.length === 0) return { layers: [...layers], close: () => undefined };
  const nsenter = findMachineProgram("nsenter", machine.env, []);
  if (nsenter === undefined) throw unavailable("bubblewrap", "nsenter is not on PATH", "Install util-linux.");
  for (const layer of overlays) fs.mkdirSync(viewOf(layer), { recursive: true });
  const mounts = overlays.flatMap((layer) => [
    "--overlay-src",
    layer.folder,
    "--overlay",
    layer.files,
    layer.workDir,
    viewOf(layer),
  ]);
  let held: HeldNamespaces | undefined;
  const { stderr } = await runChild({
    argv: [findBubblewrap(machine, []), ...AS_NAMESPACE_ROOT, ...mounts, process.execPath, "-e", REPORT_AND_WAIT],
    cwd: "/",
    env: {},
    timeoutMs: START_TIMEOUT_MS,
    onMessage(pid): void {
      held = holdNamespaces(nsenter, Number(pid), ["user", "mnt"]);
      process.kill(Number(pid), "SIGKILL");
    },
  });
  if (held === undefined) throw unavailable("bubblewrap", stderr.split("\n")[0] ?? "", 'Set drafts.method to "copy".');
  const { enter, close } = held;
  const share = (layer: DraftLayer): DraftLayer =>
    overlays.includes(layer) ? { ...layer, shared: { enter, view: viewOf(layer) } } : layer;
  return { layers: layers.map(share), close };
}
