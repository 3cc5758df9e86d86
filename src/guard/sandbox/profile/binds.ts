import path from "node:path";
import { isInside, realPathOf, statOf } from "../../../core/base/paths.js";
import type { Share } from "./layout.js";
import { type PathRule, ruleAgainst } from "./path-rules.js";
import type { DockerSettings } from "./profile.js";
import { unsafeSetting } from "./settings.js";

const SYSTEM_SOURCES = ["/etc", "/private/etc", "/proc", "/sys", "/dev", "/root", "/boot", "/run", "/var/run"];

/** The folders of `docker.binds`, each written `source:target[:mode]`. No override admits a system or credential folder. */
export function bindShares(docker: DockerSettings, rules: readonly PathRule[], reserved: readonly string[]): Share[] {
  return (docker.binds ?? []).map((bind) => {
    const refuse = (why: string, fix: string): Error => unsafeSetting(`The bind "${bind}" in sandbox.docker.binds ${why}.`, fix);
    const [, named, written, mode = "rw"] = /^((?:[A-Za-z]:)?[^:]+):(\/[^:]*)(?::([\w,]+))?$/.exec(bind.trim()) ?? [];
    if (named === undefined || written === undefined || !path.isAbsolute(named)) {
      throw refuse("is not two absolute paths", 'Write it like "/srv/data:/data:ro".');
    }
    const source = realPathOf(named);
    const system = SYSTEM_SOURCES.find((folder) => isInside(folder, source) || isInside(source, folder));
    const exposed = system ?? ruleAgainst(rules, source, "read")?.what;
    if (exposed !== undefined) throw refuse(`would expose ${exposed}`, "Bind a folder that holds only what the sandbox needs.");
    const stats = statOf(source);
    if (!stats?.isDirectory() && !stats?.isFile())
      throw refuse("names no file or folder on this machine", "Create it, or remove the bind.");
    const target = path.posix.resolve(written);
    const clash = reserved.find((folder) => isInside(folder, target) || isInside(target, folder));
    if (clash !== undefined && !docker.dangerouslyAllowReservedContainerTargets) {
      throw refuse(`would cover ${clash}, which the sandbox uses`, "Choose another target, such as /data.");
    }
    return { source, target, access: mode.split(",").includes("ro") ? "ro" : "rw" };
  });
}
