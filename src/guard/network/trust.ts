// The certificates that a sandbox trusts: the machine's, plus skillmoat's own authority if the command has a key.

import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import tls from "node:tls";
import * as v from "valibot";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { failure } from "../../core/base/errors.js";
import { readVersioned } from "../../core/base/versioned-json.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { statIfReachable } from "../sandbox/profile/path-rules.js";
import type { Identity } from "./certificates.js";

const AUTHORITY_VERSION = 1;
const MAX_AUTHORITY_BYTES = 64 * 1024;
const MAX_BUNDLE_BYTES = 8 * 1024 * 1024;
const RENEWAL_MS = 90 * 86_400_000;
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----/g;
const AuthorityFile = v.object({ version: v.literal(AUTHORITY_VERSION), cert: v.string(), key: v.string() });

function readAuthority(file: string): Identity | undefined {
  const saved = readVersioned(file, MAX_AUTHORITY_BYTES, { version: AUTHORITY_VERSION, schema: AuthorityFile });
  if (saved === undefined) return undefined;
  if (!("value" in saved)) {
    throw failure("unreadable_authority", `${file} is damaged, or from a newer skillmoat.`, "Delete it, and a new one is made.");
  }
  const { cert, key } = saved.value;
  return Date.parse(new X509Certificate(cert).validTo) > Date.now() + RENEWAL_MS ? { cert, key } : undefined;
}

/** Made on first use. It lies in the state folder, which no sandbox sees. */
export async function ownAuthority({ locations, store }: Context): Promise<Identity> {
  const file = path.join(locations.stateDir, "authority.json");
  const make = async (): Promise<Identity> => {
    const authority = await (await import("./certificates.js")).newAuthority();
    writeAtomically(file, JSON.stringify({ version: AUTHORITY_VERSION, ...authority }));
    return authority;
  };
  return readAuthority(file) ?? withPathLocks(store, [file], async () => readAuthority(file) ?? make());
}

/** Only certificates are copied, as such a file may hold a private key too. */
export function certificatesIn(file: string | undefined): string[] {
  const stats = file ? statIfReachable(file, "target") : undefined;
  if (!file || !stats?.isFile() || stats.size > MAX_BUNDLE_BYTES) return [];
  return fs.readFileSync(file, "latin1").match(CERTIFICATE) ?? [];
}

/** The certificates that the sandbox trusts, as the text of a PEM file. */
export function trustBundle({ machine }: Context, authority: Identity | undefined): string {
  const system = certificatesIn(SYSTEM_BUNDLES.find((file) => fs.existsSync(file)));
  const extra = [machine.env.NODE_EXTRA_CA_CERTS, machine.env.SSL_CERT_FILE].flatMap(certificatesIn);
  const roots = system.length > 0 ? system : tls.rootCertificates;
  const all = new Set([...roots, ...extra]);
  if (authority) all.add(authority.cert);
  return `${[...all].join("\n")}\n`;
}
