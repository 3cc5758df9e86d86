import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { installWorld, registryWorld } from "../install/support.js";
import { answer } from "../support/http-server.js";
import { startHub } from "../support/hub.js";
import { skillMd } from "../support/world.js";
import { sha256, zipOf } from "../support/zip.js";

const withVersion = (change) => (response, real) => answer(response, 200, { ...real, version: { ...real.version, ...change } });
const codeOf = async (running) => [(await running).status, (await running).json.error?.code];

test("files that were swapped along with their listed hashes fail the signature, and pin nothing", async () => {
  const { hub, world } = await registryWorld();
  const text = skillMd("notes", "", "Swapped.");
  hub.fail("download", [200, zipOf({ "SKILL.md": text })]);
  hub.fail("versions", withVersion({ files: [{ path: "SKILL.md", sha256: sha256(text) }] }));
  expect(await codeOf(world.run("skills", "install", "notes", "--allow-critical", "--force"))).toEqual([3, "bad_signature"]);
  expect([world.skills(), (await world.run("skills", "pin-key")).json.key]).toEqual([{}, null]);
});

test("once a key is pinned, a missing, malformed or borrowed signature is refused", async () => {
  const { hub, release, world } = await registryWorld();
  expect((await world.run("skills", "install", "notes")).stderr).toContain(hub.keyId);
  await hub.publish("notes", "2.0.0", release.files);
  const borrowed = (await hub.get("skills/notes/versions/1.0.0")).json.version.signature;
  for (const [signature, code] of [
    [{ status: "unsigned" }, "signature_missing"],
    [{ ...borrowed, publicKey: "x" }, "bad_signature"],
    [borrowed, "bad_signature"],
  ]) {
    hub.fail("versions", withVersion({ signature }));
    expect(await codeOf(world.run("skills", "install", "notes@2.0.0"))).toEqual([3, code]);
  }
  expect((await world.run("skills", "update", "notes")).json.version).toBe("2.0.0");
});

test("a registry that has never signed is used as before", async () => {
  const { hub, world } = await registryWorld();
  hub.fail("versions", withVersion({ signature: undefined }));
  expect((await world.run("skills", "install", "notes")).status).toBe(0);
  expect((await world.run("skills", "pin-key")).json.key).toBeNull();
});

test("a changed key is refused by install and verify until the new one is pinned", async () => {
  const { hub, world } = await registryWorld();
  await world.run("skills", "install", "notes");
  const rekeyed = await hub.replica(["--new-key"]);
  hub.upstream = rekeyed.url;
  expect((await hub.publish("maps", "1.0.0")).status).toBe(500);
  await rekeyed.publish("maps", "1.0.0");
  expect(await codeOf(world.run("skills", "install", "maps"))).toEqual([3, "registry_key_changed"]);
  for (const name of ["notes", "maps"])
    expect((await world.run("skills", "verify", name)).json.reasons[0]).toContain("has changed");
  await world.run("skills", "pin-key", rekeyed.keyId);
  expect((await world.run("skills", "verify", "notes")).json.ok).toBe(true);
  expect((await world.run("skills", "install", "maps")).status).toBe(0);
});

test("a key can be pinned before first use, and forgotten", async () => {
  const { hub } = await registryWorld();
  const world = installWorld({ env: { CLAWHUB_REGISTRY: hub.url } });
  await world.run("skills", "pin-key", `ed25519:${"0".repeat(64)}`);
  expect(await codeOf(world.run("skills", "install", "notes"))).toEqual([3, "registry_key_changed"]);
  await world.run("skills", "pin-key", "--forget");
  expect((await world.run("skills", "install", "notes")).status).toBe(0);
});

test("a key in a file stays out of the store, and the hub starts with no other", async () => {
  const pemOf = (type) => generateKeyPairSync(type).privateKey.export({ type: "pkcs8", format: "pem" });
  const hub = await startHub({
    files: { "home/key.pem": `\uFEFF${pemOf("ed25519").replaceAll("\n", "\r\n")}` },
    config: { hub: { keyFile: "~/key.pem" } },
  });
  expect(await hub.records.rows("SELECT private_key FROM hub_state")).toEqual([{ private_key: null }]);
  expect((await hub.replica()).keyId).toBe(hub.keyId);
  for (const [type, code] of [
    ["ed25519", "wrong_signing_key"],
    ["ed448", "invalid_signing_key"],
  ]) {
    hub.operator.write({ "home/key.pem": pemOf(type) });
    await expect(hub.replica()).rejects.toThrow(code);
  }
});
