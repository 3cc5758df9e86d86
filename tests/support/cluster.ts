// The cluster of tests/kubernetes/cluster.sh. Each caller gets a namespace of its own, made from deploy/sandboxes.yaml, and
// credentials that have only the rights in that file.
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { writeFiles } from "./temp.js";

export const isInCluster = process.env.SKILLMOAT_TEST_CLUSTER !== undefined;
const CTR = ["--address", "/run/c.sock", "--namespace", "k8s.io", "images"];

export const readManifest = (name) => fs.readFileSync(path.join(import.meta.dirname, "../../deploy", name), "utf8");
/** As the cluster's administrator. */
export const kubectl = (args, input) => execFileSync("kubectl", args, { input, encoding: "utf8", stdio: "pipe" });

/** `makeRootFs` gets a folder and gives a tar file. */
export function importImage(name, makeRootFs) {
  if (
    execFileSync("ctr", [...CTR, "list", "--quiet"], { encoding: "utf8" })
      .split("\n")
      .includes(name)
  )
    return;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "moat-"));
  try {
    const layer = makeRootFs(folder);
    const digest = createHash("sha256").update(fs.readFileSync(layer)).digest("hex");
    const architecture = process.arch === "x64" ? "amd64" : process.arch;
    writeFiles(folder, {
      "config.json": JSON.stringify({
        architecture,
        os: "linux",
        config: {},
        rootfs: { type: "layers", diff_ids: [`sha256:${digest}`] },
      }),
      "manifest.json": JSON.stringify([{ Config: "config.json", RepoTags: [name], Layers: [path.basename(layer)] }]),
    });
    execFileSync("tar", ["-cf", "image.tar", "config.json", "manifest.json", path.basename(layer)], { cwd: folder });
    execFileSync("ctr", [...CTR, "import", "image.tar"], { cwd: folder });
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

export function openNamespace() {
  const namespace = `sandboxes-${randomBytes(4).toString("hex")}`;
  const call = (...args) => kubectl(["--namespace", namespace, ...args]);
  const manifest = readManifest("sandboxes.yaml").replaceAll(/skillmoat-sandboxes|(?<=namespace: )skillmoat$/gm, namespace);
  kubectl(["apply", "--filename", "-"], manifest);
  call("create", "serviceaccount", "gateway");
  const token = call("create", "token", "gateway", "--duration=2h").trim();
  const { clusters } = JSON.parse(kubectl(["config", "view", "--output", "json"]));
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "moat-"));
  const contexts = [{ name: "test", context: { cluster: clusters[0].name, user: "gateway", namespace } }];
  const users = [{ name: "gateway", user: { token } }];
  writeFiles(folder, { kubeconfig: JSON.stringify({ clusters, contexts, users, "current-context": "test" }) });

  const pods = () =>
    JSON.parse(call("get", "pods", "--output", "json")).items.filter(({ metadata }) => !metadata.deletionTimestamp);
  const clear = () => call("delete", "pods", "--all", "--wait=false");
  return {
    namespace,
    kubeconfig: path.join(folder, "kubeconfig"),
    call,
    pods,
    clear,
    containers: () => pods().map(({ metadata }) => metadata.name),
    attach: (world) => Object.assign(world.env, { KUBECONFIG: path.join(folder, "kubeconfig") }),
    stop() {
      clear();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}
