// How a hub signs a version. ClawHub itself signs nothing.
import { createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import * as v from "valibot";
import { sha256 } from "../../core/base/digest.js";

export interface SignedVersion {
  owner: string;
  slug: string;
  version: string;
  /** The content hash of its files. */
  digest: string;
}

export const Signature = v.object({
  status: v.literal("signed"),
  algorithm: v.literal("ed25519"),
  /** The key's 32 bytes and the signature's 64, in base64url. */
  publicKey: v.pipe(v.string(), v.regex(/^[\w-]{43}$/)),
  value: v.string(),
});
export type Signature = v.InferOutput<typeof Signature>;

/**
 * The signature covers the owner, slug and version as well as the content, so that one version can't be passed off as another.
 */
function messageFor({ owner, slug, version, digest }: SignedVersion): Buffer {
  return Buffer.from(JSON.stringify(["skillmoat-hub/1", owner, slug, version, digest]));
}

export function publicKeyOf(privateKey: KeyObject): string {
  return String(createPublicKey(privateKey).export({ format: "jwk" }).x);
}

/** The key's fingerprint, which users compare and pin. */
export function keyIdOf(publicKey: string): string {
  return `ed25519:${sha256(Buffer.from(publicKey, "base64url"))}`;
}

export function signVersion(privateKey: KeyObject, signed: SignedVersion): string {
  return sign(null, messageFor(signed), privateKey).toString("base64url");
}

/** The `signature` field of an answer. The key id and digest are informational: a client computes its own. */
export function signatureOf(publicKey: string, digest: string, value: string): Signature & { keyId: string; digest: string } {
  return { status: "signed", algorithm: "ed25519", publicKey, keyId: keyIdOf(publicKey), digest, value };
}

export function isSignatureOf({ publicKey, value }: Signature, signed: SignedVersion): boolean {
  const key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: publicKey }, format: "jwk" });
  return verify(null, messageFor(signed), key, Buffer.from(value, "base64url"));
}
