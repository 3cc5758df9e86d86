import { randomBytes } from "node:crypto";
import { sha256 } from "./digest.js";

/** A bearer token of 256 random bits, such as `clh_…`. */
export function newToken(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString("base64url")}`;
}

/**
 * What is stored and compared instead of the token. A random token needs no salt or slow hash, and the time that comparing
 * digests takes reveals nothing about the token.
 */
export function tokenDigest(token: string): string {
  return sha256(token);
}

/** The token in an `Authorization` header. */
export function bearerToken(header: string | undefined): string | undefined {
  return /^Bearer +(\S+) *$/i.exec(header ?? "")?.[1];
}
