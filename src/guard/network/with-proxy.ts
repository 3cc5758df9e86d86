// Runs one sandboxed child behind its own proxy.

import type { Context } from "../../core/context/context.js";
import { findBackend } from "../sandbox/backends/backends.js";
import { keptFile } from "../sandbox/profile/kept-files.js";
import type { Mount, SandboxedCommand, SandboxProfile } from "../sandbox/profile/profile.js";
import { backendMachine } from "../sandbox/profile/settings.js";
import type { SandboxResult } from "../sandbox/run.js";
import type { Identity } from "./certificates.js";
import type { ConnectionLog } from "./connection-log.js";
import { openEgress } from "./egress.js";
import type { NetworkPolicy } from "./policy.js";

/** The default bundle path, for clients that read none of the variables below. */
const BUNDLE_TARGET = "/etc/ssl/certs/ca-certificates.crt";
const BUNDLE_VARIABLES = [
  ...["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "NODE_EXTRA_CA_CERTS"],
  ...["AWS_CA_BUNDLE", "HTTPLIB2_CA_CERTS", "DENO_CERT"],
];

export type RunSandboxed = (profile: SandboxProfile, command: SandboxedCommand) => Promise<SandboxResult>;

export interface ProxiedChild {
  profile: SandboxProfile;
  command: SandboxedCommand;
  policy: NetworkPolicy;
  log: ConnectionLog;
  /** Set for a tool that uses the person's own certificate settings, which `BUNDLE_VARIABLES` would override. */
  hasOwnTrust?: boolean;
}

async function withTrust(
  context: Context,
  { profile, hasOwnTrust }: ProxiedChild,
  authority: Identity | undefined,
): Promise<SandboxProfile> {
  const { trustBundle } = await import("./trust.js");
  const source = keptFile(backendMachine(context), trustBundle(context, authority), ".pem");
  const target = findBackend(profile.backend)?.canMount ? BUNDLE_TARGET : source;
  const bundle: Mount = { source, target, access: "ro", kind: "file", role: "tools" };
  const variables = hasOwnTrust ? {} : Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, target]));
  return { ...profile, mounts: [...profile.mounts, bundle], env: { ...profile.env, ...variables } };
}

export async function withProxy(context: Context, child: ProxiedChild, run: RunSandboxed): Promise<SandboxResult> {
  const { policy, log, command } = child;
  const authority = policy.keys.length > 0 ? await (await import("./trust.js")).ownAuthority(context) : undefined;
  // Stops the command if its connections can't be logged.
  const unlogged = new AbortController();
  const egress = openEgress(policy, authority, (connection) => {
    if (!log.add(connection)) unlogged.abort();
  });
  const signal = AbortSignal.any(command.signal ? [unlogged.signal, command.signal] : [unlogged.signal]);
  try {
    const profile = egress.hasHosts ? await withTrust(context, child, authority) : child.profile;
    return await run(profile, { ...command, egress, signal });
  } finally {
    await egress.close();
    log.finish();
  }
}
