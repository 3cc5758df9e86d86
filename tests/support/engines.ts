import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { vi } from "vitest";
import { findProgram } from "../../src/core/base/find-program.js";
import { importImage, isInCluster, openNamespace } from "./cluster.js";
import { busyboxRootFs } from "./images.js";
import { has } from "./parts.js";
import { writeFiles } from "./temp.js";

export const TEST_IMAGE = "localhost/skillmoat-test:latest";

export const hasBubblewrap = has("bubblewrap");
export const canStart = { bubblewrap: hasBubblewrap, docker: has("docker"), podman: has("podman"), kubernetes: isInCluster };
/** The back ends that a shared suite runs on. `.ci/cluster` runs it for Kubernetes. */
export const BACKENDS = isInCluster ? ["kubernetes"] : ["bubblewrap", "docker", "podman"];

/** Starts a private engine in a temporary folder, or takes a namespace. `attach` makes a world use it, and no other. */
export async function startEngine(engine) {
  if (engine === "kubernetes") {
    importImage(TEST_IMAGE, busyboxRootFs);
    return { ...openNamespace(), addImage: importImage };
  }
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "moat-"));
  const at = (name) => path.join(folder, name);
  const socket = `unix://${at("d.sock")}`;
  const own = engine === "docker" ? `-H ${socket}` : `--root ${at("root")} --runroot ${at("run")} --tmpdir ${at("tmp")}`;
  writeFiles(folder, {
    [`bin/${engine}`]: `#!/bin/sh\nPATH=$PATH:/usr/sbin:/sbin exec ${findProgram(engine, process.env)} ${own} "$@"\n`,
  });
  const runtime = engine === "podman" ? ["--runtime", "runc"] : [];
  const call = (...args) => execFileSync(at(`bin/${engine}`), [...runtime, ...args], { encoding: "utf8", stdio: "pipe" });
  const daemonOptions = [
    ...["--data-root", at("data"), "--exec-root", at("exec"), "--pidfile", at("pid"), "-H", socket],
    ...["--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false"],
  ];
  // In a network namespace of its own, the daemon's bridge neither changes nor reaches the host's network.
  const daemon = engine === "docker" ? spawn("unshare", ["--net", "dockerd", ...daemonOptions], { stdio: "ignore" }) : undefined;
  const ended = daemon && once(daemon, "exit");
  const containers = () => call("ps", "--all", "--quiet").split("\n").filter(Boolean);
  const clear = () => containers().length > 0 && call("rm", "--force", ...containers());
  const addImage = (name, makeRootFs) => call("import", makeRootFs(folder), name);
  const attach = (world) => Object.assign(world.env, { PATH: `${at("bin")}:${world.env.PATH}` });
  async function stop() {
    try {
      clear();
    } finally {
      daemon?.kill();
      await ended;
      // Podman leaves its storage mounted.
      spawnSync("umount", [at("root/overlay")]);
      fs.rmSync(folder, { recursive: true, force: true });
    }
  }
  try {
    await vi.waitFor(() => call("version"), { timeout: 90_000, interval: 250 });
    addImage(TEST_IMAGE, busyboxRootFs);
  } catch (error) {
    daemon?.kill();
    throw error;
  }
  return { bin: at("bin"), call, addImage, attach, containers, clear, stop };
}
