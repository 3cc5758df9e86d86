// A profile in Seatbelt's language, where a later rule beats an earlier one. Nothing is mounted, so paths stay the machine's.
// docs/platforms.md lists what stays closed, and why.
import { SYSTEM_FOLDERS } from "../profile/machine-programs.js";
import type { Mount, SandboxProfile } from "../profile/profile.js";

/** What one run adds to its profile. */
export interface SeatbeltRun {
  /** The command's own TMPDIR. */
  tempDir: string;
  /** Read-only, with skillmoat's stand-ins for system programs. */
  toolsDir: string;
  proxy?: { port: number; hasHosts: boolean } | undefined;
}

const SYSTEM_DATA = [
  "/Library/Apple",
  "/Library/Fonts",
  "/Library/Java",
  "/Library/Perl",
  "/Library/Preferences/Logging",
  "/Library/Python",
  "/Library/Ruby",
  "/System/iOSSupport",
  "/System/Volumes/Preboot/Cryptexes",
  "/private/etc/paths.d",
  "/private/etc/ssl",
  "/private/var/db/dyld",
  "/private/var/db/timezone",
  "/private/var/select",
];
const SYSTEM_FILES = [
  "/",
  "/dev/autofs_nowait",
  "/dev/random",
  "/dev/urandom",
  // Apple's git and python3 look here for whether Xcode's licence was accepted.
  "/Library/Preferences/com.apple.dt.Xcode.plist",
  "/private/var/db/xcode_select_link",
  // Python's mimetypes fails where it can see this file and not read it.
  "/private/etc/apache2/mime.types",
  "/private/etc/group",
  "/private/etc/hosts",
  "/private/etc/localtime",
  "/private/etc/passwd",
  "/private/etc/paths",
  "/private/etc/protocols",
  "/private/etc/services",
  "/private/var/run/resolv.conf",
];
const DEVICES = ["/dev/null", "/dev/zero", "/dev/dtracehelper"];
/** Users and groups, the names of the per-user folders, the log, time zone changes and power state. */
const BASE_SERVICES = [
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.bsd.dirhelper",
  "com.apple.logd",
  "com.apple.system.logger",
  "com.apple.system.notification_center",
  "com.apple.PowerManagement.control",
];
/**
 * pip and Go programs verify certificates through this service. It may fetch a URL that a certificate names, so only a command
 * with network access may use it.
 */
const TRUST_SERVICE = "com.apple.trustd.agent";
const NETWORK_SERVICES = [
  "com.apple.SystemConfiguration.configd",
  "com.apple.SystemConfiguration.DNSConfiguration",
  "com.apple.networkd",
  "com.apple.ocspd",
  TRUST_SERVICE,
];

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
const filters = (kind: string, values: readonly string[]): string =>
  values.map((value) => `(${kind} ${quoted(value)})`).join(" ");

const PROCESS_RULES = [
  "(allow process-exec process-fork sysctl-read)",
  // These would show the arguments and environment of the user's other processes.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  // `(deny default)` doesn't cover this, and it would reveal the same information.
  "(deny process-info*)",
  "(allow signal process-info* (target same-sandbox))",
  // Java asks for the processor's type with a call that counts as a write.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  `(allow mach-lookup ${filters("global-name", BASE_SERVICES)})`,
  // Python's multiprocessing needs semaphores and its own shared memory, and so does OpenMP.
  "(allow ipc-posix-sem)",
  `(allow ipc-posix-shm ${filters("ipc-posix-name-prefix", ["/psm_", "/__KMP_REGISTERED_LIB_"])})`,
  '(allow ipc-posix-shm-read* (ipc-posix-name "apple.shm.notification_center"))',
];

/** Only a terminal that the sandbox itself opened has the pty extension, so the user's terminals stay inaccessible. */
const TERMINAL_RULES = [
  "(allow pseudo-tty)",
  '(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))',
  '(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))',
];

function fileRules({ tempDir, toolsDir }: SeatbeltRun): string[] {
  return [
    "(allow file-read-metadata file-test-existence file-map-executable)",
    // F_MAKECOMPRESSED and F_TRANSFEREXTENTS alter a file through a read-only descriptor.
    "(deny system-fcntl (fcntl-command 80 110))",
    `(allow file-read* ${filters("subpath", [...SYSTEM_FOLDERS, ...SYSTEM_DATA, toolsDir])} ${filters("literal", SYSTEM_FILES)})`,
    // With Xcode selected, /usr/bin/git and /usr/bin/python3 are launchers for the copies inside Xcode.
    '(allow file-read* (regex #"^/Applications/Xcode[^/]*\\.app$") (regex #"^/Applications/Xcode[^/]*\\.app/"))',
    `(allow file-read* file-write-data file-ioctl ${filters("literal", DEVICES)})`,
    `(allow file-read* file-write* ${filters("subpath", [tempDir, "/dev/fd"])})`,
  ];
}

function networkRules({ network }: SandboxProfile, { proxy }: SeatbeltRun): string[] {
  if (network === "all") {
    return [
      '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))',
      "(allow network-bind network-inbound (local ip))",
      "(allow system-socket)",
      `(allow mach-lookup ${filters("global-name", NETWORK_SERVICES)})`,
    ];
  }
  if (proxy === undefined) return [];
  const toProxy = `(allow network-outbound (remote tcp4 "localhost:${proxy.port}"))`;
  return proxy.hasHosts ? [toProxy, `(allow mach-lookup (global-name ${quoted(TRUST_SERVICE)}))`] : [toProxy];
}

function mountRules({ source, access }: Mount): string[] {
  const tree = filters("subpath", [source]);
  // Metadata stays readable, as a shown folder may lie below a hidden one.
  if (access === "hidden") return [`(deny file-read-data file-read-xattr file-write* ${tree})`];
  const readable = `(allow file-read* file-read-data file-read-xattr ${tree})`;
  if (access === "ro") return [readable, `(deny file-write* ${tree})`];
  return [readable, `(allow file-write* ${tree})`, `(deny file-write-unlink (literal ${quoted(source)}))`];
}

export function seatbeltPolicy(profile: SandboxProfile, run: SeatbeltRun): string {
  return [
    "(version 1)",
    "(deny default)",
    ...PROCESS_RULES,
    ...TERMINAL_RULES,
    ...fileRules(run),
    ...networkRules(profile, run),
    ...profile.mounts.flatMap(mountRules),
    ...profile.forbidden.map((file) => `(deny file-write* ${filters("subpath", [file])})`),
  ].join("\n");
}
