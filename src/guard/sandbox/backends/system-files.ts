// The parts of /etc, /var and /opt that system programs need. The rest is left out, since a command run as root could read every
// secret there.

import fs from "node:fs";
import path from "node:path";
import { isInside } from "../../../core/base/paths.js";
import { statIfReachable } from "../profile/path-rules.js";
import type { Mount } from "../profile/profile.js";

/** A `*` stands for part of one name. */
const FOLDERS = [
  ...["/etc/alternatives", "/etc/crypto-policies", "/etc/java", "/etc/java-*", "/etc/maven/logging"],
  ...["/etc/fonts", "/var/cache/fontconfig", "/etc/ImageMagick*", "/etc/ghostscript", "/var/lib/ghostscript"],
  ...["/etc/libreoffice", "/var/lib/libreoffice", "/opt/libreoffice*", "/etc/chromium.d", "/opt/google/chrome"],
  ...["/etc/texmf", "/var/lib/texmf", "/etc/groff", "/etc/php/*/mods-available", "/etc/php/*/cli/conf.d"],
];
const FILES = [
  ...["/etc/ld.so.cache", "/etc/os-release", "/etc/debian_version", "/etc/timezone", "/etc/mime.types", "/etc/papersize"],
  ...["/etc/services", "/etc/protocols", "/etc/ssl/openssl.cnf", "/etc/maven/m2.conf", "/etc/chromium/chromium.conf"],
  ...["/etc/R/Renviron", "/etc/R/ldpaths"],
];
/** Java keeps the passwords for its remote management here. */
const JAVA_SECRETS = ["/etc/java-*/management", "/etc/java/*/*/conf/management"];
/** For name lookups and TLS. */
export const NETWORK_FILES = [
  ...["/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ca-certificates"],
  ...["/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem"],
];

export function systemMounts(): Mount[] {
  const expand = expander();
  const mountOf = (target: string, access: Mount["access"]): Mount => ({
    source: fs.realpathSync.native(target),
    target,
    access,
    kind: "folder",
    role: "tools",
  });
  const folders = FOLDERS.flatMap(expand).filter(isPublic("folder"));
  const secrets = JAVA_SECRETS.flatMap(expand).filter(
    (secret) => folders.some((folder) => isInside(folder, secret)) && fs.existsSync(secret),
  );
  return [...folders.map((folder) => mountOf(folder, "ro")), ...secrets.map((folder) => mountOf(folder, "hidden"))];
}

/** Small enough to be copied in, which is quicker than a mount. */
export function systemFiles(): string[] {
  return FILES.filter(isPublic("file"));
}

/** Files that stand in for the machine's own, which would reveal its users and network names. */
export function syntheticFiles(home: string, hasNetwork: boolean): Record<string, string> {
  const group = process.getgid?.();
  const files: Record<string, string> = {
    "/etc/passwd": `sandbox:x:${process.getuid?.()}:${group}::${home}:/bin/sh\n`,
    "/etc/group": `sandbox:x:${group}:\n`,
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
  };
  if (!hasNetwork) files["/etc/hosts"] = "127.0.0.1 localhost sandbox\n::1 localhost\n";
  return files;
}

function isPublic(kind: Mount["kind"]): (file: string) => boolean {
  return (file) => {
    const stats = statIfReachable(file, "target");
    return (
      stats !== undefined &&
      (stats.mode & fs.constants.S_IROTH) !== 0 &&
      (kind === "folder" ? stats.isDirectory() : stats.isFile())
    );
  };
}

/** Finds the paths that a pattern may name, listing each folder once. */
function expander(): (pattern: string) => string[] {
  const listings = new Map<string, string[]>();
  const expand = (pattern: string): string[] => {
    const [, folder, prefix = "", rest] = /^([^*]*)\/([^/*]*)\*(.*)$/.exec(pattern) ?? [];
    if (folder === undefined) return [pattern];
    const names = listings.get(folder) ?? (isPublic("folder")(folder) ? fs.readdirSync(folder) : []);
    listings.set(folder, names);
    return names.filter((name) => name.startsWith(prefix)).flatMap((name) => expand(path.join(folder, name) + rest));
  };
  return expand;
}
