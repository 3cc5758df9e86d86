// Turns a profile into bubblewrap's options.

import fs from "node:fs";
import path from "node:path";
import { refusal } from "../../../core/base/errors.js";
import { isInside } from "../../../core/base/paths.js";
import { keptFile } from "../profile/kept-files.js";
import { mountAt } from "../profile/layout.js";
import { SYSTEM_FOLDERS } from "../profile/machine-programs.js";
import { statIfReachable } from "../profile/path-rules.js";
import type { BackendMachine, Mount, SandboxProfile } from "../profile/profile.js";
import type { HeldNamespaces } from "./held-namespaces.js";
import { RESOLV_CONF } from "./proxy-settings.js";
import { NETWORK_FILES, syntheticFiles, systemFiles } from "./system-files.js";

const O_PATH = 0o10000000;
const TMP_BYTES = 2 * 1024 ** 3;

export interface Confinement
  extends Pick<SandboxProfile, "mounts" | "cwd" | "searchPath" | "programDirs" | "network" | "limits" | "home"> {
  /** The network to join, in which the proxy listens. */
  namespace?: HeldNamespaces;
}

export interface Setup {
  machine: BackendMachine;
  /** Whether this release of bubblewrap knows an option. */
  has(option: string): boolean;
  /** Passes an open file to bubblewrap, and returns its descriptor number in that process. */
  pass(descriptor: number): string;
  /** The read-only mounts that are to be overlays. */
  overlaid: ReadonlySet<Mount>;
  /** Symlinks to create, as pairs of path and target. */
  links: readonly (readonly [string, string])[];
}

/** The options that build the sandbox's files. */
export function fileOptions({ mounts, home, network, namespace }: Confinement, setup: Setup): string[] {
  const { machine, has, pass } = setup;
  const size = has("--size") ? ["--size", `${TMP_BYTES}`] : [];
  const temporary = ["/tmp", "/var/tmp"];
  if (home?.isPrivate && mountAt(mounts, home.path) === undefined) temporary.push(home.path);
  const networkFiles = network === "all" ? NETWORK_FILES : [];
  const copy = (source: string, target: string): string[] => ["--file", pass(fs.openSync(source, "r")), target];
  const madeUp = Object.entries(syntheticFiles(home?.path ?? "/tmp", network === "all"));
  if (namespace) madeUp.push(["/etc/resolv.conf", RESOLV_CONF]);
  const empty = setup.overlaid.size > 0 ? emptyLayer(machine) : "";
  const covers = mounts.filter((mount) => mount.access === "hidden" && mount.kind === "folder");
  return [
    ...["--proc", "/proc", "--dev", "/dev"],
    ...temporary.flatMap((target) => [...size, "--tmpfs", target]),
    ...[...SYSTEM_FOLDERS, "/etc/localtime"].flatMap(mirrorOptions),
    ...systemFiles().flatMap((file) => copy(file, file)),
    ...madeUp.flatMap(([target, content]) => copy(keptFile(machine, content), target)),
    ...networkFiles.flatMap((file) => ["--ro-bind-try", file, file]),
    ...mounts.flatMap((mount) => mountOptions(mount, setup, empty)),
    ...setup.links.flatMap(([link, target]) => ["--symlink", target, link]),
    ...[...covers.map((mount) => mount.target), "/"].flatMap((target) => ["--remount-ro", target]),
  ];
}

function mountOptions(mount: Mount, { has, pass, overlaid }: Setup, empty: string): string[] {
  const { source, target, access, overlay } = mount;
  if (access === "hidden") return mount.kind === "file" ? ["--ro-bind", "/dev/null", target] : ["--tmpfs", target];
  if (overlay?.shared) return ["--bind", overlay.shared.view, target];
  if (overlay) return ["--overlay-src", source, "--overlay", overlay.upper, overlay.work, target];
  if (overlaid.has(mount)) {
    fs.closeSync(openExactly(source));
    // An overlay needs two layers, and neither may be inside the other.
    if (isInside(source, empty)) return ["--overlay-src", source, "--tmp-overlay", target, "--remount-ro", target];
    return ["--overlay-src", empty, "--overlay-src", source, "--ro-overlay", target];
  }
  const option = access === "ro" ? "--ro-bind" : "--bind";
  return has("--ro-bind-fd") ? [`${option}-fd`, pass(openExactly(source)), target] : [option, source, target];
}

function emptyLayer(machine: BackendMachine): string {
  const folder = path.join(machine.sandboxesDir, ".empty");
  if (!fs.existsSync(folder)) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return fs.realpathSync.native(folder);
}

/** Opens the exact file that was checked, so that swapping in a link before the mount has no effect. */
function openExactly(realPath: string): number {
  const descriptor = fs.openSync(realPath, O_PATH);
  if (fs.readlinkSync(`/proc/self/fd/${descriptor}`) === realPath) return descriptor;
  fs.closeSync(descriptor);
  throw refusal(
    "path_changed",
    `${realPath} became a link while the sandbox was being set up.`,
    "Check it, then run the command again.",
  );
}

function mirrorOptions(folder: string): string[] {
  const stats = statIfReachable(folder);
  if (stats === undefined) return [];
  return stats.isSymbolicLink() ? ["--symlink", fs.readlinkSync(folder), folder] : ["--ro-bind", folder, folder];
}
