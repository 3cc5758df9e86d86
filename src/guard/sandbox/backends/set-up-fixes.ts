// The commands that fix a back end that does not start, chosen for this machine's system.
import fs from "node:fs";
import os from "node:os";
import type { Env } from "../../../core/base/find-program.js";
import type { Engine } from "../profile/profile.js";

/** The text of a system file, or undefined where there is none. */
export type ReadSystemFile = (file: string) => string | undefined;

export const USE_WSL =
  "For the sandbox, run skillmoat in WSL 2 (`wsl --install`). Here, `exec --host` runs a command under your exec policy.";
const DOCKER_OPTIONS =
  "docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined";
const PODMAN_OPTIONS = "podman run --security-opt unmask=ALL --security-opt label=disable";
const IN_POD =
  "This pod forbids the namespaces that a sandbox needs. Give commands pods of their own: skillmoat config set agents.defaults.sandbox.backend kubernetes";
const APPARMOR_COMMANDS = [
  "sudo apt install apparmor-profiles",
  "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
  "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
];
/** Kernel settings that disable user namespaces when they are 0, each with a value that enables them. */
const NAMESPACE_SETTINGS = { "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15000 };
const ANY_LINUX =
  'Allow unprivileged user namespaces (on Ubuntu, with an AppArmor profile for bwrap), or set agents.defaults.sandbox.backend to "docker" or "podman".';
/** By the ID or ID_LIKE of /etc/os-release. */
const INSTALLERS: [family: RegExp, command: string][] = [
  [/debian|ubuntu/, "sudo apt install bubblewrap"],
  [/fedora|rhel|centos/, "sudo dnf install bubblewrap"],
  [/\barch\b/, "sudo pacman -S bubblewrap"],
  [/suse/, "sudo zypper install bubblewrap"],
  [/alpine/, "sudo apk add bubblewrap"],
];
const ANY_INSTALLER =
  'Install it ("apt install bubblewrap", "dnf install bubblewrap"), or set agents.defaults.sandbox.backend to "docker" or "podman".';

function readSystemFile(file: string): string | undefined {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/** Reads the kernel release: WSL 1's ends in "Microsoft", and WSL 2's contains "microsoft-standard". */
export function wslVersion(release: string = os.release()): 1 | 2 | undefined {
  if (release.endsWith("-Microsoft")) return 1;
  return /microsoft/i.test(release) ? 2 : undefined;
}

export function installBubblewrapFix(read: ReadSystemFile = readSystemFile): string {
  const ids =
    read("/etc/os-release")
      ?.match(/^ID(_LIKE)?=.*/gm)
      ?.join(" ") ?? "";
  const installer = INSTALLERS.find(([family]) => family.test(ids));
  return installer === undefined ? ANY_INSTALLER : `Install it with: ${installer[1]}`;
}

function containerFix(command: string): string {
  return `This container forbids the namespaces that a sandbox needs. Start it with these options, which weaken its own confinement: ${command}`;
}

/** For a bubblewrap that is installed and does not start.  */
export function namespacesFix(stderr: string, env: Env, read: ReadSystemFile = readSystemFile): string {
  const setting = (name: string): string | undefined => read(`/proc/sys/${name.replace(".", "/")}`)?.trim();
  if (wslVersion(setting("kernel.osrelease") ?? "") === 1) {
    return `WSL 1 has no namespaces. In PowerShell, run: wsl --set-version ${env.WSL_DISTRO_NAME ?? "Ubuntu"} 2`;
  }
  // Check for a container first: it shares the machine's kernel settings and can't change them, so the fixes below won't work.
  if (env.KUBERNETES_SERVICE_HOST) return IN_POD;
  if (read("/run/.containerenv") !== undefined) return containerFix(PODMAN_OPTIONS);
  if (read("/.dockerenv") !== undefined || stderr.includes("Can't mount proc")) {
    return containerFix(DOCKER_OPTIONS);
  }
  if (setting("kernel.apparmor_restrict_unprivileged_userns") === "1") {
    return `AppArmor keeps user namespaces from bwrap. Run: ${APPARMOR_COMMANDS.join(" && ")}`;
  }
  for (const [name, value] of Object.entries(NAMESPACE_SETTINGS)) {
    if (setting(name) !== "0") continue;
    return `User namespaces are off. Run: echo ${name}=${value} | sudo tee /etc/sysctl.d/60-userns.conf && sudo sysctl --system`;
  }
  return ANY_LINUX;
}

export function installEngineFix(engine: Engine, platform: NodeJS.Platform = process.platform): string {
  if (platform !== "darwin") return "Install it, or set agents.defaults.sandbox.backend to another back end.";
  const command = engine === "docker" ? "brew install --cask docker-desktop" : "brew install podman && podman machine init --now";
  return `Install it with: ${command}`;
}

/** For an engine whose client is installed and gets no answer. */
export function startEngineFix(engine: Engine, stderr: string, platform: NodeJS.Platform = process.platform): string {
  if (platform === "darwin") return `Start it with: ${engine === "docker" ? "open -a Docker" : "podman machine start"}`;
  if (engine === "podman") return `Start ${engine}, or set agents.defaults.sandbox.backend to another back end.`;
  if (/permission denied/i.test(stderr)) {
    return 'Join the docker group, which amounts to root, then log in again: sudo usermod -aG docker "$USER"';
  }
  if (/WSL/.test(stderr)) return "In Docker Desktop, turn on Settings > Resources > WSL integration for this distribution.";
  return "Start it with: sudo systemctl start docker";
}
