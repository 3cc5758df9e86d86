// The manifests of deploy/, with this build as their image.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { loadAll } from "js-yaml";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { importImage, kubectl, readManifest } from "../support/cluster.js";
import { TEST_IMAGE } from "../support/engines.js";
import { busyboxRootFs, toolsRootFs } from "../support/images.js";
import { startPostgres } from "../support/postgres.js";
import { tempDir } from "../support/temp.js";
import { createWorld, projectDir } from "../support/world.js";
import { PATIENTLY } from "./world.js";

const IMAGE = "localhost/skillmoat:test";
const NODE_ADDRESS = "10.88.0.1";
const TOKEN = "a-token-for-the-deployed-gateway-0123456789";
const inNamespace = (...args) => kubectl(["--namespace", "skillmoat", ...args]);
const apply = (items) => kubectl(["apply", "--filename", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));

function skillmoatRootFs(folder) {
  const { files } = JSON.parse(fs.readFileSync(path.join(projectDir, "package.json"), "utf8"));
  const installed = execFileSync("npm", ["ls", "--omit=dev", "--all", "--parseable"], { cwd: projectDir, encoding: "utf8" });
  const libraries = installed.trim().split("\n").slice(1);
  const parts = [...files, "package.json", ...libraries.map((library) => path.relative(projectDir, library))];
  const outermost = parts.filter((part) => !parts.some((other) => part.startsWith(`${other}/`)));
  fs.writeFileSync(path.join(folder, "skillmoat"), '#!/bin/sh\nexec node /opt/skillmoat/dist/cli.cjs "$@"\n', { mode: 0o755 });
  const driver = path.join(projectDir, `node_modules/@libsql/linux-${process.arch}-gnu/index.node`);
  const extra = Object.fromEntries(outermost.map((part) => [`opt/skillmoat/${part}`, path.join(projectDir, part)]));
  return toolsRootFs(folder, { ...extra, "usr/bin/skillmoat": path.join(folder, "skillmoat") }, [driver]);
}

function manifest(name) {
  const text = readManifest(name).replace("registry.invalid/skillmoat-sandbox:bookworm", TEST_IMAGE);
  return loadAll(text.replace("registry.invalid/skillmoat:latest", IMAGE));
}

/** The cluster's firewall drops what any pod sends, so these are let through. Gives their addresses once they are ready. */
async function admit(name, count) {
  const pods = () => JSON.parse(inNamespace("get", "pods", `--selector=app.kubernetes.io/name=${name}`, "--output=json")).items;
  const addresses = () => pods().flatMap(({ status }) => status.podIP ?? []);
  await expect.poll(addresses, PATIENTLY).toHaveLength(count);
  for (const address of addresses()) execFileSync("nft", [`insert rule ip t in ip saddr ${address} accept`]);
  const states = () =>
    pods().map(
      ({ status }) => status.containerStatuses[0].ready || inNamespace("logs", `--selector=app.kubernetes.io/name=${name}`),
    );
  await expect.poll(states, PATIENTLY).toEqual(addresses().map(() => true));
  return addresses();
}

beforeAll(() => {
  importImage(TEST_IMAGE, busyboxRootFs);
  importImage(IMAGE, skillmoatRootFs);
});
afterAll(() => kubectl(["delete", "namespace", "skillmoat", "skillmoat-sandboxes", "--wait=false", "--ignore-not-found"]));

it("runs a gateway that uses its own account to run commands in pods", async () => {
  const items = manifest("gateway.yaml");
  const { spec } = items.find(({ kind }) => kind === "StatefulSet").spec.template;
  // This cluster has no service addresses, does not mount accounts' tokens by itself, and makes no volumes.
  const [container] = spec.containers;
  container.env.push(
    { name: "KUBERNETES_SERVICE_HOST", value: NODE_ADDRESS },
    { name: "KUBERNETES_SERVICE_PORT", value: "6443" },
  );
  container.volumeMounts.push({ name: "account", mountPath: "/var/run/secrets/kubernetes.io/serviceaccount" });
  const sources = [{ serviceAccountToken: { path: "token" } }, { configMap: { name: "kube-root-ca.crt" } }];
  spec.volumes.push({ name: "account", projected: { sources } });
  const data = tempDir();
  fs.chmodSync(data, 0o777);
  const volume = { capacity: { storage: "20Gi" }, accessModes: ["ReadWriteOnce"], hostPath: { path: data } };
  const name = path.basename(data).toLowerCase();
  apply([
    { apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec: volume },
    ...manifest("sandboxes.yaml"),
    ...items,
  ]);
  inNamespace("create", "secret", "generic", "gateway", `--from-literal=token=${TOKEN}`);
  onTestFinished(() => void inNamespace("delete", "statefulset", "gateway", "--cascade=foreground"));
  const [address] = await admit("skillmoat-gateway", 1);

  const forward = net.createServer((socket) =>
    socket.pipe(net.connect(6628, address).on("error", () => socket.destroy())).pipe(socket),
  );
  onTestFinished(() => void forward.close());
  await once(forward.listen(6628, "127.0.0.1"), "listening");
  const world = createWorld({ env: { SKILLMOAT_GATEWAY_TOKEN: TOKEN } });
  const run = world.start(["--gateway", "http://127.0.0.1:6628", "--json", "exec", "--", "only-in-image"], { input: "" });
  expect((await run.done).json).toMatchObject({ status: "ran", backend: "kubernetes", stdout: "from the image\n" });
  expect(kubectl(["get", "pods", "--namespace", "skillmoat-sandboxes"])).toContain("skillmoat-sbx-agent-main");
  expect(inNamespace("logs", "gateway-0")).not.toMatch(/login=|smo_|a-token/);
});

it("runs two replicas of a hub on one database", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const url = new URL(await postgres.createDatabase());
  const socketFile = `${decodeURIComponent(url.hostname)}/.s.PGSQL.5432`;
  const forward = net.createServer((socket) => {
    const database = net.connect(socketFile).on("error", () => socket.destroy());
    socket
      .on("error", () => database.destroy())
      .pipe(database)
      .pipe(socket);
  });
  onTestFinished(() => void forward.close());
  await once(forward.listen(5432, NODE_ADDRESS), "listening");
  apply(manifest("hub.yaml"));
  onTestFinished(() => void inNamespace("delete", "deployment", "hub"));
  inNamespace("create", "secret", "generic", "hub", `--from-literal=database=postgres://hub@${NODE_ADDRESS}${url.pathname}`);

  const addresses = await admit("skillmoat-hub", 2);
  const statuses = await Promise.all(
    addresses.map(async (address) => (await fetch(`http://${address}:8790/api/v1/skills`)).status),
  );
  expect(statuses).toEqual([401, 401]);
});
