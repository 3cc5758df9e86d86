import { spawnSync } from "node:child_process";
import { expect, it } from "vitest";
import {
  installBubblewrapFix,
  namespacesFix,
  startEngineFix,
  wslVersion,
} from "../../src/guard/sandbox/backends/set-up-fixes.js";
import { has } from "../support/parts.js";
import { cliFile, createWorld } from "../support/world.js";

const APPARMOR = { "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n" };

it.each([
  ["Ubuntu 24.04", APPARMOR, {}, "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"],
  ["a Docker container on that Ubuntu", { ...APPARMOR, "/.dockerenv": "" }, {}, "--security-opt apparmor=unconfined"],
  ["a Podman container", { "/run/.containerenv": "" }, {}, "podman run --security-opt unmask=ALL"],
  ["a pod", {}, { KUBERNETES_SERVICE_HOST: "cluster.invalid" }, "sandbox.backend kubernetes"],
  [
    "WSL 1",
    { "/proc/sys/kernel/osrelease": "4.4.0-19041-Microsoft\n" },
    { WSL_DISTRO_NAME: "Debian" },
    "wsl --set-version Debian 2",
  ],
  ["an old Debian", { "/proc/sys/kernel/unprivileged_userns_clone": "0\n" }, {}, "kernel.unprivileged_userns_clone=1"],
  ["a hardened kernel", { "/proc/sys/user/max_user_namespaces": "0\n" }, {}, "user.max_user_namespaces=15000"],
  ["any other Linux", {}, {}, "Allow unprivileged user namespaces"],
])("a bubblewrap that does not start gets the fix for %s", (_, files, env, fix) => {
  expect(namespacesFix("bwrap: setting up uid map: Permission denied", env, (file) => files[file])).toContain(fix);
});

it("names each system's own commands", () => {
  const install = (release) => installBubblewrapFix(() => release);
  expect(install('NAME="Linux Mint"\nID=linuxmint\nID_LIKE="ubuntu debian"\n')).toContain("sudo apt install bubblewrap");
  expect(install('ID="rocky"\nID_LIKE="rhel centos fedora"\n')).toContain("sudo dnf install bubblewrap");
  expect(startEngineFix("docker", "Cannot connect", "darwin")).toContain("open -a Docker");
  expect(startEngineFix("docker", "permission denied while trying to connect", "linux")).toContain("usermod -aG docker");
  expect(startEngineFix("docker", "could not be found in this WSL 2 distro", "linux")).toContain("WSL integration");
  expect(["5.15.167.4-microsoft-standard-WSL2", "6.1.0-18-amd64"].map((release) => wslVersion(release))).toEqual([2, undefined]);
});

it.skipIf(!has("root", "bubblewrap"))("where part of /proc is masked, as in a container, the fix is a container's", () => {
  const world = createWorld();
  const masked = ["--mount", "sh", "-c", 'mount --bind /dev/null /proc/uptime && exec "$@"', "sh"];
  const explain = [process.execPath, cliFile, "--json", "sandbox", "explain"];
  const { problem, fix } = JSON.parse(spawnSync("unshare", [...masked, ...explain], { env: world.env }).stdout);
  expect(problem).toContain("Can't mount proc");
  expect(fix).toMatch(/systempaths=unconfined|unmask=ALL/);
});
