import { createPrivateKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { invalid, refusal } from "../core/base/errors.js";
import { readText } from "../core/base/read-file.js";
import { keyIdOf, publicKeyOf, type SignedVersion, signVersion } from "../supply/registry/signature.js";
import { guard, type HubStore, statement } from "./store/hub-store.js";

export interface SigningKey {
  privateKey: KeyObject;
  publicKey: string;
}

interface StoredKey {
  public_key: string | null;
  private_key: string | null;
}

const MAX_KEY_BYTES = 16 * 1024;

function parseKey(pem: string, source: string): SigningKey {
  const unusable = invalid(
    "invalid_signing_key",
    `${source} holds no Ed25519 private key without a passphrase.`,
    "Make one with `openssl genpkey -algorithm ed25519`.",
  );
  let privateKey: KeyObject;
  try {
    privateKey = createPrivateKey(pem);
  } catch {
    throw unusable;
  }
  if (privateKey.asymmetricKeyType !== "ed25519") throw unusable;
  return { privateKey, publicKey: publicKeyOf(privateKey) };
}

/**
 * Makes `key` the hub's signing key and re-signs every version. Does nothing if another process has meanwhile changed the key or
 * added a version.
 */
async function adopt(store: HubStore, key: SigningKey, pemToKeep: string | null, previous: string | null): Promise<void> {
  const versions = await store.rows<SignedVersion>(
    "SELECT s.owner, s.slug, v.version, v.digest FROM hub_skills s JOIN hub_versions v ON v.slug = s.slug",
  );
  await store.commit(
    guard(
      "UPDATE hub_state SET public_key = ?, private_key = ? WHERE COALESCE(public_key, '') = ?",
      key.publicKey,
      pemToKeep,
      previous ?? "",
    ),
    guard("UPDATE hub_state SET revision = revision WHERE (SELECT COUNT(*) FROM hub_versions) = ?", versions.length),
    ...versions.map((each) =>
      statement(
        "UPDATE hub_versions SET signature = ? WHERE slug = ? AND version = ?",
        signVersion(key.privateKey, each),
        each.slug,
        each.version,
      ),
    ),
  );
}

/**
 * Loads the key from `keyFile`, or else from the store, where the first start generates one. An existing hub's key changes only
 * if `mayReplace` is set.
 */
export async function loadSigningKey(store: HubStore, keyFile: string | undefined, mayReplace: boolean): Promise<SigningKey> {
  const readStored = async (): Promise<StoredKey | undefined> =>
    (await store.rows<StoredKey>("SELECT public_key, private_key FROM hub_state"))[0];
  const previous = (await readStored())?.public_key ?? null;
  const fromFile = keyFile === undefined ? undefined : parseKey(readText(keyFile, MAX_KEY_BYTES), keyFile);
  if (previous === null || mayReplace) {
    const { privateKey } = fromFile ?? generateKeyPairSync("ed25519");
    const pem = fromFile ? null : privateKey.export({ type: "pkcs8", format: "pem" }).toString();
    await adopt(store, { privateKey, publicKey: publicKeyOf(privateKey) }, pem, previous);
  }
  const stored = await readStored();
  const key = fromFile ?? (stored?.private_key ? parseKey(stored.private_key, store.label) : undefined);
  if (key !== undefined && key.publicKey === stored?.public_key) return key;
  throw refusal(
    "wrong_signing_key",
    `This hub signs with ${keyIdOf(stored?.public_key ?? "")}, ${keyFile ? `and ${keyFile} is another key` : "which is kept in a file"}.`,
    "Point hub.keyFile at that key. Or start once with --new-key, after which every client must pin the new one.",
  );
}
