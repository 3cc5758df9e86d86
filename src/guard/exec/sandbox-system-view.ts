import path from "node:path";
import { isInside } from "../../core/base/paths.js";
import { isBareName, type Program, type SystemView } from "../policy/analysis.js";
import { localSystemView } from "../rules/system-view.js";
import { fileBehind, mountAt } from "../sandbox/profile/layout.js";
import type { SandboxProfile } from "../sandbox/profile/profile.js";

/** The sandbox as policy needs to see it in order to guard a key: a path inside stands for the host's file behind it. */
export function sandboxSystemView(
  { mounts, searchPath, programDirs, home }: SandboxProfile,
  env: Readonly<Record<string, string>>,
): SystemView {
  const local = localSystemView({ ...env, PATH: [...programDirs, searchPath ?? ""].join(path.delimiter) }, home?.path ?? "/tmp");
  function resolve(file: string, cwd: string): string | undefined {
    // Inside, `..` and links lead elsewhere than on the host, so only what stays in one mount is followed.
    if (file.split("/").includes("..")) return undefined;
    const inside = path.posix.resolve(cwd, file);
    const mount = mountAt(mounts, inside);
    if (mount === undefined || mount.access === "hidden") return undefined;
    const { file: behind, root } = fileBehind(mount, inside);
    const realPath = local.resolve(behind, "");
    // In an overlay, a link may lead to a file of which the other layer has another version.
    if (mount.overlay && realPath !== behind) return undefined;
    return realPath !== undefined && isInside(root, realPath) ? realPath : undefined;
  }
  function locate(name: string, cwd: string | undefined): Program | undefined {
    const isSystem = isBareName(name) || /^(\/usr)?\/bin\/[^/]+$/.test(name);
    // A container's image can't be looked into, but nothing in the sandbox can change its programs either.
    if (isSystem && searchPath === undefined)
      return { path: name, realPath: path.posix.resolve("/usr/bin", name), system: true, aliases: [] };
    if (isSystem) return local.locate(name, undefined);
    const realPath = cwd === undefined ? undefined : resolve(name, cwd);
    return realPath === undefined ? undefined : { path: realPath, realPath, system: false, aliases: [] };
  }
  return { ...local, resolve, locate };
}
